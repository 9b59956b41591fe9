"""One client's connection: its frames in, and a bounded queue of frames out."""

import contextlib
from collections.abc import AsyncIterator
from typing import get_args

import trio

from ..protocol import frames
from ..protocol.feed import Event, Stale, StaleTopic, Update
from ..protocol.handshake import MAX_FRAME_BYTES
from ..system import Signal
from .requests import Handle, answer

MAX_BACKLOG_BYTES = 16 * 2**20
# Updates that follow a write this closely go out together, unless something else is sent.
GATHER_S = 0.01
GONE = (trio.BrokenResourceError, trio.ClosedResourceError)


class ClientConnection:
    """A client that does not read stalls nothing. It misses events, and once it has caught up it
    gets `app.stale`, and the last update of each session, by which it sees the gap."""

    def __init__(self, stream: trio.abc.Stream) -> None:
        self._stream = stream
        self._backlog: list[bytes] = []
        self._backlog_bytes = 0
        self._missed: dict[str, Update] | None = None
        self._finishing = False
        self._gathering = trio.CancelScope()
        self._changed = Signal()
        self.lines = self._read_lines()
        self.requests_in_flight = 0

    async def _read_lines(self) -> AsyncIterator[bytes]:
        unfinished = bytearray()
        with contextlib.suppress(*GONE):
            while len(unfinished) <= MAX_FRAME_BYTES + 1:
                if not (data := await self._stream.receive_some(2**18)):
                    return
                *ends, rest = data.split(b"\n")
                for end in ends:
                    line, unfinished = bytes(unfinished + end), bytearray()
                    yield line
                unfinished += rest

    def send(self, frame: bytes, can_wait: bool = False) -> None:
        self._backlog.append(frame)
        self._backlog_bytes += len(frame)
        self._changed.notify()
        if not can_wait:
            self._gathering.cancel()

    def notify(self, event: Event) -> None:
        if self._missed is None and self._backlog_bytes < MAX_BACKLOG_BYTES:
            self.send(frames.event_frame(event), can_wait=isinstance(event, Update))
            return
        self._missed = self._missed or {}
        if isinstance(event, Update):
            self._missed[event.session_id] = event

    def finish(self) -> None:
        """Hangs up, once all that is queued has been sent."""
        self._finishing = True
        self._gathering.cancel()
        self._changed.notify()

    async def write(self) -> None:
        """Runs until `finish`. What is meant for a client that has gone is dropped."""
        async with self._stream:
            while self._backlog or not self._finishing:
                await self._changed.until(lambda: self._backlog or self._finishing)
                data, self._backlog = b"".join(self._backlog), []
                self._gathering = trio.move_on_at(trio.current_time() + GATHER_S)
                with contextlib.suppress(*GONE):
                    await self._stream.send_all(data)
                self._backlog_bytes -= len(data)
                self._changed.notify()
                if self._missed is not None and not self._backlog:
                    missed, self._missed = self._missed, None
                    for event in (Stale(list(get_args(StaleTopic))), *missed.values()):
                        self.notify(event)
                with self._gathering:
                    await trio.sleep_forever()

    async def answer_all(self, handle: Handle, nursery: trio.Nursery) -> None:
        """Until the client's input ends. Commands begin in the order in which they came."""

        async def reply(line: bytes, task_status: trio.TaskStatus[None]) -> None:
            task_status.started()
            self.requests_in_flight += 1
            try:
                if frame := await answer(line, handle):
                    self.send(frame)
            finally:
                self.requests_in_flight -= 1

        async for line in self.lines:
            # Replies are never dropped, so a client that leaves them unread is not heard either.
            await self._changed.until(lambda: self._backlog_bytes < 4 * MAX_BACKLOG_BYTES)
            await nursery.start(reply, line)
