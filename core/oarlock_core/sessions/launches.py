"""Launches: the terms and the environment under which some work runs.

A turn has one, which its sub-agents share. So do all the turns and checks of a task's run.
"""

import contextlib
import contextvars
import math
import operator
import os
import re
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NoReturn
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
import trio
from msgspec.structs import astuple, replace

from ..protocol.errors import OarlockError, Problem
from ..protocol.feed import Wait
from ..protocol.prompts import Caps
from ..protocol.stamps import new_id, now_ms
from ..providers import Catalogue, ModelOrigin, is_external
from ..sandbox import parse_rules
from ..store import Spending, Store, Terms
from ..system import Signal, split_secrets, use_environ
from ..traces import Charge
from .clients import Client

# By launch. The values are bytes, as an environment need not be text.
Secrets = dict[str, dict[str, bytes]]
ADDRESS = re.compile(r"(URL|ENDPOINT|REGION)$")
PROXY = re.compile(r"(https?|all)_proxy", re.IGNORECASE)
# Other secrets belong to the shell that started the work, and no other can stand in for it.
REPLACEABLE = re.compile(
    rf"(ANTHROPIC|OPENAI|AZURE|AWS|GOOGLE|GEMINI)_\w+|(?i:{PROXY.pattern})"
    r"|(WAYLAND_)?DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS|SSH_AUTH_SOCK"
)


class Launch:
    """`variables` is its environment. After a restart it may lack those that are `missing`."""

    def __init__(self, launch_id: str, terms: Terms, spent: Spending) -> None:
        self.id, self.terms, self.spent = launch_id, terms, spent
        self.variables = _decoded(terms.environment)
        self.missing = set(terms.withheld)
        self.has_environment = terms.detached
        # One question about a cap answers for the lead and its sub-agents alike.
        self.asking_at_cap = trio.Lock()
        self.stopped_at_cap: Problem | None = None
        # Whether that was the user's answer, and not for want of one.
        self.was_declined = False
        self._workers: set[object] = set()
        self._working_since = 0.0
        self._stored = replace(spent)
        self._clock_changed = Signal()

    def supply(self, variables: Mapping[str, str]) -> None:
        self.variables |= variables
        self.missing -= variables.keys()
        self.has_environment = True

    def set_working(self, worker: object, working: bool) -> None:
        """Its time counts while anything works for it, and not while all of them wait."""
        if working != (worker in self._workers):
            self.spent.seconds, self._working_since = self.seconds, trio.current_time()
            self._workers ^= {worker}
            self._clock_changed.notify()

    @property
    def seconds(self) -> float:
        running = trio.current_time() - self._working_since if self._workers else 0
        return self.spent.seconds + running

    def count_usage(self, charge: Charge) -> None:
        self.spent.cost += charge.cost or 0
        self.spent.tokens += charge.tokens if charge.cost is None else 0
        self.spent.unknown += charge.unknown

    @contextlib.contextmanager
    def storing_spending(self) -> Iterator[Spending]:
        """Yields what has not been stored yet, which after a failure it still has not."""
        now = replace(self.spent, seconds=self.seconds)
        yield Spending(*map(operator.sub, astuple(now), astuple(self._stored)))
        self._stored = now

    async def enforce_time_cap(self) -> NoReturn:
        """Runs beside the work, and raises once its time is up."""
        minutes = self.terms.caps.minutes or math.inf
        while (left := minutes * 60 - self.seconds) > 0:
            with trio.move_on_after(left if self._workers else math.inf):
                await self._clock_changed.wait()
        raise OarlockError("cap_minutes", limit=f"{minutes:g}")

    @property
    def cost(self) -> float | None:
        """All that is known of it, if anything is."""
        return self.spent.cost or None

    @property
    def capped_cost(self) -> float:
        """What counts against its cap on cost."""
        return self.terms.spent_before + self.spent.cost

    @property
    def cost_is_partial(self) -> bool:
        return self.spent.unknown > 0


class Launches:
    """A launch lives for as long as some work holds it.

    `inherited` are the secrets that the last core left. `bequeath` is told when they change.
    `changed` says that a launch got its secrets, or that a cap may have been raised.
    """

    def __init__(
        self,
        store: Store,
        catalogue: Catalogue,
        inherited: Secrets,
        bequeath: Callable[[Secrets], None],
    ) -> None:
        self._store, self._catalogue, self._table = store, catalogue, store.launches
        self._inherited, self._bequeath = dict(inherited), bequeath
        self._bequeathed = inherited
        self._live: weakref.WeakValueDictionary[str, Launch] = weakref.WeakValueDictionary()
        self._day_costs: dict[str, float] = {}
        self.changed = Signal()

    def create(
        self,
        client: Client,
        detached: bool,
        unattended: bool = False,
        caps: Caps | None = None,
        allow: Sequence[str] = (),
    ) -> Launch:
        """Call `save` before the work is stored."""
        caps = caps or Caps()
        check_caps(caps)
        parse_rules("allow", allow, Path())
        detached = detached or client.always_detaches
        terms = Terms(client.id, detached, now_ms(), unattended, caps=caps, allow=[*allow])
        # A program that waits for its own turn may know nothing of such questions.
        terms.asks_at_caps = terms.detached or client.kind != "program"
        # The window has no place in which to give them again.
        terms.keeps_caps = client.kind == "window"
        if terms.detached:
            plain, secrets = split_secrets(client.environment)
            terms.environment, terms.withheld = _encoded(plain), [*secrets]
        launch = Launch(new_id(), terms, Spending())
        launch.supply(client.environment)
        self._live[launch.id] = launch
        return launch

    def repeat(self, earlier: Launch) -> Launch:
        """On the same terms, with nothing spent. Call `save` before the work is stored."""
        terms = replace(earlier.terms, at=now_ms(), raised={})
        launch = Launch(new_id(), terms, Spending())
        launch.supply(earlier.variables)
        self._live[launch.id] = launch
        return launch

    def save(self, *launches: Launch) -> None:
        for launch in launches:
            self._table.put(launch.id, launch.terms)
        if any(launch.terms.withheld for launch in launches):
            self._pass_on_secrets()

    def load(self, launch_id: str | None) -> Launch | None:
        if launch_id is None:
            return None
        if (launch := self._live.get(launch_id)) is None and (terms := self._table.get(launch_id)):
            launch = self._live[launch_id] = Launch(launch_id, terms, self._table.spent(launch_id))
            if secrets := self._inherited.pop(launch_id, None):
                launch.supply(_decoded(secrets))
        return launch

    def sweep(self) -> None:
        """Forgets those that no work holds. Not before all stored work has been loaded."""
        self._inherited = {}
        self._pass_on_secrets()
        self._table.keep_only(list(self._live), self.today())

    def _pass_on_secrets(self) -> None:
        held = {
            launch.id: _encoded({k: launch.variables[k] for k in names})
            for launch in list(self._live.values())
            if (names := set(launch.terms.withheld) - launch.missing)
        }
        if (secrets := self._inherited | held) != self._bequeathed:
            self._bequeathed = secrets
            self._bequeath(secrets)

    def offer(self, client: Client) -> None:
        """Gives work what it lost in a restart, where this client can stand in for its own."""
        lacking = [each for each in self._live.values() if each.missing or not each.has_environment]
        for launch in lacking:
            if launch.terms.client_id == client.id:
                launch.supply(client.environment)
            elif launch.terms.detached:
                launch.supply(_stand_ins(launch, client.environment))
        if lacking:
            self._pass_on_secrets()
            self.changed.notify()

    def wait_of(self, launch: Launch, model_id: str) -> Wait | None:
        """Why it cannot call that model yet, if it cannot."""
        if not launch.has_environment:
            return Wait("restart", now_ms())
        if not launch.missing or is_external(model_id):
            return None

        def origin() -> ModelOrigin:
            # As it was at the start, since a variable's mere presence can choose the provider.
            use_environ(dict.fromkeys(launch.missing, "withheld") | launch.variables)
            return self._catalogue.origin(model_id)

        try:
            found = contextvars.copy_context().run(origin)
        except OarlockError:  # The turn will say what is wrong.
            return None
        needed = [*found.key_variables, *filter(PROXY.fullmatch, launch.missing)]
        if launch.missing.intersection(needed) or found.address == "withheld":
            return Wait("key", now_ms(), found.provider)
        return None

    @contextlib.contextmanager
    def spending(self, launch: Launch) -> Iterator[Callable[[], None]]:
        """Yields what stores its latest spending, for a transaction that ends within the block."""
        day = self.today()
        with launch.storing_spending() as more:
            yield lambda: self._table.spend(launch.id, day, more)
        if day in self._day_costs:
            self._day_costs[day] += more.cost

    def now(self) -> datetime:
        """In the user's time zone, by which a day's cap begins and ends."""
        with contextlib.suppress(ZoneInfoNotFoundError, ValueError, OSError):
            if zone := self._store.preferences.settings().time_zone:
                return datetime.now(ZoneInfo(zone))
        return datetime.now()

    def today(self) -> str:
        return self.now().date().isoformat()

    def day_cost(self) -> float:
        """Every step asks, so the sum is read once a day and then kept up."""
        if (day := self.today()) not in self._day_costs:
            self._day_costs = {day: self._table.cost_on(day)}
        return self._day_costs[day]

    def day_costs_more(self) -> bool:
        return self._table.unknown_on(self.today()) > 0


def check_caps(caps: Caps) -> None:
    for name, value in msgspec.structs.asdict(caps).items():
        if value is not None and not 0 < value < math.inf:
            raise OarlockError("bad_params", detail=f"the cap on {name} must be above 0")


def _stand_ins(launch: Launch, offered: Mapping[str, str]) -> dict[str, str]:
    """A key is taken only from a client that would send it to the same address."""

    def addresses(variables: Mapping[str, str], key_name: str) -> dict[str, str]:
        family = key_name.partition("_")[0] + "_"
        names = (name for name in variables if name.startswith(family) and ADDRESS.search(name))
        return {name: variables[name].rstrip("/") for name in names if name not in launch.missing}

    return {
        name: offered[name]
        for name in launch.missing & offered.keys()
        if REPLACEABLE.fullmatch(name)
        and addresses(offered, name) == addresses(launch.variables, name)
    }


def _encoded(variables: Mapping[str, str]) -> dict[str, bytes]:
    return {name: os.fsencode(value) for name, value in variables.items()}


def _decoded(variables: Mapping[str, bytes]) -> dict[str, str]:
    return {name: os.fsdecode(value) for name, value in variables.items()}
