"""The journal: finished facts, appended and never changed. Times are Unix milliseconds."""

from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

from .changes import ChangedFile, FileChange, FileDiff, Uncaptured
from .errors import Problem
from .prompts import ApprovalChoice, Mode, Ruling

Effort = Literal["low", "medium", "high", "xhigh", "max"]
Outcome = Literal["completed", "failed", "cancelled", "interrupted"]

# What models call the folder that they give beside a command.
FOLDER_NAMES = ("workdir", "cwd", "working_directory", "working_dir", "directory", "dir_path")


class Image(Struct, frozen=True):
    hash: str
    media_type: str
    width: int
    height: int


class Usage(Struct):
    """Tokens. The first four are disjoint; `reasoning` is a part of `output`."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0

    @property
    def sent(self) -> int:
        """The whole request, cached or not."""
        return self.input + self.cache_read + self.cache_write


# What a provider attached to a block and wants back. It goes only to the model that made it.
ProviderData = dict[str, Any]


class Text(Struct, tag="text"):
    text: str
    provider_data: ProviderData | UnsetType = UNSET


class Thinking(Struct, tag="thinking"):
    text: str
    signature: str = ""
    provider_data: ProviderData | UnsetType = UNSET


class RedactedThinking(Struct, tag="redacted_thinking"):
    data: str


class ToolCall(Struct, tag="tool_call"):
    """A call with a `defect` did not arrive whole, and never runs."""

    id: str
    name: str
    input: dict[str, Any]
    defect: str | None = None
    provider_data: ProviderData | UnsetType = UNSET

    @property
    def subject(self) -> str:
        """What it acts on, in one line."""
        names = ("command", "pattern", "path", "url", "task_name", "id")
        subject = next(filter(None, map(self.input.get, names)), "")
        folder = next(filter(None, map(self.input.get, FOLDER_NAMES)), ".")
        if self.input.get("command") and folder not in (".", "./"):
            subject = f"cd {folder} && {subject}"
        return " ".join(str(subject)[:400].split())[:200]


Block = Text | Thinking | RedactedThinking | ToolCall


class Fact(Struct, kw_only=True, tag_field="kind"):
    """`position` rises through a session, with gaps after a rewind. Turns count from 1."""

    id: str = ""
    position: int = 0
    at: int = 0
    turn: int | None = None


class TurnStarted(Fact, tag="turn_started"):
    request_id: str


class Resumed(Fact, tag="resumed"):
    """The turn went on in a new core, or after a `full_disk`. `crashed` says that it was at work
    when the last core died."""

    crashed: bool
    full_disk: bool = False


class UnknownEntry(Fact, tag="unknown"):
    """Stands for a stored entry that this version cannot read."""

    stored_kind: str


class RefusedCall(Struct, frozen=True):
    """A call that needed an answer when nobody was there to give one."""

    tool: str
    subject: str


Origin = Literal["checks_failed", "merge_conflict", "continue", "room", "review_request", "review"]


class UserMessage(Fact, tag="user"):
    """`request_id` is that of the `turn.start` that sent it.

    With an `origin`, the board wrote it in the user's place, for that reason.
    """

    request_id: str
    text: str
    images: list[Image] = []
    skills: list[str] = []
    files: list[str] = []
    origin: Origin | None = None


class Note(Fact, tag="note"):
    """A message to the model that the transcript hides. `tools` holds MCP tools' definitions."""

    topic: Literal[
        "environment",
        "project",
        "instructions",
        "local instructions",
        "mode",
        "skills",
        "roles",
        "tools",
        "servers",
        "skill",
        "command",
        "file",
        "event",
        "undo",
        "teammate",
    ]
    text: str


class AssistantMessage(Fact, tag="assistant"):
    """Replaces the draft of the same id. `cost` is in US dollars, null when unknown."""

    model: str
    blocks: list[Block]
    stop_reason: str
    usage: Usage | None = None
    cost: float | None = None


class Approval(Fact, tag="approval"):
    call_id: str
    rulings: list[Ruling]
    choice: ApprovalChoice
    feedback: str = ""


class ToolResult(Fact, tag="tool_result"):
    """`text` is what the model reads. `diff` comes with an edit or a write.

    `seen` says of each file that the model looked at which content it saw, and how much of it.
    """

    call_id: str
    tool: str
    status: Literal["ok", "failed", "denied", "interrupted"]
    text: str
    images: list[Image] = []
    duration_ms: int | None = None
    exit_code: int | None = None
    diff: FileDiff | None = None
    seen: dict[str, str] = {}
    changes: list[FileChange] = []
    uncaptured: list[Uncaptured] = []
    refused: list[RefusedCall] = []


HookEvent = Literal[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "SubagentStop",
    "Notification",
    "Command",  # a program in the text of a slash command
]


class HookRun(Fact, tag="hook"):
    """A hook from the file at `path` ran, for the call or the message whose id is `subject`.

    `output` is for the user, and `context` for the model. A message that a hook `blocked` is
    never sent.
    """

    event: HookEvent
    command: str
    path: str
    outcome: Literal["ok", "blocked", "failed", "timed_out", "no_sandbox", "interrupted"]
    subject: str = ""
    exit_code: int | None = None
    output: str = ""
    context: str = ""
    duration_ms: int = 0
    changes: list[FileChange] = []
    uncaptured: list[Uncaptured] = []


class AgentReport(Fact, tag="agent_report"):
    """How a sub-agent's turn ended, and what it changed. `text` is its answer, cut if long."""

    session_id: str
    task_name: str
    agent_turn: int
    outcome: Outcome
    text: str
    problem: Problem | None = None
    changes: list[FileChange] = []
    uncaptured: list[Uncaptured] = []
    refused: list[RefusedCall] = []


class PlanStep(Struct, frozen=True):
    step: str
    status: Literal["pending", "in_progress", "completed"]


class Plan(Fact, tag="plan"):
    """The whole plan, never empty. Its card stands at `anchor`, the call that began it."""

    steps: list[PlanStep]
    anchor: str
    updates: int


class Compaction(Fact, tag="compaction"):
    """Up to position `through`, the model sees `summary`, or if that is null no tool output."""

    trigger: Literal["manual", "near_limit", "overflow"]
    through: int
    summary: str | None
    tokens_before: int
    tokens_after: int
    cost: float | None = None


class SetAside(Fact, tag="set_aside"):
    """The provider rejected earlier thinking or images, so they are no longer sent.

    Or it rejected these `tools`, which stay aside until the model or the tools change.
    """

    what: Literal["thinking", "images", "tools"]
    detail: str
    tools: list[str] | UnsetType = UNSET
    model: str | UnsetType = UNSET


class Revert(Fact, tag="revert"):
    """Changes, by id, that were undone or redone. The databases `in_use` were left as they are."""

    undone: list[str]
    redone: list[str]
    paths: list[str]
    in_use: list[str] = []


class Rewind(Fact, tag="rewind"):
    """The conversation goes on from position `resume_from`; null when only files went back.

    `reverses` is the id of the rewind that this one takes back.
    """

    resume_from: int | None
    undone: list[str]
    redone: list[str]
    paths: list[str]
    reverses: str | None = None
    in_use: list[str] = []


class TurnEnded(Fact, tag="turn_ended"):
    """A completed turn in `plan` mode is where a client offers to carry the plan out."""

    outcome: Outcome
    mode: Mode
    problem: Problem | None = None
    files: list[ChangedFile] = []
    uncaptured: list[Uncaptured] = []
    refused: list[RefusedCall] = []


Entry = (
    TurnStarted
    | UserMessage
    | Note
    | AssistantMessage
    | Approval
    | ToolResult
    | HookRun
    | AgentReport
    | Plan
    | Compaction
    | SetAside
    | Revert
    | Rewind
    | TurnEnded
    | Resumed
    | UnknownEntry
)
