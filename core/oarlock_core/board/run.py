"""One run of a task: from its order, or a message of the user's, until its checks are settled."""

import contextlib
import functools
import itertools
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import trio
from msgspec import UNSET

from ..protocol.commands import ConfigureSession, CreateSession
from ..protocol.entries import Note, Origin, Outcome, RefusedCall, TurnEnded
from ..protocol.errors import OarlockError, Problem
from ..protocol.feed import Message, SessionInfo, Wait
from ..protocol.inbox import Ending
from ..protocol.stamps import new_id, now_ms
from ..protocol.tasks import MAX_FIXES, AgentEnding, Order, Task, TaskState
from ..sessions import (
    Launch,
    Services,
    Session,
    Sessions,
    SessionState,
    await_room,
    is_for_lack_of_room,
    problem_of,
)
from ..system import first_of, use_environ
from . import merging, messages
from .checks import Checks
from .folders import Folders
from .standing import end_run, failure_of, set_state, settle
from .task_store import TaskStore

# An external agent, or a command that is still running, changes files without a word.
LOOK_EVERY_S = 3
LOOK_AT_MOST_EVERY_S = 0.3
OUTCOMES: dict[TaskState, Outcome] = {"failed": "failed", "interrupted": "interrupted"}
T = TypeVar("T")
Conclusion = tuple[TaskState, Problem | None]


@dataclass
class Working:
    """A session that is in a turn, as the card last showed it. One that `idles` needs no slot."""

    session: Session
    turn: int | None = None
    asks: bool = False
    idles: bool = False
    wait: Wait | None = None
    cost: float | None = None
    last_change: int = 0

    @property
    def is_still(self) -> bool:
        return not self.turn or self.idles or self.wait is not None


async def open_session(
    task_store: TaskStore, sessions: Sessions, task: Task, wanted: CreateSession, with_brief: bool
) -> SessionInfo:
    assert task.place
    wanted.project, wanted.task_id = task.place.folder, task.card.id
    info = sessions.create(wanted)
    task_store.link_session(task.card.id, info.id)
    session = sessions.get(info.id)
    if not session.state.journal.head:
        async with session.exclusive() as state:
            state.commit([Note("event", messages.setting(task, with_brief))])
    return info


class TaskRun:
    """It counts against the board's limit while it `has_slot`, and calls `on_slot_freed` when it
    gives that up to wait for the user. `disk_wait` is its own, between turns."""

    def __init__(
        self,
        task_id: str,
        launch: Launch,
        services: Services,
        sessions: Sessions,
        task_store: TaskStore,
        folders: Folders,
        on_slot_freed: Callable[[], None],
    ) -> None:
        self._id, self.launch, self._services, self._sessions = task_id, launch, services, sessions
        self._task_store, self._folders, self._on_slot_freed = task_store, folders, on_slot_freed
        self._checks = Checks(services, task_store, folders)
        self._scope = trio.CancelScope()
        self._stopped_as: TaskState = "stopped"
        self._checking = trio.CancelScope()
        self._dirty = trio.Event()
        self._working: dict[str, Working] = {}
        self._session_id: str | None = None
        self._awaits_own_turn = False
        self.started_at = now_ms()
        self.has_slot = True
        self.disk_wait: Wait | None = None
        self.ended = trio.Event()

    def _task(self) -> Task:
        return self._task_store.tasks.get(self._id)

    def recover(self, task: Task) -> None:
        """Goes on from where the last core left the task."""
        work = task.card.work
        assert work
        self.has_slot = work.state != "waiting" and not (work.wait and work.wait.reason == "slot")
        self._session_id = None if task.order else work.session_id
        running = {session.state.info.id: session for session in self._sessions.running()}
        for session_id in running.keys() & self._task_store.tasks.session_ids(self._id):
            self.follow(running[session_id], afresh=False)

    def follows(self, session_id: str) -> bool:
        return session_id in self._working

    def follow(self, session: Session, afresh: bool = True) -> None:
        """A session whose turn has begun, until it is idle again."""
        state = session.state
        is_new = state.info.id not in self._working
        self._working.setdefault(state.info.id, Working(session))
        self._session_id = state.info.id
        self._checking.cancel()
        state.watchers.add(self._see)
        if afresh and is_new and not self._awaits_own_turn:
            self._begin_afresh()
        self._see(state)

    def _begin_afresh(self) -> None:
        with contextlib.suppress(OarlockError), self._task_store.edit(self._id) as task:
            set_state(task, "running").fixes = 0
            task.merge_commit, task.refused = None, []
            self._task_store.advance(task.card, "in_progress")

    def _see(self, state: SessionState) -> None:
        """Keeps the card true to a session."""
        if self._services.shutdown.stopping:
            return
        seen, turn = self._working[state.info.id], state.activity.turn if state.activity else None
        refused = []
        if seen.turn and seen.turn != turn and (ending := seen.session.last_ending()):
            refused = ending.refused
        asks = state.info.state == "waiting" or bool(state.old_questions)
        idles = asks or (state.wait is not None and state.wait.reason == "key")
        now = Working(seen.session, turn, asks, idles, state.wait, self.launch.cost)
        now.last_change = state.journal.last_change
        if now == seen:
            return
        self._working[state.info.id] = now
        if now.last_change != seen.last_change or (seen.is_still and not now.is_still):
            self._dirty.set()
        if not turn:
            del self._working[state.info.id]
            state.watchers.discard(self._see)
            self._session_id = state.info.id
        self._show_working(refused)
        if idles and not seen.idles and self.has_slot:
            self.has_slot = False
            self._on_slot_freed()

    def _show_working(self, refused: list[RefusedCall]) -> None:
        working = self._working.values()
        with contextlib.suppress(OarlockError), self._task_store.edit(self._id) as task:
            work = set_state(task, "waiting" if any(each.asks for each in working) else "running")
            task.agent = AgentEnding("interrupted")  # Until the turn's end is known.
            work.wait = next((each.wait for each in working if each.wait), None)
            work.cost, work.cost_is_partial = self._task_store.tasks.cost(self._id)
            work.session_id = self._session_id
            task.refused += refused

    async def stop(self, state: TaskState = "stopped") -> None:
        self._stopped_as = state
        self._scope.cancel()
        await self.ended.wait()

    async def perform(self, order: Order | None) -> None:
        """Cancelled from outside, it leaves the card as it is, for the next core to go on from."""
        state, problem = await self._attempt(order)
        while self._working:  # It was stopped, or a turn began just as it was ending.
            if self._scope.cancel_called:
                await self._halt_agents()
            else:
                state, problem = await self._attempt(None)
        conclude = functools.partial(self._conclude, order, state, problem)
        self._services.backlog.write(f"run {self._id}", conclude)

    def _conclude(self, order: Order | None, state: TaskState, problem: Problem | None) -> None:
        with self._task_store.change():
            with self._task_store.edit(self._id) as task:
                only_checked = order and order.kind == "check" and not self._session_id
                # `oarlock run` leaves as its turn ends, which cuts short only the checks.
                if state == "interrupted" and order is None and self._has_completed_turn():
                    task.agent, task.tree, state = AgentEnding("ready"), None, "ready"
                    self._services.nursery.start_soon(self._folders.checkpoint, self._id)
                if state == "ready" or only_checked:
                    settle(task, problem)
                else:
                    end_run(task, state, problem)
                task.order = None
                if work := task.card.work:
                    work.cost, work.cost_is_partial = self._task_store.tasks.cost(self._id)
                    if work.state == "ready" and task.card.column != "done":
                        self._task_store.advance(task.card, "review")
            if task.place and task.place.branch:
                self._services.machine.release(Path(task.place.folder))
            # A goal reports for all its cards.
            if work and "stopped" not in (state, work.state) and not self.launch.terms.shared:
                self._report_ending(task)

    def _has_completed_turn(self) -> bool:
        ending = self._sessions.get(self._session_id).last_ending() if self._session_id else None
        return ending is not None and ending.outcome == "completed" and ending.mode != "plan"

    def _report_ending(self, task: Task) -> None:
        work = task.card.work
        assert work
        outcome = OUTCOMES.get(work.state, "completed")
        # As on its card, unless that adds up a schedule's separate runs.
        counted = self.launch if task.card.every else work
        cost, partial = counted.cost, counted.cost_is_partial
        ending = Ending(outcome, task.problem, task.refused, cost, work.verified, partial)
        use_environ(self.launch.variables)
        self._task_store.add_ending(task, ending, self.launch.terms.detached)

    async def _attempt(self, order: Order | None) -> Conclusion:
        stopped, self._scope = self._scope.cancel_called, trio.CancelScope()
        if stopped:
            self._scope.cancel()
        use_environ(self.launch.variables)
        try:
            with self._scope:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._watch_files)
                    conclusion = await self._work_past_full_disks(order)
                    nursery.cancel_scope.cancel()
                return conclusion
        except Exception as error:
            return "failed", problem_of(error)
        return self._stopped_as, None

    async def _halt_agents(self) -> None:
        for session_id, working in list(self._working.items()):
            session = working.session
            with contextlib.suppress(OarlockError):
                await session.stop_if_abandoned()
                await session.stop_keeping_queue()
            session.state.watchers.discard(self._see)
            self._working.pop(session_id, None)
        await self._folders.checkpoint(self._id)

    async def _timed(self, job: Callable[..., Awaitable[T]], *arguments: object) -> T:
        """Set-up and checks count against the time cap, as turns do."""
        launch = self.launch

        async def work() -> T:
            use_environ(launch.variables)
            return await job(*arguments)

        launch.set_working(self, True)
        try:
            return await first_of(work, launch.enforce_time_cap)
        finally:
            launch.set_working(self, False)

    async def _await_environment(self, model: str) -> None:
        """After a restart, the next message may need a key that no client has brought yet."""
        launches = self._services.launches
        while wait := launches.wait_of(self.launch, model):
            with self._task_store.edit(self._id) as task:
                set_state(task, "running").wait = wait
            await launches.changed.wait()

    async def _watch_files(self) -> None:
        while True:
            is_still = all(each.is_still for each in self._working.values())
            with trio.move_on_after(math.inf if is_still else LOOK_EVERY_S):
                await self._dirty.wait()
            self._dirty = trio.Event()
            if self._working:
                await self._folders.refresh(self._id)
            await trio.sleep(LOOK_AT_MOST_EVERY_S)

    async def _work_past_full_disks(self, order: Order | None) -> Conclusion:
        folder, waits = self._services.store.folder.path, itertools.count()
        while True:
            try:
                return await self._work(order)
            except Exception as error:
                if not (self.launch.terms.detached and await is_for_lack_of_room(error, folder)):
                    raise
            self._show_disk_wait(Wait("disk", now_ms()))
            await await_room(folder, next(waits))
            self._show_disk_wait(None)
            order = order and self._task().order

    def _show_disk_wait(self, wait: Wait | None) -> None:
        """The Inbox has it even if the card cannot be stored."""
        self.disk_wait = wait
        self._services.inbox.mark_changed()
        with contextlib.suppress(OarlockError), self._task_store.edit(self._id) as task:
            if work := task.card.work:
                work.wait = wait

    async def _work(self, order: Order | None) -> Conclusion:
        await self._services.launches.changed.until(lambda: self.launch.has_environment)
        if order:
            await self._timed(self._folders.prepare, self._id, order.mode == "unrestricted")
            await self._deliver(order)
        while True:
            session = await self._wait_for_agents()
            ending = session.last_ending() if session else None
            await self._folders.checkpoint(self._id)
            if self._working or (session and ending != session.last_ending()):
                continue
            if ending and (ending.outcome != "completed" or ending.mode == "plan"):
                return _conclusion_after(ending)
            if ending:
                with self._task_store.edit(self._id) as task:
                    task.agent = AgentEnding("ready")
            mode = session.state.info.mode if session else order and order.mode
            with trio.CancelScope() as self._checking:
                asked_for = session is None and order is not None and order.kind == "check"
                how = mode == "unrestricted", "checking", asked_for
                if await self._timed(self._checks.run, self._id, *how):
                    return "ready", None
                await self._send_back(session, may_fix=not asked_for)

    async def _wait_for_agents(self) -> Session | None:
        """Returns the session that worked last, if any has in this run."""
        while self._working:
            await next(iter(self._working.values())).session.state.changed.wait()
        return self._sessions.get(self._session_id) if self._session_id else None

    def _latest_session(self, task: Task) -> Session | None:
        assert task.place
        found = (
            s for s in self._task_store.sessions_of(self._id) if s.project == task.place.folder
        )
        return next((self._sessions.get(info.id) for info in found), None)

    async def _deliver(self, order: Order) -> None:
        """Safe to repeat after a crash: the session and the message go by the order's id."""
        task = self._task()
        session = self._latest_session(task)
        origin: Origin | None = None
        if order.kind == "scheduled":
            text, session = messages.brief(task), None
        elif order.kind == "work" and session:
            text, origin = messages.go_on(task), "continue"
        elif order.kind == "work":
            text = messages.brief(task)
        elif order.kind == "feedback":
            text, origin = order.text, "review"
        elif order.kind == "comments" and task.comments:
            text = messages.review(task.comments)
        elif order.kind == "resolve" and task.in_checkout and task.merge_failure:
            text, origin = messages.failures(task.merge_failure.results, 1), "checks_failed"
        elif order.kind == "resolve" and (paths := await self._bring_in_base(task)):
            assert task.place
            text, origin = messages.conflicts(task.place.base, paths), "merge_conflict"
        else:
            return
        if session is None:
            wanted = CreateSession(order.request_id, "", order.model, order.effort, order.mode)
            with_brief = order.kind not in ("work", "scheduled")
            info = await open_session(self._task_store, self._sessions, task, wanted, with_brief)
            session = self._sessions.get(info.id)
        elif order.kind in ("work", "resolve"):
            choices = order.model, order.effort, order.mode
            self._sessions.configure(ConfigureSession(session.state.info.id, UNSET, *choices))
        await self._send(session, Message(order.request_id, text, when_busy="queue", origin=origin))
        with self._task_store.edit(self._id) as edited:
            edited.order = None
            if edited.card.work:
                edited.card.work.session_id = session.state.info.id
            if order.kind == "comments":
                edited.comments = [each for each in edited.comments if each not in task.comments]

    async def _bring_in_base(self, task: Task) -> list[str]:
        working_copy, message = self._folders.working_copy(task), messages.brief(task)
        paths = await self._folders.exclusively(
            task, lambda: merging.bring_in_base(working_copy, message)
        )
        with self._task_store.edit(self._id) as edited:
            edited.merge_failure = None
        return paths

    async def _send(self, session: Session, message: Message) -> None:
        await self._await_environment(session.state.info.model)
        self._awaits_own_turn = True
        try:
            with trio.CancelScope(shield=True):
                await session.start(message, self.launch)
        finally:
            self._awaits_own_turn = False
        self._session_id = session.state.info.id

    async def _send_back(self, session: Session | None, may_fix: bool) -> None:
        with self._task_store.edit(self._id) as task:
            session, work = session or self._latest_session(task), task.card.work
            problem = failure_of(task.results) or Problem("internal")
            may_fix = may_fix and problem.code == "checks_failed"
            if not (may_fix and session and work and work.fixes < MAX_FIXES):
                raise OarlockError(problem.code, **problem.params)
            work.fixes += 1
        text = messages.failures(task.results, work.fixes)
        await self._send(session, Message(new_id(), text, origin="checks_failed"))


def _conclusion_after(ending: TurnEnded) -> Conclusion:
    if ending.outcome == "failed":
        return "failed", ending.problem or Problem("internal")
    if ending.outcome == "completed":
        return "planned", None
    return "stopped" if ending.outcome == "cancelled" else "interrupted", ending.problem
