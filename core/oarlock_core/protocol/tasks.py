"""What the board holds: projects, their repositories, and tasks."""

from typing import Literal

from msgspec import Struct

from .changes import ChangeKind
from .entries import Effort, RefusedCall
from .errors import Problem
from .feed import Wait
from .prompts import Caps, Mode

Column = Literal["backlog", "todo", "in_progress", "review", "done"]
Priority = Literal["urgent", "high", "medium", "low"]
OrderKind = Literal["work", "comments", "resolve", "check", "recheck", "scheduled", "feedback"]
TaskState = Literal[
    "queued",
    "preparing",
    "running",
    "waiting",
    "checking",
    "merging",
    "planned",
    "stopped",
    "interrupted",
    "failed",
    "ready",
    "merged",
]
# In these states a task has a run. It counts against the limit, but not while `waiting`.
ACTIVE: tuple[TaskState, ...] = ("preparing", "running", "waiting", "checking")
BUSY: tuple[TaskState, ...] = ("queued", *ACTIVE, "merging")
MAX_FIXES = 3


class Repository(Struct):
    """A bare repository has no `checkout`. One that was moved or deleted no longer `exists`."""

    id: str
    name: str
    common_dir: str
    checkout: str | None
    exists: bool


class BoardProject(Struct):
    """`setup` runs in each new worktree, after the ignored files in `copy` were put there."""

    id: str
    name: str
    setup: str
    copy: list[str]
    repositories: list[Repository]


class Work(Struct):
    """`fixes` counts the failures sent back in this run; `collisions` are ids of other tasks.

    `session_id` is the session that worked last, and `files` counts those that are changed.
    It is `verified` when the agent has finished, the checks passed on these files, and they merge.
    Work that changes no file never is. `folder_missing` is of its worktree, or of its repository.
    A queued task `waits_for` those that it comes after. It is `held_by` the ones among or behind
    them that will get no further without the user. `cause` is the code of its last problem.
    """

    state: TaskState
    session_id: str | None = None
    cost: float | None = None
    added: int = 0
    removed: int = 0
    fixes: int = 0
    verified: bool = False
    collisions: list[str] = []
    wait: Wait | None = None
    files: int | None = None
    conflicted: bool = False
    fails_when_merged: bool = False
    already_committed: bool = False
    waits_for: list[str] = []
    held_by: list[str] = []
    cost_is_partial: bool = False
    folder_missing: bool = False
    cause: str | None = None


class Card(Struct):
    """Cards sort by `rank`. `revision` rises with every change to the task, on the card or not.

    It starts only `after` those tasks. `every` is a cron schedule, which is due at `next_run`.
    `assignee` is a teammate's id, and the goal is one of that room's.
    """

    id: str
    project_id: str
    title: str
    column: Column
    rank: float
    priority: Priority | None = None
    labels: list[str] = []
    work: Work | None = None
    revision: int = 0
    after: list[str] = []
    every: str = ""
    next_run: int | None = None
    assignee: str | None = None
    goal_id: str | None = None
    room_id: str | None = None


class Inherited(Struct):
    """The result of another task, which this one started from before that was merged."""

    task_id: str
    commit: str
    merge_commit: str | None = None


class TaskFolder(Struct):
    """Where a task works. In the checkout it has no `branch` of its own.

    `start` is the commit that it began from. `foreign` are paths that are not its work: the
    files copied into a worktree, or those that were already changed in the checkout.
    `setup` stands for the set-up command and the lock files, as they were when it last ran.
    On a goal's branch, all that follows the commit `vetted` is agents' work.
    """

    folder: str
    base: str
    branch: str | None
    start: str
    stage: Literal["planned", "created", "ready"] = "planned"
    foreign: list[str] = []
    inherited: list[Inherited] = []
    setup: str = ""
    vetted: str = ""


class Order(Struct, frozen=True):
    """What a queued task is to do. `recheck` takes up checks that a restart cut short, and
    `feedback` sends the `text`."""

    request_id: str
    kind: OrderKind
    model: str
    effort: Effort | None
    mode: Mode
    text: str = ""


class CheckResult(Struct, frozen=True):
    """A command that ran out of time has no exit code."""

    command: str
    exit_code: int | None
    output: str
    duration_ms: int


class AgentEnding(Struct, frozen=True):
    """Where the agent left the task. Only `ready` means that it finished."""

    state: TaskState
    problem: Problem | None = None


class MergeOrder(Struct, frozen=True):
    """A merge that was asked for, as in `task.merge`. One that nobody watches runs no `hooks`."""

    squash: bool
    message: str
    tree: str | None
    force: bool
    include: list[str]
    unsandboxed: bool
    hooks: bool = True


class MergeFailure(Struct, frozen=True):
    """The checks' results on the task's `tree` once that was merged with its base."""

    tree: str
    results: list[CheckResult]


class Suggestions(Struct, frozen=True):
    """Commands that suit a repository. Each is empty where its files make none plain."""

    setup: str
    check: str


class TaskFile(Struct, frozen=True):
    path: str
    kind: ChangeKind
    added: int
    removed: int


class TaskChanges(Struct, frozen=True):
    """The whole difference from `base` to `tree`, both hashes of git's.

    `secrets` are files that the tree leaves out, so that no commit has them.
    """

    base: str
    tree: str
    files: list[TaskFile]
    secrets: list[str] = []


class LineComment(Struct, frozen=True):
    """`quote` is the line as it was read, sign first. A removed line has its old number."""

    path: str
    line: int
    quote: str
    text: str


class Task(Struct):
    """`tree` is git's hash of its files at the last look, and `passed` of those that passed.

    An empty `base` means the branch that the repository is on when the task starts.
    With `registries`, its agent reaches the package registries without asking.
    `allow` has the rules that its work was given since it was last started, for all its checks.
    `refused` is what its last run went without, and `launch_id` names that run's launch.
    `conflicts` are the first paths that keep it from merging, and `resolving` says that they are
    those of a merge that is open in its worktree. `landing` is the commit that its base was last
    about to move to. `committed_changes` is its work, if someone else had committed that.
    `vetted` is what its place is to have. `given_caps` are those of the last command that ran it.
    """

    card: Card
    repository_id: str
    description: str
    checks: list[str]
    in_checkout: bool
    base: str
    created_at: int
    place: TaskFolder | None = None
    order: Order | None = None
    problem: Problem | None = None
    tree: str | None = None
    passed: str | None = None
    results: list[CheckResult] = []
    comments: list[LineComment] = []
    merge_commit: str | None = None
    caps: Caps = Caps()
    refuse_when_away: bool = False
    registries: bool = False
    allow: list[str] = []
    refused: list[RefusedCall] = []
    launch_id: str | None = None
    agent: AgentEnding | None = None
    conflicts: list[str] = []
    resolving: bool = False
    merge_order: MergeOrder | None = None
    merge_failure: MergeFailure | None = None
    landing: str | None = None
    committed_changes: TaskChanges | None = None
    vetted: str = ""
    given_caps: Caps = Caps()


class Collision(Struct, frozen=True):
    task_id: str
    paths: list[str]
