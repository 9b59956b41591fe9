"""Sends a request until it is answered, with waits that the user can see and stop."""

import random
from typing import Literal

import trio

from ..protocol.feed import Retry
from ..protocol.stamps import now_ms
from ..providers import Completion, Connection, ModelRequest, OnDelta, ProviderError
from .host import Host

MAX_ATTEMPTS = 10
# A wrong address should fail in seconds, yet an outage in mid-turn should be ridden out.
MAX_ATTEMPTS_IF_NEVER_REACHED = 3
MAX_BACKOFF_S = 60
MAX_RETRY_AFTER_S = 900


async def complete(
    host: Host,
    connection: Connection,
    request: ModelRequest,
    on_delta: OnDelta,
    phase: Literal["model", "compacting"],
) -> Completion:
    body = b"".join(connection.client.encode(request))
    attempt = 1
    while True:
        host.show_phase(phase)
        try:
            return await connection.stream(body, on_delta)
        except ProviderError as error:
            never_reached = error.problem.code == "provider_unreachable" and not connection.reached
            attempts = MAX_ATTEMPTS_IF_NEVER_REACHED if never_reached else MAX_ATTEMPTS
            backoff = min(2 ** (attempt - 2), MAX_BACKOFF_S) * random.uniform(0.8, 1.2)
            wait = backoff if error.retry_after is None else error.retry_after
            if error.remedy != "wait" or attempt >= attempts or wait > MAX_RETRY_AFTER_S:
                raise
            attempt += 1
            host.drop_draft()
            resume_at = now_ms() + int(wait * 1000)
            host.show_phase(phase, Retry(attempt, attempts, resume_at, error.problem))
        await trio.sleep(wait)
