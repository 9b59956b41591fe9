"""The tasks' folders: makes them ready, and keeps the cards true to them."""

import contextlib
import functools
import hashlib
import os
import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import trio

from ..git import Git, in_thread
from ..protocol.changes import FileChange, FileDiff
from ..protocol.entries import TurnEnded
from ..protocol.errors import OarlockError, Problem
from ..protocol.tasks import Task, TaskChanges, TaskFile, TaskFolder, Work
from ..sandbox import Access
from ..sessions import Services, problem_of
from ..system import printable, read_regular, remove_tree
from . import authorship, checkpoints, commits, conflicts, dependencies, trees, worktrees
from .commands import can_sandbox, run_commands
from .standing import is_busy, state_of
from .suggestions import LOCK_FILES
from .task_store import TaskStore
from .trees import Scan, WorkingCopy

T = TypeVar("T")
MAX_SETUP_OUTPUT_CHARS = 2000
MAX_COMPARED_FILES = 2000
# What a look can find wrong, and a later one mended.
FOLDER_PROBLEMS = (
    *("repository_missing", "worktree_missing", "worktree_broken"),
    *("too_many_changes", "branch_missing"),
)
MAX_SHOWN_CONFLICTS = 100


def count_lines(work: Work, files: list[TaskFile]) -> None:
    work.files = len(files)
    work.added = sum(file.added for file in files)
    work.removed = sum(file.removed for file in files)


def _setup_stamp(command: str, folder: Path) -> str:
    digest = hashlib.sha256(command.encode())
    for name in LOCK_FILES:
        with contextlib.suppress(OSError):
            digest.update(read_regular(folder / name, 2**28))
    return digest.hexdigest()


class Folders:
    def __init__(self, services: Services, task_store: TaskStore) -> None:
        self._services, self._task_store = services, task_store
        self._data = services.store.folder
        self._scanning: defaultdict[str, trio.Lock] = defaultdict(trio.Lock)
        self._changing: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._scanners = trio.CapacityLimiter(2)

    def _scratch(self, task_id: str) -> Path:
        return self._data.scratch / f"trees-{task_id}"

    def working_copy(self, task: Task) -> WorkingCopy:
        if task.place is None:
            raise OarlockError("task_not_started")
        repository = self._task_store.projects.repository(task.repository_id)
        touched = None
        if task.in_checkout:
            changes = self._journalled(self._task_store.tasks.session_ids(task.card.id))
            touched = {change.path for change in changes}
        checkout = Path(repository.checkout) if repository.checkout else None
        unmerged = (each.task_id for each in task.place.inherited if not each.merge_commit)
        adopted = not all(map(self._task_store.tasks.exists, unmerged))
        where = task.place, Path(repository.common_dir), self._scratch(task.card.id)
        sandbox = self._services.machine.sandbox
        secrets = sandbox.secrets_among, sandbox.withheld_blobs
        return WorkingCopy(*where, touched, checkout, adopted, *secrets)

    def require_inheritance_merged(self, task: Task) -> None:
        """Raises if a task whose work it started from has yet to be merged."""
        inherited = task.place.inherited if task.place else []
        ids = dict.fromkeys(each.task_id for each in inherited if not each.merge_commit)
        if earlier := list(filter(self._task_store.tasks.exists, ids)):
            raise OarlockError("merge_after", tasks=dependencies.numbered(earlier))

    def unsure_files(self, task: Task, files: list[TaskFile]) -> list[str]:
        if not task.in_checkout:
            return []
        session_ids = self._task_store.tasks.session_ids(task.card.id)
        agents = self._task_store.tasks.agent_ids(task.card.id)
        unsure = authorship.unsure_paths(map(self._services.store.journal, session_ids + agents))
        return sorted({file.path for file in files}.intersection(map(printable, unsure)))

    def merge_folder(self, task_id: str) -> Path:
        """Where its checks run on a merged result."""
        return self._data.worktrees / f"merge-of-{task_id}-scratch"

    async def remove_merge_folder(self, task: Task) -> None:
        common_dir = Path(self._task_store.projects.repository(task.repository_id).common_dir)
        folder = self.merge_folder(task.card.id)
        await self.exclusively(task, lambda: worktrees.remove_scratch(common_dir, folder))
        self._services.machine.forget(folder)

    def _journalled(self, session_ids: list[str]) -> list[FileChange]:
        journals = map(self._services.store.journal, session_ids)
        results = (result for journal in journals for result in journal.with_changes())
        return [change for result in results for change in result.changes]

    async def exclusively(self, task: Task, work: Callable[[], T]) -> T:
        """One change to a repository's branches and worktrees at a time."""
        lock = self._changing[task.repository_id]

        def locked() -> T:
            with lock:
                return work()

        return await in_thread(locked)

    async def prepare(self, task_id: str, unsandboxed: bool) -> None:
        """Goes on from wherever a failure or a crash stopped it."""
        task_store = self._task_store
        task = task_store.tasks.get(task_id)
        repository = task_store.repository_of(task)
        project = task_store.projects.get(task.card.project_id)
        place = task.place or await self._choose_place(task)

        def store() -> WorkingCopy:
            with task_store.edit(task_id) as edited:
                if edited.place:  # A merge of another task writes to this.
                    place.inherited = edited.place.inherited
                if edited.merge_commit:  # What its agent finished has been merged.
                    edited.agent = None
                edited.place, edited.merge_commit = place, None
                edited.committed_changes = None
                if edited.card.work:
                    edited.card.work.already_committed = False
                if not place.inherited:
                    task_store.projects.set_landmark(repository.id, place.vetted or place.start)
            return self.working_copy(edited)

        if place.branch and trees.is_gone(Path(place.folder)):
            place.stage, place.setup = "planned", ""
        working_copy = store()
        if place.stage == "planned":
            await self.exclusively(task, lambda: worktrees.create(working_copy))
            if project.copy and repository.checkout:
                copying = repository.checkout, project.copy, working_copy.folder
                place.foreign = await in_thread(worktrees.copy_ignored, *copying)
            place.stage = "created"
            store()
        await self.scan(task_id)
        await self.set_up(task_id, unsandboxed)

    async def _choose_place(self, task: Task) -> TaskFolder:
        """It starts from the results of the tasks that it comes after, merged or not."""
        tasks, repository = self._task_store.tasks, self._task_store.repository_of(task)
        where = repository, self._data.worktrees, self._scratch(task.card.id)
        place = await in_thread(worktrees.choose_place, task, *where)
        for other_id in task.card.after:
            await self._task_store.progressed.until(functools.partial(self._is_settled, other_id))
            other = tasks.get(other_id)
            is_open = other.place and state_of(other) == "ready"
            seen = await self.scan(other_id) if is_open else None
            if not dependencies.lets_start(other := tasks.get(other_id), task):
                raise OarlockError("after_unready", id=other_id)
            shares_base = other.place and other.place.base == place.base
            if seen and shares_base and place.branch and other.repository_id == repository.id:
                about = place, other_id, self.working_copy(other), seen
                await self.exclusively(task, functools.partial(dependencies.inherit, *about))
        for each in place.inherited:  # One may have been merged in the meantime.
            if tasks.exists(each.task_id):
                each.merge_commit = each.merge_commit or tasks.get(each.task_id).merge_commit
        return place

    def _is_settled(self, task_id: str) -> bool:
        return state_of(self._task_store.tasks.get(task_id)) != "merging"

    async def set_up(self, task_id: str, unsandboxed: bool) -> bool:
        """Runs the project's command in a new worktree, and again when that or a lock file has
        changed. Returns whether it did."""
        task = self._task_store.tasks.get(task_id)
        command, folder = self._setup_of(task), self.working_copy(task).folder
        if is_due := bool(command) and await self.needs_setup(task):
            assert task.place
            seen = await self.scan(task_id)
            after_agents = task.place.inherited or task.place.vetted not in ("", task.place.start)
            changed = bool(seen.changes.files or after_agents)
            await self.run_setup(task, folder, command, unsandboxed, changed)
        stamp = await in_thread(_setup_stamp, command, folder) if is_due else None
        with self._task_store.edit(task_id) as task:
            if task.place:
                task.place.stage, task.place.setup = "ready", stamp or task.place.setup
        return is_due

    def _setup_of(self, task: Task) -> str:
        return "" if task.in_checkout else self._task_store.projects.get(task.card.project_id).setup

    async def needs_setup(self, task: Task) -> bool:
        if not (task.place and (command := self._setup_of(task))):
            return False
        return await in_thread(_setup_stamp, command, Path(task.place.folder)) != task.place.setup

    async def run_setup(
        self, task: Task, folder: Path, command: str, unsandboxed: bool, changed: bool
    ) -> None:
        """In a fresh worktree it runs only the user's own code, and so can do without a sandbox.
        On files that an agent has `changed`, it reaches package registries and nothing else."""
        machine = self._services.machine
        trusted = unsandboxed or not (changed or await can_sandbox(machine))
        access = None if trusted else Access(network=not changed, registries=changed)
        (result,) = await run_commands(self._services, task.card.id, folder, [command], access)
        if result.exit_code != 0:
            output = result.output[-MAX_SETUP_OUTPUT_CHARS:]
            raise OarlockError("setup_failed", command=command, detail=output)

    async def scan(self, task_id: str) -> Scan:
        """Stores what it finds. A folder that cannot be read is verified no longer."""
        task_store = self._task_store
        async with self._scanning[task_id], self._scanners:
            task = task_store.tasks.get(task_id)
            working_copy = self.working_copy(task)
            try:
                task_store.repository_of(task)
                has_base = await self._follow_base(task_id, working_copy)
                seen = await in_thread(trees.scan, working_copy)
            except (OarlockError, OSError) as error:
                problem = problem_of(error)
                with task_store.edit(task_id) as task:
                    if task.place and state_of(task) != "merged":
                        task.tree = None
                        if problem.code in FOLDER_PROBLEMS and not is_busy(task):
                            task.problem = problem
                raise
            self._record(task_id, seen, has_base)
            return seen

    async def _follow_base(self, task_id: str, working_copy: WorkingCopy) -> bool:
        """Returns whether the base branch is there, under its old name or a new one."""
        git, old = commits.repository_git(working_copy.common_dir), working_copy.place.base
        if await in_thread(git.tip, old):
            return True
        if new := await in_thread(worktrees.renamed, git, old):
            with self._task_store.edit(task_id) as task:
                if task.place and task.place.base == old:
                    task.place.base = working_copy.place.base = new
                    task.base = task.base and new
        return new is not None

    def _record(self, task_id: str, seen: Scan, has_base: bool) -> None:
        task_store, files = self._task_store, seen.changes.files
        with task_store.change():
            with task_store.edit(task_id) as task:
                if not task.place or state_of(task) == "merged":
                    return
                code = task.problem.code if task.problem else None
                is_mended = code == "merge_conflict" and task.conflicts and not seen.conflicts
                is_outdated = code == "merge_checks_failed" and task.tree != seen.state
                if code in FOLDER_PROBLEMS or is_mended or is_outdated:
                    task.problem = None
                if not (has_base or task.problem or is_busy(task)):
                    task.problem = Problem("branch_missing", {"branch": task.place.base})
                task.tree, task.resolving = seen.state, bool(seen.unresolved)
                task.conflicts = list(map(printable, seen.conflicts[:MAX_SHOWN_CONFLICTS]))
                if task.card.work:
                    count_lines(task.card.work, files)
            task_store.set_files(task_id, [file.path for file in files[:MAX_COMPARED_FILES]])

    async def refresh(self, task_id: str) -> None:
        """A look that nobody waits for: what goes wrong is on the card, or is met again later."""
        with contextlib.suppress(OarlockError, OSError):
            task = self._task_store.tasks.get(task_id)
            if task.place and task.place.stage != "planned" and state_of(task) != "merged":
                await self.scan(task_id)

    async def checkpoint(self, task_id: str) -> None:
        """A look, whose files come back if the worktree is deleted."""
        with contextlib.suppress(OarlockError, OSError):
            task = self._task_store.tasks.get(task_id)
            if task.place and task.place.stage != "planned" and state_of(task) != "merged":
                seen = await self.scan(task_id)
                if task.place.branch:
                    async with self._scanning[task_id]:
                        await in_thread(checkpoints.save, self.working_copy(task), seen)

    async def choose_side(self, task: Task, path: str, side: conflicts.Side) -> None:
        working_copy = self.working_copy(task)

        def choose() -> None:
            conflicts.choose(commits.without_hooks(working_copy.git().folder), path, side)

        await self.exclusively(task, choose)
        await self.checkpoint(task.card.id)

    def _reader(self, task: Task) -> Git:
        common_dir = Path(self._task_store.repository_of(task).common_dir)
        return trees.private_objects(
            commits.repository_git(common_dir), common_dir, self._scratch(task.card.id)
        )

    async def review(self, task_id: str) -> TaskChanges:
        task = self._task_store.tasks.get(task_id)
        if task.merge_commit and task.committed_changes:
            return task.committed_changes
        if commit := task.merge_commit:
            return await in_thread(trees.compare, self._reader(task), f"{commit}^", commit)
        return (await self.scan(task_id)).changes

    async def diff(self, task_id: str, base: str, tree: str, path: str) -> FileDiff:
        git = self._reader(self._task_store.tasks.get(task_id))
        return await in_thread(trees.file_diff, git, base, tree, path)

    async def patch(self, task_id: str) -> str:
        """Its whole change, as text."""
        changes, git = await self.review(task_id), self._reader(self._task_store.tasks.get(task_id))
        asked = "diff-tree", "-r", "-p", "-M", "--no-ext-diff", changes.base, changes.tree
        return (await in_thread(git.output, *asked)).decode(errors="replace")

    async def _retire_snapshots(self, task_id: str, folder: Path) -> None:
        """They hold a copy of the whole tree, of which its conversations show only the changes."""
        machine = self._services.machine
        if self._data.snapshots_of(folder).exists():
            changes = self._journalled(self._task_store.tasks.session_ids(task_id))
            needed = {side.hash for each in changes for side in (each.before, each.after) if side}
            with contextlib.suppress(OarlockError):
                await in_thread(machine.snapshots(folder).retire, needed)
        machine.forget(folder)

    async def refuse_unsaved(self, task: Task) -> None:
        session_ids = self._task_store.tasks.session_ids(task.card.id)
        journals = map(self._services.store.journal, session_ids)
        notes = (n for each in journals for end in each.of_kind(TurnEnded) for n in end.uncaptured)
        written = {note.subject for note in notes if note.reason in ("large_file", "last_copy")}
        changes = self._journalled(session_ids)
        written |= {
            c.path for c in changes if not (c.path[-1] == "/" or Path(c.path).is_absolute())
        }
        await in_thread(worktrees.refuse_unsaved, self.working_copy(task), written)

    async def remove(self, task_id: str, discard: bool, merged: str | None = None) -> None:
        """Deletes the task's worktree. One that works in the checkout just ceases to."""
        task_store = self._task_store
        async with self._scanning[task_id]:
            task = task_store.tasks.get(task_id)
            if os.path.lexists(self.merge_folder(task_id)):  # Left by a crash.
                await self.remove_merge_folder(task)
            if task.place and task.place.branch:
                working_copy = self.working_copy(task)
                if not discard:
                    await self.refuse_unsaved(task)
                await self.exclusively(task, lambda: worktrees.remove(working_copy, merged))
                await self._services.integrations.stop_orphans()
                await self._retire_snapshots(task_id, working_copy.folder)
            with task_store.change():
                task_store.set_files(task_id, [])
                with task_store.edit(task_id) as task:
                    task.place, task.conflicts, task.resolving = None, [], False
            for scratch in (self._scratch(task_id), self._data.scratch / f"task-{task_id}"):
                await in_thread(remove_tree, scratch)
