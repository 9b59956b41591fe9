"""A folder's changes, and what the user does with them in git and on its host.

Paths are relative to `project`, which may be any folder of the repository.
"""

from typing import Literal

from msgspec import Struct

from .changes import ChangeKind, FileDiff
from .commands import Command, R
from .tasks import LineComment

ChangeScope = Literal["turn", "session", "uncommitted", "branch"]
ChangeArea = Literal["staged", "unstaged", "untracked", "conflicted", "branch", "recorded"]
GitOperation = Literal["merge", "rebase", "cherry-pick", "revert"]
PullRequestState = Literal["open", "draft", "merged", "closed"]
CheckOutcome = Literal["pending", "passed", "failed", "skipped"]


class GitState(Struct, frozen=True):
    """`branch` is null on a detached head, and `head` before the first commit. `ahead` and
    `behind` count against `upstream`. `base` is the branch that this one would merge into."""

    branch: str | None
    head: str | None
    upstream: str | None
    ahead: int
    behind: int
    base: str | None
    is_worktree: bool
    operation: GitOperation | None


class ListedChange(Struct, frozen=True):
    """One file in one area. A `recorded` one is from a session's journal, and has `change_ids`.

    An untracked file that looks like a `secret` is staged only when it is named.
    """

    path: str
    kind: ChangeKind
    area: ChangeArea
    change_ids: list[str] = []
    secret: bool = False


class Discard(Struct, frozen=True):
    """A discarded change that can still be brought back."""

    id: str
    path: str
    at: int


class ChangeListing(Struct, frozen=True):
    """`omitted` counts the files past the limit. `discards` are the latest, newest first."""

    files: list[ListedChange]
    omitted: int = 0
    discards: list[Discard] = []


class LineCount(Struct, frozen=True):
    path: str
    area: ChangeArea
    added: int
    removed: int


class ShownDiff(Struct, frozen=True):
    """`version` names exactly what was shown. `text` is the whole new side, up to 1 MB."""

    diff: FileDiff
    version: str = ""
    text: str | None = None


class PullRequestCheck(Struct, frozen=True):
    id: str
    name: str
    outcome: CheckOutcome
    url: str | None


class PullRequestComment(Struct, frozen=True):
    id: str
    author: str
    text: str
    path: str | None = None
    line: int | None = None


class PullRequest(Struct, frozen=True):
    number: int
    title: str
    url: str
    state: PullRequestState
    checks: list[PullRequestCheck]
    comments: list[PullRequestComment]


class Pushed(Struct, frozen=True):
    """`url` is the pull request's if `opened`, or else the page on which one can be made."""

    remote: str
    branch: str
    url: str | None = None
    opened: bool = False


class GitCommand(Command[R]):
    project: str


class GetGitState(GitCommand[GitState | None]):
    """Null outside a repository."""

    method = "git.state"


class ListChanges(GitCommand[ChangeListing]):
    """`turn` and `session` need a `session_id`, and work without git."""

    method = "git.changes"
    scope: ChangeScope = "uncommitted"
    session_id: str | None = None


class CountLines(GitCommand[list[LineCount]]):
    """Apart from `git.changes`, since it has to read every file."""

    method = "git.line_counts"
    scope: ChangeScope = "uncommitted"
    session_id: str | None = None


class ShowDiff(GitCommand[ShownDiff]):
    method = "git.diff"
    file: ListedChange
    session_id: str | None = None


class ApplyToFile(GitCommand[None]):
    """Acts on a file, or on one of its hunks. Refuses if `version` is no longer the file's."""

    method = "git.apply"
    action: Literal["stage", "unstage", "discard"]
    file: ListedChange
    version: str | None = None
    hunk: int | None = None


class StageAll(GitCommand[None]):
    method = "git.stage_all"
    staged: bool = True


class UndoDiscard(GitCommand[None]):
    """Edits made since are kept. If they conflict, nothing changes."""

    method = "git.undo_discard"
    discard_id: str


class DraftCommitMessage(GitCommand[str]):
    """Has the model describe what `git.commit` would take. Secret files are left out."""

    method = "git.draft_message"
    model: str
    session_id: str | None = None


class CommitChanges(GitCommand[str]):
    """Commits what is staged, or else all but secrets. Returns the commit's hash."""

    method = "git.commit"
    message: str


class ListBranches(GitCommand[list[str]]):
    """Local branches, then those that only a remote has; the latest first."""

    method = "git.branches"


class SwitchBranch(GitCommand[None]):
    method = "git.switch"
    branch: str
    create: bool = False


class PushBranch(GitCommand[Pushed]):
    """Never forces. With `pull_request` it also opens one, unless the branch has one."""

    method = "git.push"
    pull_request: bool = False
    title: str = ""
    body: str = ""


class GetPullRequest(GitCommand[PullRequest | None]):
    """The current branch's. Null without one, or without `gh` or `glab`."""

    method = "git.pull_request"


class DescribeFeedback(GitCommand[str]):
    """A message for the agent about a failed check, with its log, or about a comment."""

    method = "git.feedback"
    feedback_id: str


class DescribeReview(GitCommand[str]):
    """Comments on lines as one message for the agent."""

    method = "git.review_message"
    comments: list[LineComment]


class PushTask(Command[Pushed]):
    """Commits a task's work on its branch, and pushes that. The task stays as it is."""

    method = "task.push"
    task_id: str
    pull_request: bool = False
    message: str = ""
