"""Providers that are down, and the requests that wait for them."""

import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field

import trio

from ..protocol.errors import Problem
from ..protocol.feed import Wait
from ..protocol.stamps import now_ms
from ..providers import ProviderError
from ..store import Preferences
from ..system import Signal

FIRST_PAUSE_S, EARLY_PAUSE_S, MAX_PAUSE_S = 0.5, 8, 300
# After the first minute, the pause is this share of the outage's length so far.
PAUSE_SHARE = 1 / 8
ANSWERED = "answered addresses"


@dataclass
class Outage:
    """One address's trouble. Times are on trio's clock."""

    began: float
    since_ms: int
    problem: Problem
    probe_at: float = 0
    probes: int = 0
    line: list[object] = field(default_factory=list)
    changed: Signal = field(default_factory=Signal)

    def plan_probe(self) -> None:
        now = trio.current_time()
        early = min(FIRST_PAUSE_S * 2 ** min(self.probes, 10), EARLY_PAUSE_S)
        self.probe_at = now + min(max(early, (now - self.began) * PAUSE_SHARE), MAX_PAUSE_S)


class Outages:
    """Waiting requests take turns to be sent as the probe, so that one which the provider can
    never serve does not hold back the rest. Any answer from the address frees them all,
    but for those that were told to wait for longer."""

    def __init__(self, preferences: Preferences) -> None:
        self._preferences = preferences
        self._answered = preferences.get(ANSWERED, set[str])
        self._outages: dict[str, Outage] = {}
        self._woken = Signal()

    def has_answered(self, address: str) -> bool:
        return address in self._answered

    def note_answer(self, address: str) -> None:
        """Of any kind, a refusal too: the address is at least not a mistyped one."""
        if address not in self._answered:
            self._answered.add(address)
            self._preferences.put(ANSWERED, self._answered)

    def end(self, address: str) -> None:
        self.note_answer(address)
        if outage := self._outages.pop(address, None):
            outage.changed.notify()

    def note_failure(self, address: str, error: ProviderError, was_probe: bool) -> None:
        outage = self._outages.get(address)
        if outage is None:
            outage = self._outages[address] = Outage(trio.current_time(), now_ms(), error.problem)
            outage.plan_probe()
        elif was_probe:
            outage.probes += 1
            outage.plan_probe()
        outage.problem = error.problem
        outage.probe_at = max(outage.probe_at, trio.current_time() + (error.retry_after or 0))
        outage.changed.notify()

    @contextlib.asynccontextmanager
    async def next_try(
        self, address: str, provider: str, show: Callable[[Wait], None], leaves: Callable[[], bool]
    ) -> AsyncIterator[None]:
        """Enters when the outage is over, or when this request is to be the probe or `leaves`."""
        if (outage := self._outages.get(address)) is None:
            yield
            return
        outage.line.append(ticket := object())
        shown = None
        try:
            while self._outages.get(address) is outage and not leaves():
                pause = outage.probe_at - trio.current_time()
                if outage.line[0] is ticket and pause <= 0:
                    break
                if shown != outage.probe_at:
                    shown, resume_at = outage.probe_at, now_ms() + int(max(pause, 0) * 1000)
                    show(Wait("provider", outage.since_ms, provider, resume_at, outage.problem))
                with trio.CancelScope() as scope:
                    if outage.line[0] is ticket:
                        scope.deadline = outage.probe_at
                    await outage.changed.wait()
            yield
        finally:
            outage.line.remove(ticket)
            outage.changed.notify()

    async def wait_until(self, deadline: float, leaves: Callable[[], bool]) -> None:
        """For one request alone, whatever becomes of the others."""
        with trio.move_on_at(deadline):
            await self._woken.until(leaves)

    def wake(self) -> None:
        """Has each waiting request look whether it leaves for another model or address."""
        self._woken.notify()
        for outage in self._outages.values():
            outage.changed.notify()

    def forget_if_unawaited(self, address: str) -> None:
        """So that a later failure starts with short pauses again."""
        if (outage := self._outages.get(address)) and not outage.line:
            del self._outages[address]
