"""Sends a request until it is answered, with waits that the user can see and stop."""

import contextlib
import random

import trio

from ..protocol.feed import DraftKind, Phase, Retry, Wait
from ..protocol.stamps import now_ms
from ..protocol.traces import Span
from ..providers import Completion, Connection, ModelRequest, ProviderError
from ..traces import now
from .host import Host
from .metering import Meter

# For attached work, and for answers that break off, each of which may be paid for.
MAX_ATTEMPTS = 10
MAX_BACKOFF_S = 60
MAX_RETRY_AFTER_S = 900
# A wrong address should fail in seconds.
MAX_ATTEMPTS_IF_NEVER_ANSWERED = 3
# For detached work.
MAX_OUTAGE_S = 86_400


async def complete(
    host: Host, connection: Connection, request: ModelRequest, draft_id: str | None
) -> tuple[Completion, float | None]:
    """The answer and its cost. With no `draft_id` it is a summary, and is not shown."""
    while True:
        try:
            return await _call(host, connection, request, draft_id)
        except ProviderError as error:
            # The connection has learned how this server wants the request written.
            if error.remedy != "resend":
                raise


async def _call(
    host: Host, connection: Connection, request: ModelRequest, draft_id: str | None
) -> tuple[Completion, float | None]:
    pieces = connection.encode(request)
    body = b"".join(pieces)
    with host.trace.model_call(request.model.id, pieces, draft_id) as span:
        span.attributes["request_bytes"] = len(body)
        if effort := connection.effort_for(request.effort):
            span.attributes["effort"] = effort
        completion, cost = await Attempts(host, connection, body, draft_id, span).send()
        host.trace.answered(span, completion)
    return completion, cost


class Attempts:
    """The tries of one request."""

    def __init__(
        self, host: Host, connection: Connection, body: bytes, draft_id: str | None, span: Span
    ) -> None:
        self._host, self._connection, self._body = host, connection, body
        self._draft_id, self._span = draft_id, span
        self._phase: Phase = "model" if draft_id else "compacting"
        self._outages, self._address = host.model.outages, connection.provider.base_url
        self._began = trio.current_time()
        self._tries = self._counted = 0
        self._not_before = self._began

    async def send(self) -> tuple[Completion, float | None]:
        show, is_outdated = self._host.display.show_wait, self._host.model.is_outdated
        provider, in_line = self._connection.provider.name, False
        failure: ProviderError | None = None
        try:
            while True:
                async with contextlib.AsyncExitStack() as place:
                    if in_line:
                        waiting = self._outages.next_try(self._address, provider, show, is_outdated)
                        await place.enter_async_context(waiting)
                    if failure and in_line:
                        await self._wait_as_told(failure)
                    if failure and is_outdated():
                        failure.remedy = "reconnect"
                        raise failure
                    try:
                        return await self._try(quietly=in_line)
                    except ProviderError as error:
                        failure, pause = error, self._plan_retry(error, was_probe=in_line)
                in_line = pause is None
                if pause is not None:
                    await trio.sleep(pause)
        finally:
            if in_line:
                self._outages.forget_if_unawaited(self._address)

    async def _wait_as_told(self, failure: ProviderError) -> None:
        """Another request's answer ends an outage, but not this one's `retry-after`."""
        if (left := self._not_before - trio.current_time()) > 0:
            provider, resume_at = self._connection.provider.name, now_ms() + int(left * 1000)
            wait = Wait("provider", now_ms(), provider, resume_at, failure.problem)
            self._host.display.show_wait(wait)
            await self._outages.wait_until(self._not_before, self._host.model.is_outdated)

    async def _try(self, quietly: bool) -> tuple[Completion, float | None]:
        """A probe is sent `quietly`: the wait shows until the answer begins."""
        self._tries += 1
        self._span.attributes["attempts"], self._span.first_token_ms = self._tries, None
        if not quietly:
            self._host.display.show_phase(self._phase)
        meter = Meter(self._host, self._connection, self._span, bool(self._draft_id))

        def on_delta(index: int, kind: DraftKind, text: str) -> None:
            meter.begin()
            self._on_delta(index, kind, text)

        with meter.counting():
            completion = await self._connection.stream(self._body, on_delta, meter.report)
            meter.report(completion.usage)
            self._host.limits.count_request()
        self._on_answer()
        return completion, meter.cost

    def _on_answer(self) -> None:
        self._outages.end(self._address)
        self._host.display.show_phase(self._phase)

    def _on_delta(self, index: int, kind: DraftKind, text: str) -> None:
        if self._span.first_token_ms is None:
            self._span.first_token_ms = round(now() - self._span.started_at, 1)
            self._on_answer()
        if self._draft_id:
            self._host.display.show_delta(self._draft_id, index, kind, text)

    def _plan_retry(self, error: ProviderError, was_probe: bool) -> float | None:
        """The pause before the next try, or None to wait out an outage. Raises to give up."""
        host, outages = self._host, self._outages
        if not error.retryable:
            raise error
        if error.answered:
            outages.note_answer(self._address)
        self._span.attributes["retried_for"] = error.problem.code
        known = outages.has_answered(self._address)
        if host.limits.detached and known and self._span.first_token_ms is None:
            if trio.current_time() - self._began + (error.retry_after or 0) > MAX_OUTAGE_S:
                raise error
            self._not_before = trio.current_time() + (error.retry_after or 0)
            outages.note_failure(self._address, error, was_probe)
            host.trace.note(self._span)
            return None
        self._counted += 1
        attempts = MAX_ATTEMPTS if known else MAX_ATTEMPTS_IF_NEVER_ANSWERED
        backoff: float = min(2 ** (self._counted - 2), MAX_BACKOFF_S) * random.uniform(0.8, 1.2)
        pause = backoff if error.retry_after is None else error.retry_after
        if self._counted >= attempts or pause > MAX_RETRY_AFTER_S:
            raise error
        host.trace.note(self._span)
        host.display.drop_draft()
        retry = Retry(self._counted + 1, attempts, now_ms() + int(pause * 1000), error.problem)
        host.display.show_phase(self._phase, retry)
        return pause
