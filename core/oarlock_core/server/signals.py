"""Turns a request to quit into a cancellation, so that turns end in good order."""

import contextlib
import signal
from collections.abc import AsyncIterator, Callable

import trio

SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


@contextlib.asynccontextmanager
async def on_signal(react: Callable[[], object]) -> AsyncIterator[None]:
    async def listen(signals: AsyncIterator[int]) -> None:
        async for _ in signals:
            react()

    with trio.open_signal_receiver(*SIGNALS) as signals:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(listen, signals)
            yield
            nursery.cancel_scope.cancel()


@contextlib.asynccontextmanager
async def cancel_on_signal() -> AsyncIterator[trio.CancelScope]:
    scope = trio.CancelScope()
    async with on_signal(scope.cancel):
        with scope:
            yield scope
