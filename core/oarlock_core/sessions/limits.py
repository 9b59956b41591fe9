"""What holds a turn back before a model request: a restart, its task's slot, and caps."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

import trio

from ..protocol.entries import Usage
from ..protocol.errors import ErrorCode, OarlockError, Problem
from ..protocol.feed import Wait
from ..protocol.prompts import CapKind, CapPrompt
from ..protocol.stamps import now_ms
from ..providers import is_external
from ..system import Timer, first_of
from ..traces import Charge
from .approvals import Approvals
from .full_disk import await_room, is_nearly_full
from .state import SessionState

MAX_FAILED_STEPS = 50
# Reports of usage that come together are priced and stored as one.
GATHER_S = 0.005
DAY_LIMIT = "day limit"
CODES: dict[CapKind, ErrorCode] = {
    "cost": "cap_cost",
    "tokens": "cap_tokens",
    "steps": "cap_steps",
    "minutes": "cap_minutes",
    "day_cost": "cap_day_cost",
    "failures": "cap_failures",
}


@dataclass(frozen=True)
class ReachedCap:
    """`more` is what allowing it adds. A cap that came with the launch has none: it is final."""

    kind: CapKind
    limit: float
    more: float | None
    used: float = field(default=0, compare=False)

    @property
    def problem(self) -> Problem:
        is_in_cents = "cost" in self.kind and self.limit % 1 and round(self.limit, 2) == self.limit
        limit = format(self.limit, ",.2f" if is_in_cents else ",.10g")
        return Problem(CODES[self.kind], {"limit": limit})


class TurnLimits:
    def __init__(self, state: SessionState, approvals: Approvals) -> None:
        assert state.launch
        self._state, self._approvals, self._launch = state, approvals, state.launch
        self._services, self._launches = state.services, state.services.launches
        self._preferences = state.services.store.preferences
        self._failed_steps = 0
        self._gathering = Timer(state.services.nursery)

    @property
    def detached(self) -> bool:
        return self._launch.terms.detached

    @property
    def suspending(self) -> bool:
        return self._state.suspending

    def count_usage(self, charges: Sequence[Charge]) -> None:
        self._gathering.clear()
        for charge in charges:
            self._state.journal.count_usage(charge)
            self._launch.count_usage(charge)

    def save_usage(self) -> None:
        self._state.save_usage(self._launch)

    def count_request(self) -> None:
        self._launch.spent.steps += 1
        self._state.count_step()

    def count_soon(self, count: Callable[[], None]) -> None:
        self._gathering.set(GATHER_S, count)

    def count_calls(self, all_failed: bool) -> None:
        self._failed_steps = self._failed_steps + 1 if all_failed else 0

    async def before_request(self) -> None:
        state, services = self._state, self._services
        terms = self._launch.terms
        # A team may mix models. Those of unknown price have the cap on tokens.
        if terms.caps.cost and not terms.shared and not await self._is_priced():
            raise OarlockError("cap_needs_price", model=state.info.model)
        # The model would otherwise try again and again, until it was stopped for repeating itself.
        if self._failed_steps and self.detached and is_nearly_full(services.store.folder.path):
            await self.await_room(0)
        if self._reached():
            async with self._launch.asking_at_cap:
                await self._ask_at_caps()
        state.forget_old_questions()
        await services.board.admit(state.top.info.id, state.show_wait)
        if services.shutdown.draining:
            state.show_wait(Wait("restart", now_ms()))
            await services.shutdown.changed.until(lambda: not services.shutdown.draining)
        state.show_wait(None)

    async def await_room(self, earlier_waits: int) -> None:
        self._state.show_wait(Wait("disk", now_ms()))
        await await_room(self._services.store.folder.path, earlier_waits)
        self._state.show_wait(None)

    async def _is_priced(self) -> bool:
        if is_external(self._state.info.model):
            return False
        connection = await self._services.catalogue.connect(self._state.info.model)
        return connection.cost_of(Usage(input=1)) is not None

    def _reached(self) -> ReachedCap | None:
        launch, settings = self._launch, self._preferences.settings()
        caps, spent = launch.terms.caps, launch.spent
        measures: list[tuple[CapKind, float, float | None, float | None]] = [
            ("cost", launch.capped_cost, caps.cost, settings.max_cost),
            ("steps", spent.steps, caps.steps, settings.max_steps),
            ("minutes", launch.seconds / 60, caps.minutes, settings.max_minutes),
            ("tokens", spent.tokens, None, settings.max_tokens),
            ("day_cost", self._launches.day_cost(), None, settings.max_day_cost),
            ("failures", self._failed_steps, None, MAX_FAILED_STEPS),
        ]
        reached = []
        for kind, used, own, default in measures:
            if own and used >= own:
                return ReachedCap(kind, own, None)
            if default and not own and used >= default and used >= (raised := self._raised(kind)):
                reached.append(ReachedCap(kind, max(default, raised), default, used))
        return next(iter(reached), None)

    def _raised(self, kind: CapKind) -> float:
        if kind == "day_cost":
            return self._preferences.get(DAY_LIMIT, dict[str, float]).get(self._launches.today(), 0)
        return self._launch.terms.raised.get(kind, 0)

    async def _ask_at_caps(self) -> None:
        launch = self._launch
        while cap := self._reached():
            if cap.more is None or not launch.terms.asks_at_caps:
                raise OarlockError(cap.problem.code, **cap.problem.params)
            if launch.stopped_at_cap != cap.problem:
                prompt = CapPrompt("", cap.kind, cap.limit, cap.more)
                asking = functools.partial(self._approvals.allows_more, prompt)
                allowed = await first_of(asking, functools.partial(self._lifted, cap))
                if allowed:
                    # A cap that was lowered may lie far behind what is used.
                    is_behind = cap.used >= cap.limit + cap.more
                    start = round(cap.used, 2) if is_behind else cap.limit
                    self._allow_more(cap.kind, start + cap.more)
                if allowed is not False:
                    continue
                launch.stopped_at_cap = cap.problem
            raise OarlockError(cap.problem.code, **cap.problem.params)

    async def _lifted(self, cap: ReachedCap) -> bool | None:
        """Waits until the settings, another turn's answer or a new day have made it moot."""
        while self._reached() == cap:
            now = self._launches.now()
            midnight = now.replace(hour=0, minute=0, second=1) + timedelta(days=1)
            with trio.move_on_after((midnight - now).total_seconds()):
                await self._launches.changed.wait()
        return None

    def _allow_more(self, kind: CapKind, limit: float) -> None:
        if kind == "failures":
            self._failed_steps = 0
        elif kind == "day_cost":
            self._preferences.put(DAY_LIMIT, {self._launches.today(): limit})
            self._launches.changed.notify()
        else:
            self._launch.terms.raised[kind] = limit
            self._launches.save(self._launch)
