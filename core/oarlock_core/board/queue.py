"""Decides which tasks run. The queue is the stored tasks in the state `queued`, in order."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import trio

from ..protocol.errors import OarlockError
from ..protocol.feed import Wait
from ..protocol.stamps import new_id, now_ms
from ..protocol.tasks import ACTIVE, Order, OrderKind, Task, TaskState
from ..sessions import Launch, Services, Session, Sessions
from ..system import Signal
from .dependencies import waits_of
from .folders import Folders
from .run import TaskRun
from .standing import end_run, is_busy, set_state, settle, state_of
from .task_store import TaskStore, ending_id


@dataclass
class Queued:
    order: Order
    launch: Launch
    wait: Wait | None = None
    may_wait_for_others: bool = True


class Queue:
    """A run that gave up its slot to wait for an answer goes before any queued task."""

    def __init__(
        self, services: Services, sessions: Sessions, task_store: TaskStore, folders: Folders
    ) -> None:
        self._services, self._sessions = services, sessions
        self._task_store, self._folders = task_store, folders
        self._queued: dict[str, Queued] = {}
        self._claimed: set[str] = set()
        self._preparing: dict[str, trio.CancelScope] = {}
        self._returning: list[TaskRun] = []
        self._admitted = Signal()
        self.runs: dict[str, TaskRun] = {}

    @property
    def launches(self) -> list[Launch]:
        """Of all that is queued or running."""
        queued = [each.launch for each in self._queued.values()]
        return [*queued, *(run.launch for run in self.runs.values())]

    def _refuse_if_busy(self, task_id: str) -> None:
        if task_id in self._claimed or is_busy(self._task_store.tasks.get(task_id)):
            raise OarlockError("task_busy", id=task_id)

    @contextlib.contextmanager
    def exclusive(self, task_id: str) -> Iterator[None]:
        """Keeps a task that is neither queued nor running that way."""
        self._refuse_if_busy(task_id)
        self._claimed.add(task_id)
        try:
            yield
        finally:
            self._claimed.remove(task_id)

    def order_like_last(self, task_id: str, kind: OrderKind) -> Order:
        """With the choices of its latest session, or else those of the settings."""
        last = next(iter(self._task_store.sessions_of(task_id)), None)
        like = last or self._services.store.preferences.settings()
        return Order(new_id(), kind, like.model, like.effort, like.mode)

    def recover(self, with_attached: bool) -> None:
        """Takes up the tasks that the last core left. Their sessions have been taken up already."""
        for task_id in self._task_store.tasks.in_states(["queued", *ACTIVE]):
            task = self._task_store.tasks.get(task_id)
            launch = self._services.launches.load(task.launch_id)
            if not (launch and (launch.terms.detached or with_attached)):
                self._drop(task_id, "interrupted")
            elif state_of(task) in ACTIVE:
                self._start(task_id, task.order, launch).recover(task)
            elif task.order:
                self._queued[task_id] = Queued(task.order, launch)
        self.start_next()

    def _drop(self, task_id: str, state: TaskState) -> None:
        """For a task that has no run."""
        with self._task_store.edit(task_id) as task:
            if state_of(task) in ACTIVE:
                task.tree = None
            if task.order and task.order.kind == "check":
                settle(task)
            else:
                end_run(task, state, None)
            task.order = None
        self._queued.pop(task_id, None)
        self._services.backlog.drop(f"run {task_id}")

    def add(self, orders: Sequence[tuple[str, Order, Launch]]) -> None:
        """All or none."""

        def enqueue() -> None:
            self._queued |= {task_id: Queued(order, launch) for task_id, order, launch in orders}
            self.start_next()

        with self._task_store.change():
            for task_id, order, launch in orders:
                self._refuse_if_busy(task_id)
                with self._task_store.edit(task_id) as task:
                    if task.card.column == "done":
                        raise OarlockError("task_done", id=task_id)
                    set_state(task, "queued").fixes = 0
                    task.order, task.refused = order, []
                    if order.kind in ("work", "scheduled"):
                        task.allow = []
                    _bind(task, launch)
                    if order.kind == "check":
                        task.passed, task.results = None, []
                    else:
                        self._task_store.advance(task.card, "in_progress")
            self._services.launches.save(*(launch for _, _, launch in orders))
            self._services.inbox.dismiss([ending_id(task_id) for task_id, _, _ in orders])
            self._task_store.once_committed(enqueue)

    def _has_room(self) -> bool:
        used = len(self._preparing) + sum(run.has_slot for run in self.runs.values())
        return used < self._task_store.limit

    def start_next(self) -> None:
        """Its trouble must not reach whoever made the change."""
        while self._returning and self._has_room():
            self._returning.pop(0).has_slot = True
            self._admitted.notify()
        if self._services.shutdown.stopping:
            return
        self._services.backlog.write("queue", self._start_queued)

    def _start_queued(self) -> None:
        waiting = self._show_waits_for_others()
        for task_id, queued in list(self._queued.items()):
            if not self._has_room():
                return
            is_free = task_id not in waiting and task_id not in self._claimed
            if is_free and not self._must_wait(task_id, queued):
                with self._task_store.edit(task_id) as task:
                    set_state(task, "preparing")
                del self._queued[task_id]
                self._start(task_id, queued.order, queued.launch)

    def note_edit(self, task_id: str) -> None:
        if queued := self._queued.get(task_id):
            queued.may_wait_for_others = True
            self.start_next()

    def _show_waits_for_others(self) -> set[str]:
        """Returns the queued tasks that wait for others."""
        tasks, waiting = self._task_store.tasks, set()
        ids = [key for key, queued in self._queued.items() if queued.may_wait_for_others]
        found = {task.card.id: task for task in map(tasks.get, ids)}
        for task_id, (waits_for, held_by) in waits_of(tasks, found).items():
            task = found[task_id]
            self._queued[task_id].may_wait_for_others = bool(task.card.after)
            if waits_for:
                waiting.add(task_id)
            if (work := task.card.work) and (work.waits_for, work.held_by) != (waits_for, held_by):
                with self._task_store.edit(task_id) as edited:
                    if work := edited.card.work:
                        work.waits_for, work.held_by = waits_for, held_by
        return waiting

    def _must_wait(self, task_id: str, queued: Queued) -> bool:
        wait = self._services.launches.wait_of(queued.launch, queued.order.model)
        if wait and not queued.wait:
            with self._task_store.edit(task_id) as task:
                set_state(task, "queued").wait = queued.wait = wait
        return wait is not None

    def _start(self, task_id: str, order: Order | None, launch: Launch) -> TaskRun:
        self._services.backlog.drop(f"run {task_id}")
        helpers = self._services, self._sessions, self._task_store, self._folders
        run = self.runs[task_id] = TaskRun(task_id, launch, *helpers, self.start_next)
        self._services.nursery.start_soon(self._drive, task_id, run, order)
        return run

    async def _drive(self, task_id: str, run: TaskRun, order: Order | None) -> None:
        try:
            await run.perform(order)
        finally:
            del self.runs[task_id]
            run.ended.set()
            self._services.inbox.changed.notify()
        self.start_next()

    def join(self, task_id: str, session: Session, launch: Launch) -> None:
        """A turn has begun. One that the user began by hand is a run too, and skips the queue."""
        run = self.runs.get(task_id)
        if not run or run.launch is not launch:
            with self._task_store.edit(task_id) as task:
                if not (run or task.place):
                    return
                _bind(task, launch)
                self._services.launches.save(launch)
            self._services.inbox.dismiss([ending_id(task_id)])
            queued = self._queued.pop(task_id, None)
            run = run or self._start(task_id, queued.order if queued else None, launch)
            run.launch = launch
        run.follow(session)

    async def admit(self, session_id: str, show_wait: Callable[[Wait], None]) -> None:
        run = next((run for run in self.runs.values() if run.follows(session_id)), None)
        if run is None or run.has_slot:
            return
        try:
            while not run.has_slot:
                if run not in self._returning:  # One of its sub-agents may be there already.
                    self._returning.append(run)
                    self.start_next()
                if not run.has_slot:
                    show_wait(Wait("slot", now_ms()))
                    await self._admitted.until(lambda: run not in self._returning)
        finally:
            if run in self._returning:
                self._returning.remove(run)
                self._admitted.notify()

    async def prepare_now(self, task_id: str, unsandboxed: bool) -> None:
        """For a message of the user's, which waits for no queue. A queued task keeps its place."""
        queued = self._queued.get(task_id)
        if not queued or task_id in self._claimed:
            self._refuse_if_busy(task_id)
        with self._task_store.edit(task_id) as task:
            set_state(task, "preparing")
            task.launch_id = task.launch_id if queued else None
        self._claimed.add(task_id)
        try:
            with trio.CancelScope() as self._preparing[task_id]:
                await self._folders.prepare(task_id, unsandboxed)
                return
            raise OarlockError("task_stopped")
        finally:
            del self._preparing[task_id]
            self._claimed.remove(task_id)
            with self._task_store.edit(task_id) as task:
                if task_id in self._queued:
                    set_state(task, "queued")
                elif task_id not in self.runs:
                    settle(task)
            self.start_next()

    async def stop(self, task_id: str) -> None:
        if scope := self._preparing.get(task_id):
            scope.cancel()
        if run := self.runs.get(task_id):
            await run.stop()
        elif task_id in self._queued or (
            not scope and is_busy(self._task_store.tasks.get(task_id))
        ):
            self._drop(task_id, "stopped")

    async def stop_where(self, wanted: Callable[[Launch], bool], state: TaskState) -> int:
        """Returns how many. The queued go first, or each would start in a stopped one's place."""
        queued = [task_id for task_id, each in self._queued.items() if wanted(each.launch)]
        runs = [run for run in self.runs.values() if wanted(run.launch)]
        with self._task_store.change():
            for task_id in queued:
                self._drop(task_id, state)
        async with trio.open_nursery() as nursery:
            for run in runs:
                nursery.start_soon(run.stop, state)
        return len(queued) + len(runs)


def _bind(task: Task, launch: Launch) -> None:
    """The task's own terms fill in what the launch leaves open, unless others share that."""
    task.launch_id = launch.id
    task.allow = list(dict.fromkeys([*task.allow, *launch.terms.allow]))
    if launch.terms.shared:
        return
    if not launch.terms.keeps_caps:
        task.given_caps = launch.terms.caps
    launch.terms.caps = launch.terms.caps.filled_from(task.caps).filled_from(task.given_caps)
    launch.terms.refuse_when_away = task.refuse_when_away
    if task.registries and "Registries" not in launch.terms.allow:
        launch.terms.allow = [*launch.terms.allow, "Registries"]
