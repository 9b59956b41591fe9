"""Runs, their spans, and the commands that read them. Times are Unix milliseconds."""

from typing import Literal

from msgspec import Struct

from .commands import Command, R
from .entries import Origin, Usage
from .errors import Problem

RunStatus = Literal["running", "completed", "failed", "cancelled", "interrupted"]
RunKind = Literal["turn", "compaction", "rewind", "commit_message"]
SpanKind = Literal["model", "tool", "hook", "compaction", "rewind"]
Permission = Literal["allowed", "approved", "denied", "refused"]
PayloadPart = Literal["messages", "request", "system", "tools", "response"]

# The only keys that a span may carry, so nothing private gets in by accident.
AttributeKey = Literal[
    "model",
    "effort",
    "attempts",
    "retried_for",
    "stop_reason",
    "request_id",
    "request_bytes",
    "subject",
    "call_id",
    "permission_reason",
    "effects",
    "approval_wait_ms",
    "sandboxed",
    "exit_code",
    "output_chars",
    "files_changed",
    "trigger",
    "method",
    "tokens_before",
    "tokens_after",
]


class Run(Struct):
    """A turn, or a compaction or rewind outside any. `turn_id` is its first entry's.

    `title` is the session's and `prompt` the start of the turn's message, whose `origin` is as
    in `UserMessage`. A sub-agent's run has a `lead_id`. Unknown figures are null.
    """

    id: str
    kind: RunKind
    session_id: str
    project: str
    title: str
    model: str
    started_at: float
    ended_at: float | None = None
    status: RunStatus = "running"
    lead_id: str | None = None
    turn: int | None = None
    turn_id: str | None = None
    position: int = 0
    prompt: str = ""
    model_calls: int = 0
    tool_calls: int = 0
    tokens: int = 0
    cost: float | None = None
    problem: Problem | None = None
    cost_is_partial: bool = False
    origin: Origin | None = None


class Span(Struct):
    """A tool's parent is the model call that asked for it; a summary's is its compaction.

    `number` counts the run's model calls from 1. `target_id` is the message, call or entry in
    the conversation, near `position`. `permission` is `allowed` without a question, `approved`
    or `denied` by the user, or `refused` by the mode or for want of anybody to ask.
    """

    id: str
    kind: SpanKind
    name: str
    started_at: float
    parent_id: str | None = None
    ended_at: float | None = None
    status: RunStatus = "running"
    number: int | None = None
    first_token_ms: float | None = None
    usage: Usage | None = None
    cost: float | None = None
    cost_is_partial: bool = False
    permission: Permission | None = None
    attributes: dict[AttributeKey, str | int | bool] = {}
    problem: Problem | None = None
    target_id: str | None = None
    position: int | None = None
    child_run_id: str | None = None
    missed_cache: bool = False


class Completeness(Struct, frozen=True):
    """Of the answers and tool results in the journal, how many have a span."""

    recorded: int
    expected: int


class RunDetail(Struct, frozen=True):
    """Spans come in the order in which they were recorded. `more` says that a limit left some out.

    Only a turn has `completeness`, which comes with its last spans.
    """

    run: Run
    spans: list[Span]
    completeness: Completeness | None
    more: bool = False


class RunStats(Struct, frozen=True):
    """The rate and the median are over ended runs. `unpriced` runs cost more than is known."""

    runs: int
    success_rate: float | None
    median_ms: float | None
    tokens: int
    cost: float | None
    unpriced: int


class RunPage(Struct, frozen=True):
    """Latest first. `today` covers all runs since `day_start`, whatever the filter."""

    runs: list[Run]
    more: bool
    today: RunStats


class Section(Struct, frozen=True):
    """`label` is a message's role or a tool's name, or empty."""

    label: str
    text: str


class Payload(Struct, frozen=True):
    """`size` counts the characters of the whole. With `absent`, the span has no such part."""

    state: Literal["present", "expired", "absent"]
    sections: list[Section] = []
    size: int = 0
    truncated: bool = False


class CacheMiss(Struct, frozen=True):
    """The first thing that changed since the session's call before, with a little of each side.

    `subject` is a setting's name, or a message's number from 1. With `expired` and `unchanged`
    nothing changed, and `gap_ms` is or is not long enough to explain the miss.
    """

    cause: Literal["model", "tools", "system", "setting", "message", "expired", "unchanged"]
    gap_ms: float
    subject: str = ""
    before: str = ""
    after: str = ""


class TraceCommand(Command[R]):
    pass


class ListRuns(TraceCommand[RunPage]):
    """Up to 1,000 runs that began before `before`. `app.stale` says when runs have changed."""

    method = "run.list"
    day_start: float
    query: str = ""
    status: RunStatus | None = None
    before: float | None = None
    limit: int = 100


class GetRun(TraceCommand[RunDetail]):
    """`skip` leaves out that many spans from the start, for a client that follows a long run."""

    method = "run.get"
    run_id: str
    skip: int = 0
    limit: int | None = None


class GetPayload(TraceCommand[Payload]):
    """`request` is the body as sent, and `messages` the same for reading.

    Unless `whole` is set, it is cut to 65,536 characters and 200 lines. `indented` adds white
    space to the body, and changes nothing else.
    """

    method = "run.payload"
    run_id: str
    span_id: str
    part: PayloadPart
    whole: bool = False
    indented: bool = False


class ExplainCache(TraceCommand[CacheMiss | None]):
    """Null if the call found the cache, had no call before it, or either request has expired."""

    method = "run.cache_miss"
    run_id: str
    span_id: str
