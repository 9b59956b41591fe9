"""The board's side of a room's goal: its branch, and the orders that it gives to cards."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ..git import in_thread
from ..protocol.board import CreateTask, EditTask
from ..protocol.errors import OarlockError
from ..protocol.prompts import Mode
from ..protocol.tasks import (
    BUSY,
    AgentEnding,
    Card,
    Inherited,
    MergeOrder,
    Order,
    Repository,
    TaskFolder,
)
from ..sessions import Launch, Services
from . import commits, worktrees
from .fields import create_task, edit_task
from .finishing import Finishing
from .folders import Folders
from .merge_queue import MergeQueue
from .queue import Queue
from .standing import checks_passed, state_of
from .task_store import TaskStore


class Delegation:
    """Nobody watches this work, so none of it runs a git hook."""

    def __init__(
        self,
        services: Services,
        task_store: TaskStore,
        folders: Folders,
        queue: Queue,
        merges: MergeQueue,
        finishing: Finishing,
    ) -> None:
        self.task_store, self._tasks = task_store, task_store.tasks
        self._services, self._folders, self._queue = services, folders, queue
        self._merges, self._finishing = merges, finishing

    def create(self, wanted: CreateTask) -> Card:
        return create_task(self.task_store, wanted)

    def edit(self, wanted: EditTask) -> None:
        edit_task(self.task_store, wanted)

    async def delete(self, task_id: str) -> None:
        await self._finishing.delete(task_id, discard=False)

    def assigned_cards(self) -> Iterator[tuple[Card, int]]:
        """Those that are queued or running, each with the time at which that began."""
        for card in self._tasks.assigned_in_states(BUSY):
            run = self._queue.runs.get(card.id)
            yield card, run.started_at if run else 0

    async def fork(self, repository: Repository, number: str, title: str) -> tuple[str, str, str]:
        """A new branch, from the one that the repository is on: that one, its tip, and the new."""
        if not repository.exists:
            raise OarlockError("repository_missing", path=repository.checkout or "")

        def create() -> tuple[str, str, str]:
            git = commits.without_hooks(repository.common_dir)
            base, start = worktrees.find_base(git, repository, "")
            branch = worktrees.free_branch(git, number, title)
            git.run("branch", "--no-track", branch, start)
            return base, start, branch

        return await in_thread(create)

    async def restore_branch(self, repository: Repository, branch: str, at: list[str]) -> None:
        """If it is gone, as after its merge: at the first of those commits that still exists."""

        def restore() -> None:
            git = commits.without_hooks(repository.common_dir)
            if not git.tip(branch) and (commit := next(filter(git.commit_at, at), None)):
                git.run("branch", "--no-track", branch, commit)

        await in_thread(restore)

    async def resolve(self, repository: Repository, parts: list[Inherited]) -> list[Inherited]:
        """With hashes for their revisions."""
        git = commits.without_hooks(repository.common_dir)
        found = [(part, await in_thread(git.commit_at, part.commit)) for part in parts]
        return [replace(part, commit=commit) for part, commit in found if commit]

    async def drop_branch(self, repository: Repository, branch: str) -> None:
        """One that `fork` has just made."""
        await in_thread(
            commits.without_hooks(repository.common_dir).attempt, "branch", "-D", branch
        )

    def aim(self, task_id: str, branch: str, start: str) -> None:
        """The card is to land on that branch, on which all after `start` is agents' work."""
        with self.task_store.edit(task_id) as task:
            if not (task.place or task.merge_commit):
                task.base, task.vetted = branch, start
                if task.card.column == "backlog":
                    self.task_store.advance(task.card, "todo")

    def begin(self, task_id: str, order: Order, launch: Launch) -> None:
        self._queue.add([(task_id, order, launch)])

    async def patch(self, task_id: str) -> str:
        return await self._folders.patch(task_id)

    def add_checks(self, task_id: str, checks: Sequence[str]) -> None:
        with self.task_store.edit(task_id) as task:
            if more := [each for each in dict.fromkeys(checks) if each not in task.checks]:
                task.checks, task.passed, task.results = task.checks + more, None, []

    def extend_branch(self, task_id: str, line: str, checks: Sequence[str]) -> None:
        """More has landed on the branch that this card has adopted."""
        with self.task_store.edit(task_id) as task:
            task.description = f"{task.description}\n{line}".strip()
        self.add_checks(task_id, checks)

    async def check_again(self, task_id: str, launch: Launch) -> None:
        """Unless its checks have passed on the files as they are now."""
        await self._folders.refresh(task_id)
        task = self._tasks.get(task_id)
        if state_of(task) == "ready" and task.checks and not checks_passed(task):
            self.begin(task_id, self._queue.order_like_last(task_id, "check"), launch)

    async def land(self, task_id: str, mode: Mode, launch: Launch) -> None:
        order = MergeOrder(True, "", None, False, [], mode == "unrestricted", hooks=False)
        await self._merges.merge(task_id, order, launch)

    async def stop_work_of(self, launch: Launch) -> None:
        await self._queue.stop_where(lambda each: each is launch, "stopped")
        await self._merges.stop_where(lambda each: each is launch)

    def adopt_branch(
        self,
        wanted: CreateTask,
        branch: str,
        start: str,
        merged: list[Inherited],
        checks: list[str],
        launch: Launch,
    ) -> str:
        """A card whose work is on that branch already. It runs its checks, and can be merged.
        Its work is what follows the parts that are `merged`, which a squash hides from git."""
        with self.task_store.change():
            task_id = self.create(wanted).id
            with self.task_store.edit(task_id) as task:
                repository = self.task_store.repository_of(task)
                folder = worktrees.free_folder(
                    self._services.store.folder.worktrees, repository, task_id
                )
                task.place = TaskFolder(str(folder), wanted.base, branch, start, vetted=start)
                if merged:
                    task.place.inherited, task.place.start = merged, merged[-1].commit
                task.checks, task.agent = checks, AgentEnding("ready")
            self.begin(task_id, self._queue.order_like_last(task_id, "check"), launch)
        return task_id
