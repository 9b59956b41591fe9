"""Commands on the board, and the delta that tells of its changes."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType, field

from .changes import FileDiff
from .commands import Command, R
from .entries import Effort
from .feed import Event, SessionInfo
from .prompts import Caps, Mode
from .tasks import (
    BoardProject,
    Card,
    Collision,
    Column,
    LineComment,
    Priority,
    Repository,
    Suggestions,
    Task,
    TaskChanges,
)
from .tasks import TaskState as TaskState


class Overview(Struct):
    """`limit` is how many tasks run at once, over all projects."""

    projects: list[BoardProject]
    limit: int


class BoardChanged(Event):
    """Cards come whole, and `overview` only when it changed."""

    method = "board.changed"
    cards: list[Card]
    deleted: list[str]
    overview: Overview | None


class TaskDetail(Struct):
    """Sessions come latest first."""

    task: Task
    folder_exists: bool
    sessions: list[SessionInfo]
    collisions: list[Collision]


class BoardCommand(Command[R]):
    pass


class GetOverview(BoardCommand[Overview]):
    method = "board.overview"


class ListCards(BoardCommand[list[Card]]):
    """With `per_column`, only that many from the top of each."""

    method = "board.cards"
    project_id: str
    per_column: int | None = None


class FindTasks(BoardCommand[list[str]]):
    """The ids of the tasks that hold every word of the text, in any order and case."""

    method = "board.find"
    project_id: str
    text: str


class SurveyBoard(BoardCommand[None]):
    """Looks at the tasks' folders, which the user may have edited, and updates the cards."""

    method = "board.survey"
    project_id: str


class SuggestCommands(BoardCommand[Suggestions]):
    """With no `repository_id`, for the project's first repository."""

    method = "board.suggest"
    project_id: str
    repository_id: str | None = None


class SetLimit(BoardCommand[None]):
    method = "board.set_limit"
    limit: int


class OpenBoardProject(BoardCommand[BoardProject]):
    """The project of the repository that holds `path`, which is created on first use."""

    method = "board.open_project"
    path: str


class BoardProjectCommand(BoardCommand[R]):
    project_id: str


class ConfigureBoardProject(BoardProjectCommand[None]):
    method = "board.configure_project"
    name: str | UnsetType = UNSET
    setup: str | UnsetType = UNSET
    copy: list[str] | UnsetType = UNSET


class DeleteBoardProject(BoardProjectCommand[None]):
    """Deletes its tasks too. Refused while one of them runs or has a worktree."""

    method = "board.delete_project"


class AddRepository(BoardProjectCommand[None]):
    method = "board.add_repository"
    path: str


class RemoveRepository(BoardProjectCommand[None]):
    """Refused while it has tasks, or is the project's only one."""

    method = "board.remove_repository"
    repository_id: str


class RelocateRepository(BoardProjectCommand[None]):
    """Says where a repository was moved to, and reconnects its worktrees."""

    method = "board.relocate_repository"
    repository_id: str
    path: str


class CreateTask(BoardCommand[Card]):
    """With no `repository_id`, it is for the project's first repository."""

    method = "task.create"
    project_id: str
    title: str
    description: str = ""
    column: Column = "todo"
    priority: Priority | None = None
    labels: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    repository_id: str | None = None
    in_checkout: bool = False
    base: str = ""
    caps: Caps = Caps()
    refuse_when_away: bool = False
    registries: bool = False
    after: list[str] = field(default_factory=list)
    every: str = ""


class CreateTaskForWorktree(BoardCommand[Card]):
    """For a new session that is to have its own worktree of the repository that holds `path`.
    `text` is its first message, which gives the title."""

    method = "task.for_worktree"
    path: str
    text: str


class StartTasks(BoardCommand[None]):
    """Queues all of them or none. What is left out comes from the settings.

    `detached`, `unattended`, `caps` and `allow` are as in `turn.start`, and hold for each task.
    """

    method = "task.start"
    task_ids: list[str]
    model: str | UnsetType = UNSET
    effort: Effort | UnsetType | None = UNSET
    mode: Mode | UnsetType = UNSET
    detached: bool = False
    unattended: bool = False
    caps: Caps = Caps()
    allow: list[str] = field(default_factory=list)


class FindTaskOfSession(BoardCommand[Card | None]):
    method = "task.of_session"
    session_id: str


class FindRepositoryOfSession(BoardCommand[Repository | None]):
    """That of a task's or a room's session, whose own `project` may be a worktree that is gone."""

    method = "task.repository_of_session"
    session_id: str


class TaskCommand(BoardCommand[R]):
    task_id: str


class GetTask(TaskCommand[TaskDetail]):
    method = "task.get"


class EditTask(TaskCommand[None]):
    """Changes only what is given. Once a task has started, of where it works only `base` can."""

    method = "task.edit"
    title: str | UnsetType = UNSET
    description: str | UnsetType = UNSET
    priority: Priority | UnsetType | None = UNSET
    labels: list[str] | UnsetType = UNSET
    checks: list[str] | UnsetType = UNSET
    repository_id: str | UnsetType = UNSET
    in_checkout: bool | UnsetType = UNSET
    base: str | UnsetType = UNSET
    comments: list[LineComment] | UnsetType = UNSET
    caps: Caps | UnsetType = UNSET
    refuse_when_away: bool | UnsetType = UNSET
    registries: bool | UnsetType = UNSET
    after: list[str] | UnsetType = UNSET
    every: str | UnsetType = UNSET


class MoveTask(TaskCommand[None]):
    """Puts the card above the card `before`, or else at the column's end."""

    method = "task.move"
    column: Column
    before: str | None = None


class StopTask(TaskCommand[None]):
    method = "task.stop"


class CheckTask(TaskCommand[None]):
    """Restores a missing worktree, then runs the checks. A failure goes to no agent, and a task
    whose agent has not finished keeps its state."""

    method = "task.check"
    unsandboxed: bool = False
    detached: bool = False


class ReviewTask(TaskCommand[TaskChanges]):
    method = "task.review"


class GetTaskDiff(TaskCommand[FileDiff]):
    """One file of a review."""

    method = "task.diff"
    base: str
    tree: str
    path: str


class SendComments(TaskCommand[None]):
    """Hands the task's comments to its agent as one message."""

    method = "task.send_comments"
    detached: bool = False


class ResolveConflict(TaskCommand[None]):
    """Merges the base branch into the worktree, and has the agent settle the conflicts, or
    mend the checks that fail on the result.
    What is left out comes from the task's latest session."""

    method = "task.resolve"
    model: str | UnsetType = UNSET
    mode: Mode | UnsetType = UNSET
    detached: bool = False
    unattended: bool = False
    caps: Caps = Caps()
    allow: list[str] = field(default_factory=list)


class ChooseSide(TaskCommand[None]):
    """Settles a conflict that the agent left, with one side's version of the file."""

    method = "task.choose_side"
    path: str
    side: Literal["task", "base"]


class MergeDraft(Struct):
    """`unsure` are the files in the checkout that the user may have saved, and not the task."""

    changes: TaskChanges
    message: str
    unsure: list[str]


class DraftMerge(TaskCommand[MergeDraft]):
    method = "task.draft_merge"


class MergeTask(TaskCommand[str]):
    """Returns the commit. With a `tree`, it merges only if the work is still exactly that.

    What would land has to pass the task's checks first, unless `force` is given. Of the unsure
    files, it commits only those in `include`.
    """

    method = "task.merge"
    squash: bool = True
    message: str = ""
    tree: str | None = None
    force: bool = False
    include: list[str] = field(default_factory=list)
    unsandboxed: bool = False
    detached: bool = False


class RemoveWorktree(TaskCommand[None]):
    """Unsaved work is the error `worktree_unsaved`, unless it is to be discarded.

    A branch with commits of its own always stays.
    """

    method = "task.remove_worktree"
    discard: bool = False


class DeleteTask(TaskCommand[None]):
    """Removes its worktree as `task.remove_worktree` does, and the sessions that worked there."""

    method = "task.delete"
    discard: bool = False
