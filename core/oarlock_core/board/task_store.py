"""The one place that changes the stored board, and tells clients once that is committed."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence

from msgspec import json
from msgspec.structs import replace

from ..protocol.board import BoardChanged, Overview
from ..protocol.errors import OarlockError
from ..protocol.feed import SessionInfo
from ..protocol.inbox import Ending, InboxItem, InboxState
from ..protocol.stamps import now_ms
from ..protocol.tasks import BUSY, Card, Column, Repository, Task
from ..sessions import Services
from ..store import ProjectTable, TaskTable
from ..system import Signal
from .standing import derive_card, has_result, is_busy

DEFAULT_LIMIT = 4
MAX_LIMIT = 32
SMALLEST_GAP = 1e-6


def ending_id(task_id: str) -> str:
    """Its id in the Inbox, which lists sessions too."""
    return f"task-{task_id}"


def _inbox_facts(task: Task) -> object:
    if not (work := task.card.work):
        return None
    if work.state in BUSY:
        return work.state, work.wait, task.card.title
    merges = work.conflicted, work.fails_when_merged
    return work.state, work.verified, merges, work.files == 0, work.folder_missing, task.card.title


def _facts_for_others(task: Task) -> object:
    return is_busy(task), has_result(task), task.merge_commit, task.card.after


class TaskStore:
    """It has `progressed` when a task begins or ends, or has a result or no longer does."""

    def __init__(self, services: Services) -> None:
        self._store, self._emit = services.store, services.emit
        self._inbox = services.inbox
        self._delta: BoardChanged | None = None
        self._inbox_changed = self._progressed = False
        self._once_committed: list[Callable[[], None]] = []
        self._missing: set[str] = set()
        self.progressed = Signal()
        self.tasks = TaskTable(self._store.database)
        self.projects = ProjectTable(self._store.database)

    @contextlib.contextmanager
    def change(self) -> Iterator[BoardChanged]:
        """One transaction and one delta, however deeply it is nested. Never await inside it."""
        if self._delta:
            yield self._delta
            return
        delta = self._delta = BoardChanged([], [], None)
        try:
            with self._store.database.transaction():
                yield delta
        finally:
            self._delta = None
            actions, self._once_committed = self._once_committed, []
        if delta.cards or delta.deleted or delta.overview:
            delta.cards = list({card.id: card for card in delta.cards}.values())
            self._emit(delta)
        if self._inbox_changed or delta.deleted:
            self._inbox_changed = False
            self._inbox.mark_changed()
        if self._progressed or delta.deleted or delta.overview:
            self._progressed = False
            self.progressed.notify()
        for action in actions:
            action()

    def once_committed(self, action: Callable[[], None]) -> None:
        """Within a change, which may be part of a larger one that the disk then refuses."""
        self._once_committed.append(action)

    @contextlib.contextmanager
    def change_overview(self) -> Iterator[None]:
        with self.change() as delta:
            yield
            delta.overview = self.overview()

    @contextlib.contextmanager
    def edit(self, task_id: str) -> Iterator[Task]:
        """Reads the task afresh, and stores it if it has changed."""
        with self.change():
            task = self.tasks.get(task_id)
            before, was_done = json.encode(task), task.card.column == "done"
            listed, for_others = _inbox_facts(task), _facts_for_others(task)
            yield task
            derive_card(task)
            self._inbox_changed |= listed != _inbox_facts(task)
            self._progressed |= for_others != _facts_for_others(task)
            if json.encode(task) != before:
                self.put(task)
            if was_done != (task.card.column == "done"):
                self._update_collisions(task_id)

    def put(self, task: Task) -> None:
        with self.change() as delta:
            task.card.revision += 1
            self.tasks.put(task)
            delta.cards.append(task.card)

    def delete(self, task_id: str) -> None:
        with self.change() as delta:
            self.set_files(task_id, [])
            self.tasks.delete(task_id)
            delta.deleted.append(task_id)

    def overview(self) -> Overview:
        return Overview(self.projects.all(), self.limit)

    def notice_moves(self) -> None:
        """Tells clients of a repository that has gone from its place, or come back."""
        repositories = (each for project in self.projects.all() for each in project.repositories)
        if (missing := {each.id for each in repositories if not each.exists}) != self._missing:
            with self.change_overview():
                self._missing = missing

    @property
    def limit(self) -> int:
        return self._store.preferences.get("task_limit", int) or DEFAULT_LIMIT

    def set_limit(self, limit: int) -> None:
        if not 1 <= limit <= MAX_LIMIT:
            raise OarlockError("bad_params", detail=f"from 1 to {MAX_LIMIT} tasks can run at once")
        with self.change_overview():
            self._store.preferences.put("task_limit", limit)

    def repository_of(self, task: Task) -> Repository:
        """Raises if it is no longer where it was."""
        repository = self.projects.repository(task.repository_id)
        if not repository.exists:
            self.notice_moves()
            path = repository.checkout or repository.common_dir
            raise OarlockError("repository_missing", path=path)
        return repository

    def project_of(self, task: Task) -> str:
        """The folder that the user knows, where a worktree is one that they never chose."""
        repository = self.projects.repository(task.repository_id)
        return repository.checkout or repository.common_dir

    def inbox_item(self, task: Task, state: InboxState, at: int, detached: bool) -> InboxItem:
        card, project, work = task.card, self.project_of(task), task.card.work
        about = card.title, project, at, detached, work.session_id if work else None, card.id
        return InboxItem(ending_id(card.id), state, *about, wait=work.wait if work else None)

    def add_ending(self, task: Task, ending: Ending, detached: bool) -> None:
        item = self.inbox_item(task, "ended", now_ms(), detached)
        self._inbox.add_ending(replace(item, ending=ending))

    def dismiss_ending(self, task_id: str) -> None:
        self._inbox.dismiss([ending_id(task_id)])

    def sessions_of(self, task_id: str) -> list[SessionInfo]:
        """Those that have had a message, latest first."""
        sessions = map(self._store.sessions.get, self.tasks.session_ids(task_id))
        return [session for session in sessions if session.title]

    def own_sessions(self, task: Task) -> list[str]:
        """Those that go when the task does. The workbench lists the ones in the checkout."""
        return [] if task.in_checkout else self.tasks.session_ids(task.card.id)

    def link_session(self, task_id: str, session_id: str) -> None:
        with self.change():
            self.tasks.link_session(task_id, session_id)
            self.put(self.tasks.get(task_id))

    def set_files(self, task_id: str, paths: Sequence[str]) -> None:
        with self.change():
            if self.tasks.set_files(task_id, paths):
                self._update_collisions(task_id)

    def _update_collisions(self, task_id: str) -> None:
        work = self.tasks.get(task_id).card.work
        now = [collision.task_id for collision in self.tasks.collisions(task_id)]
        for each in {task_id, *now, *(work.collisions if work else ())}:
            task = self.tasks.get(each)
            if task.card.work:
                task.card.work.collisions = [c.task_id for c in self.tasks.collisions(each)]
                self.put(task)  # Even with the same ids: the shared paths may differ.

    def place_card(self, card: Card, column: Column, before: str | None = None) -> None:
        """For a card that is being edited. `before` counts only while it is in that column."""
        below = self.tasks.get(before).card if before and before != card.id else None
        if below and (below.project_id, below.column) != (card.project_id, column):
            below = None
        above = self.tasks.rank_above(card, column, below.rank if below else math.inf)
        if below is None:
            card.rank = (above or 0) + 1
        elif above is None:
            card.rank = below.rank - 1
        elif below.rank - above > SMALLEST_GAP:
            card.rank = (above + below.rank) / 2
        else:
            self._spread(card, column)
            self.place_card(card, column, before)
        card.column = column

    def _spread(self, moving: Card, column: Column) -> None:
        for rank, task_id in enumerate(self.tasks.in_column(moving.project_id, column)):
            if task_id != moving.id:
                with self.edit(task_id) as task:
                    task.card.rank = rank

    def advance(self, card: Card, column: Column) -> None:
        """A card that is there already keeps its place. Done lists the latest first."""
        if card.column != column:
            done = self.tasks.in_column(card.project_id, column) if column == "done" else []
            self.place_card(card, column, next(iter(done), None))
