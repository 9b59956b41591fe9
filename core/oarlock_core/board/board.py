"""The board's commands."""

import contextlib
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from ..git import in_thread
from ..protocol import board
from ..protocol.commands import CreateSession
from ..protocol.errors import OarlockError
from ..protocol.feed import Message, SessionInfo, Wait
from ..protocol.inbox import InboxItem, InboxState
from ..protocol.stamps import new_id
from ..protocol.tasks import ACTIVE, BUSY, Card, MergeOrder, Order, Suggestions, TaskFolder
from ..sessions import Client, Launch, Services, Sessions
from ..store import RoomTables
from . import merging, messages
from .checks import Checks
from .commits import repository_git
from .delegation import Delegation
from .fields import create_task, edit_task, repository_in
from .finishing import Finishing
from .folders import Folders
from .merge_queue import MergeQueue
from .projects import Projects, find
from .queue import Queue
from .run import open_session
from .schedules import Schedules
from .standing import fails_when_merged, state_of
from .suggestions import suggest
from .task_store import TaskStore

MAX_SHARED_PATHS = 100
SESSION_TITLE_CHARS = 80


class Board:
    """Answers the board's commands, and hears from sessions of the turns that concern it."""

    def __init__(self, services: Services, sessions: Sessions) -> None:
        self._services, self._sessions = services, sessions
        self._task_store = task_store = TaskStore(services)
        self._folders = folders = Folders(services, task_store)
        self._queue = Queue(services, sessions, task_store, folders)
        self._projects = Projects(task_store, sessions)
        self._finishing = finishing = Finishing(sessions, task_store, folders, self._queue)
        checks = Checks(services, task_store, folders)
        self._merges = MergeQueue(services, task_store, folders, checks, self._queue, finishing)
        self._schedules = Schedules(services, task_store, folders, self._queue, finishing)
        self.delegation = Delegation(
            services, task_store, folders, self._queue, self._merges, finishing
        )

    def recover(self, with_attached: bool) -> None:
        self._services.nursery.start_soon(self._follow_progress)
        self._services.nursery.start_soon(self._schedules.run)
        self._schedules.recover()
        self._merges.recover(with_attached)
        self._queue.recover(with_attached)

    async def _follow_progress(self) -> None:
        """One task's end may be what another, or its own next run, was waiting for."""
        while True:
            self._queue.start_next()
            with contextlib.suppress(OarlockError):
                self._schedules.review()
            await self._task_store.progressed.wait()

    @property
    def has_schedules(self) -> bool:
        return self._schedules.exist

    def task_of(self, session_id: str) -> str | None:
        return self._task_store.tasks.of_session(session_id)

    def project_of(self, task_id: str) -> str:
        return self._task_store.project_of(self._task_store.tasks.get(task_id))

    def launch_turn(self, session_id: str, launch: Launch) -> None:
        if task_id := self.task_of(session_id):
            self._merges.cancel(task_id)
            self._queue.join(task_id, self._sessions.get(session_id), launch)

    async def admit(self, session_id: str, show_wait: Callable[[Wait], None]) -> None:
        await self._queue.admit(session_id, show_wait)

    def start_next(self) -> None:
        self._queue.start_next()

    @property
    def launches(self) -> list[Launch]:
        """Of the tasks that are queued, running or merging."""
        return [*self._queue.launches, *self._merges.launches]

    def launches_at_work(self) -> list[Launch]:
        runs = self._queue.runs.values()
        return [*(run.launch for run in runs if run.has_slot), *self._merges.launches]

    async def stop_work_of(self, client_id: str) -> None:
        def is_attached(launch: Launch) -> bool:
            return launch.terms.client_id == client_id and not launch.terms.detached

        await self._queue.stop_where(is_attached, "interrupted")
        await self._merges.stop_where(is_attached)

    async def stop_all(self) -> int:
        self._schedules.skip_due()
        runs = await self._queue.stop_where(lambda launch: True, "stopped")
        self._schedules.skip_due()
        return runs + await self._merges.stop_where(lambda launch: True)

    def inbox_items(self) -> list[InboxItem]:
        """Of the tasks that are queued or running, without their questions."""
        launches, items = {launch.id: launch.terms for launch in self.launches}, []
        for task in map(self._task_store.tasks.get, self._task_store.tasks.in_states(BUSY)):
            if terms := launches.get(task.launch_id or ""):
                state: InboxState = "queued" if state_of(task) == "queued" else "running"
                item = self._task_store.inbox_item(task, state, terms.at, terms.detached)
                run = self._queue.runs.get(task.card.id)
                items.append(replace(item, wait=(run and run.disk_wait) or item.wait))
        return items

    def with_card(self, item: InboxItem) -> InboxItem:
        """A task's ending, brought up to date: its files or its base may have changed since."""
        if not (item.ending and item.task_id) or item.room_id:
            return item
        card = self._task_store.tasks.card(item.task_id)
        ending = replace(item.ending, verified=card.work is not None and card.work.verified)
        if ending.outcome == "completed" and card.work and card.work.state == "failed":
            problem = self._task_store.tasks.get(card.id).problem
            ending = replace(ending, outcome="failed", problem=problem)
        return replace(item, title=card.title, ending=ending, card=card)

    def note_undo(self, session_id: str) -> None:
        """The session's files were taken back, or restored."""
        if task_id := self.task_of(session_id):
            self._services.nursery.start_soon(self._folders.checkpoint, task_id)

    def adopt(self, session: SessionInfo) -> None:
        """A session in a task's worktree, such as a fork, is that task's."""
        tasks = self._task_store.tasks
        if not tasks.of_session(session.id):
            for task_id in tasks.working_in(session.project):
                if not tasks.get(task_id).in_checkout:
                    self._task_store.link_session(task_id, session.id)

    def base_of(self, folder: Path) -> str | None:
        """The base branch, if that is a task's worktree."""
        tasks = self._task_store.tasks
        places = (tasks.get(task_id).place for task_id in tasks.working_in(str(folder)))
        return next((place.base for place in places if place and place.branch), None)

    def worktree_of(self, task_id: str) -> TaskFolder:
        working_copy = self._folders.working_copy(self._task_store.tasks.get(task_id))
        if not working_copy.place.branch:
            raise OarlockError("task_has_no_branch")
        if not working_copy.is_intact:
            raise OarlockError("worktree_missing", path=working_copy.place.folder)
        return working_copy.place

    async def commit_work(self, task_id: str, message: str) -> None:
        """On the task's own branch, so that it can be pushed."""
        folders = self._folders
        async with self._finishing.quiet(
            task_id := self._task_store.tasks.get(task_id).card.id
        ) as task:
            folders.require_inheritance_merged(task)
            if not (await folders.scan(task_id)).changes.files:
                raise OarlockError("nothing_to_propose")
            words = message.replace("\0", "").strip() or messages.brief(task)
            commit = functools.partial(merging.commit_pending, folders.working_copy(task), words)
            await folders.exclusively(task, commit)
            await folders.checkpoint(task_id)

    async def _task_for_worktree(self, wanted: board.CreateTaskForWorktree) -> Card:
        project, found = await self._projects.open(wanted.path), await in_thread(find, wanted.path)
        line = wanted.text.strip().partition("\n")[0][:SESSION_TITLE_CHARS]
        task = board.CreateTask(project.id, line or project.name, column="in_progress")
        (task.repository_id,) = (
            r.id for r in project.repositories if r.common_dir == found.common_dir
        )
        task.base = found.side_branch or ""
        return create_task(self._task_store, task)

    async def follow_move(self, folder: str) -> None:
        """A repository that the board has lost may be the one that now lies there."""
        with contextlib.suppress(OarlockError):
            await self._projects.follow_move(await in_thread(find, folder))

    async def create_session(self, command: CreateSession) -> SessionInfo:
        assert command.task_id
        task = self._task_store.tasks.get(command.task_id)
        place, task_id = task.place, task.card.id
        is_there = place and place.stage == "ready" and os.path.isdir(place.folder)
        is_idle = state_of(task) not in BUSY
        if not is_there or (is_idle and await self._folders.needs_setup(task)):
            await self._queue.prepare_now(task_id, command.mode == "unrestricted")
        task = self._task_store.tasks.get(task_id)
        return await open_session(self._task_store, self._sessions, task, command, with_brief=True)

    async def handle(self, command: board.BoardCommand[Any], client: Client) -> object:
        task_store, tasks = self._task_store, self._task_store.tasks
        match command:
            case board.TaskCommand():
                command.task_id = tasks.get(command.task_id).card.id
                return await self._handle_for_task(command, client)
            case board.BoardProjectCommand():
                await self._projects.handle(command)
            case board.GetOverview():
                return task_store.overview()
            case board.ListCards():
                return tasks.cards(command.project_id, command.per_column)
            case board.FindTasks():
                return tasks.matching(command.project_id, command.text)
            case board.SuggestCommands():
                project = task_store.projects.get(command.project_id)
                if checkout := repository_in(project, command.repository_id).checkout:
                    return await in_thread(suggest, Path(checkout))
                return Suggestions("", "")
            case board.SurveyBoard():
                task_store.notice_moves()
                for task_id in tasks.with_folder(command.project_id):
                    if task_id not in tasks.in_states([*ACTIVE, "merging"]):
                        await self._folders.refresh(task_id)
            case board.SetLimit():
                task_store.set_limit(command.limit)
                self._queue.start_next()
            case board.OpenBoardProject():
                return await self._projects.open(command.path)
            case board.CreateTask():
                with task_store.change():
                    card = create_task(task_store, command)
                    if card.every:
                        self._schedules.set(card.id, self._services.launches.create(client, True))
                    return tasks.get(card.id).card
            case board.CreateTaskForWorktree():
                return await self._task_for_worktree(command)
            case board.StartTasks():
                ids = dict.fromkeys(tasks.get(task_id).card.id for task_id in command.task_ids)
                launch = functools.partial(self._launch_for, command, client)
                self._queue.add([(each, self._order_for(command), launch()) for each in ids])
            case board.FindTaskOfSession():
                found = tasks.of_session(command.session_id)
                return tasks.get(found).card if found else None
            case board.FindRepositoryOfSession():
                if found := tasks.of_session(command.session_id):
                    return self._task_store.projects.repository(tasks.get(found).repository_id)
                if room := RoomTables(self._services.store.database).of_session(command.session_id):
                    return task_store.projects.get(room.project_id).repositories[0]
            case _:
                raise NotImplementedError(command.method)
        return None

    def _launch_for(
        self, wanted: board.StartTasks | board.ResolveConflict, client: Client
    ) -> Launch:
        terms = wanted.detached, wanted.unattended, wanted.caps, wanted.allow
        return self._services.launches.create(client, *terms)

    def _order_for(self, wanted: board.StartTasks) -> Order:
        settings = self._services.store.preferences.settings()
        order = Order(new_id(), "work", settings.model, settings.effort, settings.mode)
        return _with_choices(order, model=wanted.model, effort=wanted.effort, mode=wanted.mode)

    async def _handle_for_task(self, command: board.TaskCommand[Any], client: Client) -> object:
        task_store, queue, task_id = self._task_store, self._queue, command.task_id
        launches = self._services.launches
        match command:
            case board.GetTask():
                return self._detail(task_id)
            case board.EditTask():
                await self._edit(command, client)
            case board.MoveTask():
                with task_store.edit(task_id) as task:
                    task_store.place_card(task.card, command.column, command.before)
            case board.StopTask():
                self._schedules.skip_due(task_id)
                if state_of(task_store.tasks.get(task_id)) == "merging":
                    await self._merges.stop(task_id)
                else:
                    await queue.stop(task_id)
            case board.CheckTask():
                order = queue.order_like_last(task_id, "check")
                mode = "unrestricted" if command.unsandboxed else order.mode
                launch = launches.create(client, command.detached)
                queue.add([(task_id, replace(order, mode=mode), launch)])
            case board.ReviewTask():
                return await self._folders.review(task_id)
            case board.GetTaskDiff():
                return await self._folders.diff(task_id, command.base, command.tree, command.path)
            case board.SendComments():
                await self._send_comments(task_id, launches.create(client, command.detached))
            case board.ResolveConflict():
                task = task_store.tasks.get(task_id)
                if not (self._folders.working_copy(task).place.branch or fails_when_merged(task)):
                    raise OarlockError("bad_params", detail="the task has no branch of its own")
                order = queue.order_like_last(task_id, "resolve")
                order = _with_choices(order, model=command.model, mode=command.mode)
                queue.add([(task_id, order, self._launch_for(command, client))])
            case board.MergeTask():
                unrestricted = queue.order_like_last(task_id, "check").mode == "unrestricted"
                how = command.squash, command.message, command.tree, command.force, command.include
                merge = MergeOrder(*how, command.unsandboxed or unrestricted)
                launch = launches.create(client, command.detached)
                return await self._merges.merge(task_id, merge, launch)
            case board.DraftMerge():
                changes = await self._folders.review(task_id)
                task = task_store.tasks.get(task_id)
                self._folders.require_inheritance_merged(task)
                unsure = self._folders.unsure_files(task, changes.files)
                sure = [file for file in changes.files if file.path not in unsure]
                return board.MergeDraft(changes, messages.commit_message(task, sure), unsure)
            case board.ChooseSide():
                async with self._finishing.quiet(task_id) as task:
                    await self._folders.choose_side(task, command.path, command.side)
            case board.RemoveWorktree():
                await self._finishing.remove_worktree(task_id, command.discard)
            case board.DeleteTask():
                await self._finishing.delete(task_id, command.discard)
            case _:
                raise NotImplementedError(command.method)
        return None

    async def _edit(self, wanted: board.EditTask, client: Client) -> None:
        task_store, task_id = self._task_store, wanted.task_id
        before = task_store.tasks.get(task_id)
        if before.place and wanted.base and wanted.base != before.base:
            git = repository_git(task_store.repository_of(before).common_dir)
            if not await in_thread(git.tip, wanted.base.strip()):
                raise OarlockError("branch_missing", branch=wanted.base)
        with task_store.change():
            edit_task(task_store, wanted)
            task = task_store.tasks.get(task_id)
            if task.card.every != before.card.every:
                self._schedules.set(task_id, self._services.launches.create(client, True))
        self._queue.note_edit(task_id)
        if task.base != before.base:
            await self._folders.refresh(task_id)

    def _detail(self, task_id: str) -> board.TaskDetail:
        task_store = self._task_store
        task = task_store.tasks.get(task_id)
        sessions = self._sessions.with_live_state(task_store.sessions_of(task_id))
        collisions = [
            replace(collision, paths=collision.paths[:MAX_SHARED_PATHS])
            for collision in task_store.tasks.collisions(task_id)
        ]
        exists = task.place is not None and os.path.isdir(task.place.folder)
        return board.TaskDetail(task, exists, sessions, collisions)

    async def _send_comments(self, task_id: str, launch: Launch) -> None:
        """An agent that is at work gets them at its next step. Otherwise they join the queue."""
        task_store = self._task_store
        task = task_store.tasks.get(task_id)
        if not task.comments:
            raise OarlockError("message_empty")
        if state_of(task) == "queued" and task.order and task.order.kind == "comments":
            return  # Those that are waiting go with these.
        if not (task_id in self._queue.runs and state_of(task) != "preparing"):
            self._queue.add([(task_id, self._queue.order_like_last(task_id, "comments"), launch)])
            return
        if not (sessions := task_store.sessions_of(task_id)):
            raise OarlockError("task_busy", id=task_id)
        message = Message(new_id(), messages.review(task.comments))
        await self._sessions.get(sessions[0].id).start(message, launch)
        with task_store.edit(task_id) as edited:
            edited.comments = [each for each in edited.comments if each not in task.comments]


def _with_choices(order: Order, **choices: object) -> Order:
    return replace(order, **{name: each for name, each in choices.items() if each is not UNSET})
