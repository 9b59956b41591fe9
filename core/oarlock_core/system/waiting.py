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
