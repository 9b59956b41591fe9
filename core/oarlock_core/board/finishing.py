"""The ends of a task: merged, or cleared away."""

import contextlib
from collections.abc import AsyncIterator

from ..protocol.board import MergeTask
from ..protocol.errors import OarlockError
from ..protocol.tasks import Task
from ..sessions import Sessions
from ..sessions.services import problem_of
from . import merging, messages
from .folders import Folders, count_lines
from .ledger import Ledger, set_state
from .queue import Queue


class Finishing:
    def __init__(self, sessions: Sessions, ledger: Ledger, folders: Folders, queue: Queue) -> None:
        self._sessions, self._ledger, self._folders, self._queue = sessions, ledger, folders, queue

    @contextlib.asynccontextmanager
    async def _quiet(self, task_id: str) -> AsyncIterator[Task]:
        """Nothing runs for the task, and none of its sessions can begin a turn."""
        async with contextlib.AsyncExitStack() as held:
            held.enter_context(self._queue.at_rest(task_id))
            for session_id in self._ledger.tasks.session_ids(task_id):
                await held.enter_async_context(self._sessions.get(session_id).at_rest())
            yield self._ledger.tasks.get(task_id)

    async def _end_jobs(self, task_id: str) -> None:
        for session_id in self._ledger.tasks.session_ids(task_id):
            await self._sessions.get(session_id).state.workspace.shell.close()

    async def merge(self, wanted: MergeTask) -> str:
        ledger, folders, task_id = self._ledger, self._folders, wanted.task_id
        async with self._quiet(task_id) as task:
            if task.merge_commit:
                return task.merge_commit
            files = (await folders.look(task_id)).changes.files
            site = folders.site(task)
            message = wanted.message.replace("\0", "").strip() or messages.brief(task)
            try:
                merged = await folders.exclusively(
                    task, lambda: merging.merge(site, message, wanted.squash, wanted.tree)
                )
            except OarlockError as error:
                if error.problem.code == "merge_conflict":
                    with ledger.edit(task_id) as edited:
                        edited.problem = problem_of(error)
                raise
            await folders.glance(task_id)  # A hook may have changed what was verified.
            with ledger.edit(task_id) as edited:
                count_lines(set_state(edited, "merged"), files)
                edited.merge_commit = merged.commit
                ledger.advance(edited.card, "done")
            try:
                await self._end_jobs(task_id)
                await folders.remove(task_id, discard=False, merged=merged.spent)
            except (OarlockError, OSError) as error:
                with ledger.edit(task_id) as edited:
                    edited.problem = problem_of(error)
            return merged.commit

    async def _clear(self, task: Task, discard: bool) -> None:
        if task.place and task.place.branch:
            if not discard:
                await self._folders.refuse_unsaved(task)
            await self._end_jobs(task.card.id)
        await self._folders.remove(task.card.id, discard)

    async def remove_worktree(self, task_id: str, discard: bool) -> None:
        async with self._quiet(task_id) as task:
            await self._clear(task, discard)
            with self._ledger.edit(task_id) as edited:
                edited.problem = None
                if not edited.merge_commit:
                    edited.card.work = edited.tree = edited.passed = None
                    edited.results = []

    async def delete(self, task_id: str, discard: bool) -> None:
        async with self._quiet(task_id) as task:
            await self._clear(task, discard)
            sessions = self._ledger.own_sessions(task)
            self._ledger.delete(task_id)
        for session_id in sessions:
            await self._sessions.delete(session_id)
