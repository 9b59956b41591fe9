"""Merges, one at a time for each repository. What lands has passed its task's checks.

A merge is stored until it ends, so the next core takes up one that a crash cut short.
"""

import functools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import trio

from ..git import in_thread, named
from ..protocol.errors import OarlockError, Problem
from ..protocol.feed import Wait
from ..protocol.inbox import Ending
from ..protocol.stamps import now_ms
from ..protocol.tasks import MergeFailure, MergeOrder, Task, TaskChanges, TaskFile
from ..sessions import Launch, Services, problem_of
from ..system import printable, use_environ
from . import commits, merging, messages
from .checks import Checks
from .finishing import Finishing
from .folders import Folders, count_lines
from .merging import Candidate
from .queue import Queue
from .standing import failure_of, set_state, settle, state_of
from .task_store import TaskStore
from .trees import Scan, WorkingCopy, needs_own_filters

MAX_ATTEMPTS = 10


@dataclass
class Merge:
    """One that waits or is under way. `passed` are the merged trees that it has checked."""

    task_id: str
    order: MergeOrder
    launch: Launch
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    ended: trio.Event = field(default_factory=trio.Event)
    passed: set[str] = field(default_factory=set)
    problem: Problem | None = None
    awaited: bool = False


class MergeQueue:
    def __init__(
        self,
        services: Services,
        task_store: TaskStore,
        folders: Folders,
        checks: Checks,
        queue: Queue,
        finishing: Finishing,
    ) -> None:
        self._services, self._task_store, self._folders = services, task_store, folders
        self._checks, self._queue, self._finishing = checks, queue, finishing
        self._merges: dict[str, Merge] = {}
        self._turns: defaultdict[str, trio.StrictFIFOLock] = defaultdict(trio.StrictFIFOLock)

    @property
    def launches(self) -> list[Launch]:
        return [merge.launch for merge in self._merges.values()]

    async def merge(self, task_id: str, order: MergeOrder, launch: Launch) -> str:
        """Returns the commit. Asked again while it is under way, it waits for the same merge."""
        if task_id not in self._merges:
            if commit := self._task_store.tasks.get(task_id).merge_commit:
                return commit
            with self._queue.exclusive(task_id), self._task_store.edit(task_id) as task:
                self._folders.working_copy(task)
                set_state(task, "merging")
                task.merge_order, task.launch_id = order, launch.id
                self._services.launches.save(launch)
            self._start(task_id, order, launch)
        merge = self._merges[task_id]
        merge.awaited = True
        await merge.ended.wait()
        if commit := self._task_store.tasks.get(task_id).merge_commit:
            return commit
        problem = merge.problem or Problem("merge_stopped")
        raise OarlockError(problem.code, **problem.params)

    def recover(self, with_attached: bool) -> None:
        tasks = self._task_store.tasks
        for task in map(tasks.get, tasks.in_states(["merging"])):
            launch = self._services.launches.load(task.launch_id)
            if task.merge_order and launch and (launch.terms.detached or with_attached):
                self._start(task.card.id, task.merge_order, launch)
            else:
                self._give_up(task.card.id, None)

    def cancel(self, task_id: str) -> None:
        if merge := self._merges.get(task_id):
            merge.scope.cancel()

    async def stop(self, task_id: str) -> None:
        if merge := self._merges.get(task_id):
            merge.scope.cancel()
            await merge.ended.wait()

    async def stop_where(self, wanted: Callable[[Launch], bool]) -> int:
        ids = [task_id for task_id, merge in self._merges.items() if wanted(merge.launch)]
        for task_id in ids:
            self.cancel(task_id)
        for task_id in ids:
            await self.stop(task_id)
        return len(ids)

    def _start(self, task_id: str, order: MergeOrder, launch: Launch) -> None:
        self._services.backlog.drop(f"merge {task_id}")
        merge = self._merges[task_id] = Merge(task_id, order, launch)
        self._services.nursery.start_soon(self._drive, merge)

    def _task(self, merge: Merge) -> Task:
        return self._task_store.tasks.get(merge.task_id)

    def _show_wait(self, merge: Merge, wait: Wait | None) -> None:
        with self._task_store.edit(merge.task_id) as task:
            if state_of(task) == "merging":
                set_state(task, "merging").wait = wait

    async def _drive(self, merge: Merge) -> None:
        """Cancelled from outside, it leaves the card as it is, for the next core."""
        try:
            with merge.scope:
                await self._services.launches.changed.until(lambda: merge.launch.has_environment)
                use_environ(merge.launch.variables)
                turn = self._turns[self._task(merge).repository_id]
                if turn.locked():
                    self._show_wait(merge, Wait("slot", now_ms()))
                async with turn:
                    self._show_wait(merge, None)
                    await self._perform(merge)
        except Exception as error:
            merge.problem = problem_of(error)

        def end() -> None:
            self._give_up(merge.task_id, merge.problem)
            self._report(merge)

        self._services.backlog.write(f"merge {merge.task_id}", end)
        del self._merges[merge.task_id]
        merge.ended.set()
        self._services.inbox.changed.notify()

    def _give_up(self, task_id: str, problem: Problem | None) -> None:
        with self._task_store.edit(task_id) as task:
            task.merge_order = None
            if state_of(task) == "merging":
                settle(task)
                if problem and problem.code != "nothing_to_merge":
                    task.problem = problem

    def _report(self, merge: Merge) -> None:
        """Its window may have closed meanwhile."""
        task, terms = self._task(merge), merge.launch.terms
        is_heard = merge.awaited and terms.client_id in self._services.clients.connected
        if merge.problem and terms.detached and task.card.work and not (is_heard or terms.shared):
            ending = Ending("failed", merge.problem, [], None, False)
            self._task_store.add_ending(task, ending, terms.detached)

    async def _perform(self, merge: Merge) -> None:
        folders, order, task = self._folders, merge.order, self._task(merge)
        seen = await folders.scan(merge.task_id)
        working_copy = folders.working_copy(task := self._task(merge))
        files = await self._chosen_files(task, order, seen.changes.files)
        if landed := await in_thread(_landed_commit, working_copy, task.landing):
            await self._finish(merge, Candidate("", landed, ""), files)
            return
        if order.tree and order.tree != seen.changes.tree:
            raise OarlockError("task_changed")
        folders.require_inheritance_merged(task)
        await in_thread(merging.refuse_unfinished, working_copy, seen)
        if not files:
            found = await in_thread(merging.merged_by_hand, working_copy, seen)
            await self._finish(merge, found, files)
            return
        for _ in range(MAX_ATTEMPTS):
            if await self._attempt(merge, working_copy, files):
                return
        raise OarlockError("base_keeps_moving", branch=working_copy.place.base)

    async def _chosen_files(
        self, task: Task, order: MergeOrder, files: list[TaskFile]
    ) -> list[TaskFile]:
        left_out = set(self._folders.unsure_files(task, files)).difference(order.include)
        if files and len(left_out) == len(files):
            raise OarlockError("nothing_chosen", files=named(left_out))
        return [file for file in files if file.path not in left_out]

    async def _attempt(
        self, merge: Merge, working_copy: WorkingCopy, files: list[TaskFile]
    ) -> bool:
        """False if the base moved meanwhile. The checks come before any hook, and before the
        task's own branch changes; and again if the hooks have made something else of it."""
        folders, order, task = self._folders, merge.order, self._task(merge)
        seen = await folders.scan(merge.task_id)
        chosen = {file.path for file in files}
        paths = [path for path in working_copy.touched or () if printable(path) in chosen]
        trial = await in_thread(merging.rehearse, working_copy, seen, paths)
        if trial.commit == trial.base and task.in_checkout:
            commit = await in_thread(merging.last_commit_of, working_copy, trial.base, paths)
            changes = TaskChanges(seen.changes.base, commit, files)
            await self._finish(merge, Candidate(commit, commit, trial.tree), files, changes)
            return True
        if not await in_thread(needs_own_filters, working_copy, seen):
            await self._require_passed(merge, trial)
        message = order.message.replace("\0", "").strip() or messages.brief(task)
        commit_it = (
            functools.partial(merging.commit_beside_checkout, working_copy, paths, message)
            if task.in_checkout
            else functools.partial(
                merging.commit_on_branch, working_copy, seen, message, order.squash, order.hooks
            )
        )
        async with self._finishing.between_turns(merge.task_id):
            if (await folders.scan(merge.task_id)).changes.tree != seen.changes.tree:
                raise OarlockError("task_changed")
            try:
                candidate = await folders.exclusively(task, commit_it)
            except OarlockError as error:
                raise _blaming_hooks(error, await self._hooks_edits(merge, seen)) from None
            edited = await self._hooks_edits(merge, seen) if candidate.tree != trial.tree else []
        try:
            await self._require_passed(merge, candidate)
        except OarlockError as error:
            raise _blaming_hooks(error, edited) from None
        if candidate.commit == candidate.base:
            changes = TaskChanges(seen.changes.base, candidate.commit, files)
            await self._finish(merge, candidate, files, changes)
            return True
        return await self._land(merge, working_copy, candidate, files)

    async def _hooks_edits(self, merge: Merge, before: Scan) -> list[str]:
        """The task's files that were changed while it was being committed."""
        if not merge.order.hooks:
            return []
        after = await self._folders.scan(merge.task_id)
        git = self._folders.working_copy(self._task(merge)).git()
        return await in_thread(commits.changed_paths, git, before.tree, after.tree)

    async def _require_passed(self, merge: Merge, candidate: Candidate) -> None:
        task, order = self._task(merge), merge.order
        if order.force or not task.checks or candidate.commit == candidate.base:
            return
        if candidate.tree in (task.passed, *merge.passed):
            return
        seen = await self._folders.scan(merge.task_id)
        if seen.state == candidate.tree:
            await self._checks.run(merge.task_id, order.unsandboxed, "merging")
            if problem := failure_of((task := self._task(merge)).results):
                raise OarlockError(problem.code, **problem.params)
            if task.passed != candidate.tree:  # They passed, but on what they made of the files.
                raise OarlockError("task_changed")
        else:
            results = await self._checks.run_on_commit(task, candidate, order.unsandboxed)
            problem = failure_of(results)
            with self._task_store.edit(merge.task_id) as task:
                task.merge_failure = MergeFailure(seen.state, results) if problem else None
            if problem and problem.code == "checks_failed" and task.place:
                raise OarlockError("merge_checks_failed", branch=task.place.base, **problem.params)
            if problem:
                raise OarlockError(problem.code, **problem.params)
        merge.passed.add(candidate.tree)

    async def _land(
        self, merge: Merge, working_copy: WorkingCopy, candidate: Candidate, files: list[TaskFile]
    ) -> bool:
        """Once the branch may have moved, nothing stops that from being recorded."""
        async with self._finishing.between_turns(merge.task_id):
            await trio.lowlevel.checkpoint()
            with trio.CancelScope(shield=True):
                with self._task_store.edit(merge.task_id) as task:
                    task.landing = candidate.commit
                land = functools.partial(merging.land, working_copy, candidate, merge.order.hooks)
                async with self._finishing.landing(working_copy.checkout, files):
                    landed = await self._folders.exclusively(task, land)
                if landed:
                    await self._record(merge, candidate, files, None)
        return landed

    async def _finish(
        self,
        merge: Merge,
        candidate: Candidate,
        files: list[TaskFile],
        already: TaskChanges | None = None,
    ) -> None:
        """For work that the base has already."""
        async with self._finishing.between_turns(merge.task_id):
            await self._record(merge, candidate, files, already)

    async def _record(
        self, merge: Merge, candidate: Candidate, files: list[TaskFile], already: TaskChanges | None
    ) -> None:
        task_store, task_id = self._task_store, merge.task_id
        with task_store.change():
            with task_store.edit(task_id) as task:
                work = set_state(task, "merged")
                count_lines(work, files)
                work.already_committed, neighbours = already is not None, work.collisions
                if candidate.tree:
                    task.tree = candidate.tree
                if candidate.tree in merge.passed:
                    task.passed = candidate.tree
                task.merge_commit, task.committed_changes = candidate.commit, already
                task.landing = task.merge_failure = None
                task_store.advance(task.card, "done")
            for heir in task_store.tasks.with_folder(task.card.project_id):
                with task_store.edit(heir) as edited:
                    for each in edited.place.inherited if edited.place else ():
                        if each.task_id == task_id and not each.merge_commit:
                            each.merge_commit = candidate.commit
        task_store.dismiss_ending(task_id)
        for neighbour in neighbours:  # They may conflict now.
            self._services.nursery.start_soon(self._folders.refresh, neighbour)
        await self._finishing.clear_merged(task_id, candidate.spent)


def _blaming_hooks(error: OarlockError, edited: list[str]) -> OarlockError:
    if not edited:
        return error
    problem = error.problem
    params = problem.params | {"cause": "git_hook_edited", "edited": named(edited)}
    return OarlockError(problem.code, **params)


def _landed_commit(working_copy: WorkingCopy, commit: str | None) -> str | None:
    """The commit, if it reached the base just before a crash."""
    if commit and commits.is_ancestor(working_copy.git(), commit, merging.base_tip(working_copy)):
        return commit
    return None
