"""All that is known of one loaded session, and the one place that publishes it."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from ..protocol import PROTOCOL_VERSION
from ..protocol.changes import FileChange
from ..protocol.entries import Entry
from ..protocol.errors import Problem
from ..protocol.feed import Activity, Draft, Message, SessionInfo, Snapshot, Status
from .feed import Feed
from .journal import Journal
from .prompts import Prompts
from .services import Services


class SessionState:
    def __init__(self, services: Services, info: SessionInfo) -> None:
        self.services = services
        self.info = info
        self.feed = Feed(info.id, Status(), services.emit)
        self.journal = Journal(services.store, info.id, self.feed)
        self.prompts = Prompts(self.publish)
        self.workspace = services.machine.workspace(
            info.id, Path(info.project), self._announce_writes, self.publish
        )
        self.queue = self._stored_queue()
        self.activity: Activity | None = None
        self.unsaved: Problem | None = None
        self.feed.status = self._status()
        self._published = replace(info)

    def _announce_writes(self, steps: Sequence[FileChange]) -> None:
        self.journal.table.set_slot("writing", steps)

    def _stored_queue(self) -> list[Message]:
        return self.journal.table.slot("queue", list[Message]) or []

    def _status(self) -> Status:
        jobs = self.workspace.shell.running_jobs()
        totals = self.journal.totals
        return Status(self.activity, self.prompts.open(), self.queue, jobs, totals, self.unsaved)

    def publish(self) -> None:
        status = self._status()
        self.feed.set_status(status)
        if self.activity:
            self.info.state = "waiting" if status.prompts else "running"
        else:
            self.info.state = "elsewhere" if self.journal.open_turn and not self.unsaved else "idle"
        if self.info != self._published:
            self._published = replace(self.info)
            self.services.emit(self._published)

    def refresh(self) -> None:
        """Reads what is stored, which another process may have changed, and publishes it."""
        self.info = self.services.store.sessions.get(self.info.id)
        self.journal.catch_up()
        self.queue = self._stored_queue()
        self.publish()

    def commit(self, entries: Sequence[Entry], queue: list[Message] | None = None) -> None:
        """A message leaves the queue in the same transaction that journals it."""

        def store_queue() -> None:
            self.journal.table.set_slot("queue", queue)

        self.journal.commit(entries, None if queue is None else store_queue)
        self.queue = self.queue if queue is None else queue

    def set_queue(self, queue: list[Message]) -> None:
        self.journal.table.set_slot("queue", queue)
        self.queue = queue
        self.publish()

    def measure_context(self, tokens: int, window: int) -> None:
        """Stored with the next commit."""
        totals = self.journal.totals
        self.journal.totals = replace(totals, context_tokens=tokens, context_window=window)

    def snapshot(self) -> Snapshot:
        feed, journal = self.feed, self.journal
        return Snapshot(
            version=PROTOCOL_VERSION,
            epoch=feed.epoch,
            sequence=feed.sequence,
            session=replace(self.info),
            page=journal.page(journal.head + 1, "before"),
            draft=feed.draft and Draft(feed.draft.id, list(feed.draft.blocks)),
            tools=list(feed.tools.values()),
            status=feed.status,
            plan=journal.plan(),
            undone=sorted(journal.undone()),
        )
