"""A session's commands, which take effect one at a time."""

import contextlib
from collections.abc import AsyncIterator, Callable
from typing import Literal

import trio

from ..context import History
from ..protocol.entries import Note, TurnEnded
from ..protocol.errors import OarlockError
from ..protocol.feed import Message, SessionInfo
from .briefing import Briefing
from .ending import repair, roll_back_writes
from .launches import Launch
from .runner import RESUME, TurnRunner
from .services import Services, problem_of
from .state import SessionState
from .team import Team

MAX_QUEUED = 50


class Session:
    """One conversation with an agent. It is running exactly while its state has an activity."""

    def __init__(
        self, services: Services, info: SessionInfo, load: Callable[[str], "Session"]
    ) -> None:
        self.state = SessionState(services, info)
        self._team = Team(self.state, load)
        self._services = services
        # Commands take effect in the order in which they came.
        self._gate = trio.Lock()
        self._runner = TurnRunner(self.state, self._team, self._end_unsaved_turn)

    @property
    def in_use(self) -> bool:
        state = self.state
        busy = state.activity or state.feed.status.jobs or self._gate.locked()
        return bool(busy or state.unsaved or state.watchers)

    @contextlib.asynccontextmanager
    async def _driving(self) -> AsyncIterator[None]:
        """For beginning an activity, or for work between them. Needs the gate."""
        if self.state.activity:
            raise OarlockError("session_busy")
        try:
            self.state.refresh()
            await repair(self.state, self._team)
            yield
        finally:
            if not self.state.activity:
                self._runner.release()

    @contextlib.asynccontextmanager
    async def exclusive(self) -> AsyncIterator[SessionState]:
        """For changing the session, or its files, between turns."""
        async with self._gate, self._driving():
            try:
                yield self.state
            finally:
                with trio.CancelScope(shield=True):
                    await roll_back_writes(self.state)

    @contextlib.asynccontextmanager
    async def rewinding(self) -> AsyncIterator[None]:
        async with self.exclusive() as state:
            self._runner.begin_trace("rewind")
            try:
                yield
            except BaseException as error:
                self._runner.end_trace(
                    "failed", problem_of(error) if isinstance(error, Exception) else None
                )
                raise
            self._runner.end_trace("completed", None)
            history, window = self.context()
            state.measure_context(history.tokens, window)
            state.commit([])

    async def repair(self) -> None:
        """Ends whatever was left open and is not going on."""
        with contextlib.suppress(OarlockError):
            async with self._gate, self._driving():
                self._services.traces.close_abandoned(self.state.info.id)

    async def recover(self, crashed: bool, with_attached: bool) -> None:
        """Goes on with the turn that the last core left open, or else ends it."""
        if not await self._runner.recover(crashed, with_attached):
            await self.repair()

    async def start(self, message: Message, launch: Launch) -> Literal["started", "queued"]:
        async with self._gate:
            state = self.state
            if state.journal.table.has_request(message.request_id):
                return "started"
            if any(queued.request_id == message.request_id for queued in state.queue):
                return "queued"
            await self._outwait_abandoned()
            if state.activity:
                if len(state.queue) >= MAX_QUEUED:
                    raise OarlockError("session_busy")
                Briefing(self._services.store, state.workspace.policy).entries_for(message)
                self._services.launches.save(launch)
                state.queued_launches[message.request_id] = launch
                state.set_queue([*state.queue, message])
                return "queued"
            async with self._driving():
                host = self._runner.launch(launch)
                entries = host.briefing.entries_for(message)
                self._runner.begin(host, message.request_id, state.queue, entries)
            return "started"

    async def resume(self, request_id: str, launch: Launch) -> None:
        async with self._gate:
            if self.state.journal.table.has_request(request_id):
                return
            await self._outwait_abandoned()
            async with self._driving():
                host, queue = self._runner.launch(launch), self.state.queue
                if not (host.history.messages or queue):
                    raise OarlockError("message_empty")
                needs_word = host.history.awaits_user and not queue
                self._runner.begin(
                    host, request_id, queue, [Note("event", RESUME)] if needs_word else []
                )

    async def _end_unsaved_turn(self) -> None:
        """So that its changes reach a card, and can be undone."""
        async with self._gate:
            if self.state.unsaved and not self.state.activity:
                async with self._driving():
                    pass

    def last_ending(self) -> TurnEnded | None:
        return self._runner.last_ending()

    async def compact(self, launch: Launch, instructions: str = "") -> None:
        async with self._gate, self._driving():
            host = self._runner.begin_compaction(launch)
        await self._runner.compact(host, instructions)

    async def stop(self) -> list[Message]:
        async with self._gate:
            unsent: list[Message] = []
            if self.state.activity:
                with contextlib.suppress(OarlockError):  # A full disk must not prevent a stop.
                    queue = self.state.queue
                    self.state.set_queue([])
                    unsent = queue
                self.state.queued_launches = {}
                await self._runner.halt("cancelled")
            return unsent

    async def stop_keeping_queue(self) -> None:
        """For a stop that has no composer to hand the unsent messages back to."""
        if unsent := await self.stop():
            self.state.set_queue(unsent)

    async def _outwait_abandoned(self) -> None:
        state = self.state
        if state.activity and state.launch and self._runner.is_abandoned(state.launch):
            await self._runner.halt("interrupted")

    async def stop_if_abandoned(self) -> None:
        """Also waits for a stop that is under way."""
        async with self._gate:
            await self._outwait_abandoned()

    def withdraw(self, request_id: str) -> Message | None:
        queue = self.state.queue
        found = next((message for message in queue if message.request_id == request_id), None)
        if found:
            self.state.set_queue([message for message in queue if message is not found])
        return found

    async def wait_until_idle(self) -> None:
        await self.state.changed.until(lambda: not self.state.activity)

    def context(self) -> tuple[History, int]:
        """What the model would see now, and the size of its window."""
        catalogue = self._services.catalogue
        model = catalogue.describe(self.state.info.model)
        return self.state.journal.load_history(model), catalogue.window(model)
