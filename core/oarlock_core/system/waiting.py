"""Ways for trio tasks to wait for each other."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import trio

T = TypeVar("T")


class Signal:
    """An event that can happen again and again. Check what you wait for in a loop."""

    def __init__(self) -> None:
        self._waiters = trio.lowlevel.ParkingLot()

    def notify(self) -> None:
        if self._waiters:
            self._waiters.unpark_all()

    async def wait(self) -> None:
        await self._waiters.park()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self.wait()


class Timer:
    """Calls back after a delay. Setting and clearing it in quick succession wakes no task."""

    LINGER_S = 0.1

    def __init__(self, nursery: trio.Nursery) -> None:
        self._nursery = nursery
        self._callback: Callable[[], None] | None = None
        self._waiting: trio.CancelScope | None = None

    def set(self, seconds: float, callback: Callable[[], None]) -> None:
        """If it is already set, its time stands."""
        if self._waiting is None:
            self._waiting = trio.CancelScope()
            self._nursery.start_soon(self._wait, self._waiting)
        if self._callback is None:
            self._waiting.deadline = trio.current_time() + seconds
        self._callback = callback

    def clear(self) -> None:
        self._callback = None
        if self._waiting:
            self._waiting.deadline = trio.current_time() + self.LINGER_S

    async def _wait(self, scope: trio.CancelScope) -> None:
        with scope:
            await trio.sleep_forever()
        callback, self._callback, self._waiting = self._callback, None, None
        if callback:
            callback()


async def first_of(*jobs: Callable[[], Awaitable[T]]) -> T:
    """The result of the job that ends first. The others are cancelled."""
    results: list[T] = []

    async def run(job: Callable[[], Awaitable[T]]) -> None:
        results.append(await job())
        nursery.cancel_scope.cancel()

    try:
        async with trio.open_nursery() as nursery:
            for job in jobs:
                nursery.start_soon(run, job)
    except ExceptionGroup as group:
        raise group.exceptions[0] from None
    return results[0]
