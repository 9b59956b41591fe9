"""The one place where usage is counted. Totals, caps, cards and Runs all add up its charges."""

import contextlib
from collections.abc import Iterator

import trio

from ..protocol.entries import Usage
from ..protocol.traces import Span
from ..providers import Connection
from ..traces import Charge
from .host import Host


class Meter:
    """Counts one try of a request as the provider reports it, since one that breaks off, is
    stopped or dies with the core is paid for too. `cost` is that of the usage counted so far.

    An answer that `is_journalled` stores the last of its usage in its own commit.
    """

    def __init__(self, host: Host, connection: Connection, span: Span, is_journalled: bool) -> None:
        self._host, self._connection, self._span = host, connection, span
        self._is_journalled = is_journalled
        self._begun = self._charged = False
        self._reported = self._counted = Usage()
        self.cost: float | None = None

    @contextlib.contextmanager
    def counting(self) -> Iterator[None]:
        answered = False
        # So that the cost is marked as partial if the core dies before it has read any usage.
        self._host.limits.count_soon(self._count)
        try:
            yield
            answered = self._begun = True
        except trio.Cancelled:
            self._begun = True  # The model may be at work, though it has said nothing yet.
            raise
        finally:
            news = self._take_news()
            is_whole = not self._begun or (answered and self.cost is not None)
            self._charge([*news, Charge("whole" if is_whole else "partial")])
            if not (answered and self._is_journalled):
                self._host.limits.save_usage()

    def begin(self) -> None:
        """The answer has begun, so the request costs something."""
        self._begun = True

    def report(self, usage: Usage | None) -> None:
        """Takes the try's whole usage so far."""
        if usage is not None and usage != self._reported:
            self._begun, self._reported = True, usage
            self._host.limits.count_soon(self._count)

    def _count(self) -> None:
        if news := self._take_news():
            self._charge(news)
            self._host.limits.save_usage()

    def _take_news(self) -> list[Charge]:
        usage, before = self._reported, self._counted
        is_first, self._charged, self._counted = not self._charged, True, usage
        if usage == before:
            return [Charge("begun")] if is_first else []
        self._span.usage, cost = usage, self._connection.cost_of(usage)
        more, self.cost = None if cost is None else cost - (self.cost or 0), cost
        tokens = usage.sent + usage.output - before.sent - before.output
        return [Charge("begun" if is_first else "reported", tokens, more)]

    def _charge(self, charges: list[Charge]) -> None:
        for charge in charges:
            self._host.trace.count(self._span, charge)
        self._host.limits.count_usage(charges)
