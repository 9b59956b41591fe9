"""A session as a document."""

import re
from collections.abc import Iterator

import msgspec

from ..protocol import PROTOCOL_VERSION
from ..protocol.entries import (
    AgentReport,
    AssistantMessage,
    Compaction,
    Entry,
    Plan,
    Revert,
    Text,
    ToolCall,
    ToolResult,
    TurnEnded,
    UserMessage,
)
from .state import SessionState


def as_json(state: SessionState) -> str:
    """The whole journal, hidden notes and what was rewound included."""
    entries = state.journal.table.after(0)
    document = {"version": PROTOCOL_VERSION, "session": state.info, "entries": entries}
    return msgspec.json.format(msgspec.json.encode(document)).decode() + "\n"


def as_markdown(state: SessionState) -> str:
    calls: dict[str, ToolCall] = {}
    blocks = [block for entry in state.journal.table.visible() for block in _blocks(entry, calls)]
    return "\n\n".join([f"# {state.info.title}", *blocks]) + "\n"


def _blocks(entry: Entry, calls: dict[str, ToolCall]) -> Iterator[str]:
    match entry:
        case UserMessage():
            yield from ("## User", entry.text, *("*[image]*" for _ in entry.images), "## Oarlock")
        case AssistantMessage():
            calls |= {block.id: block for block in entry.blocks if isinstance(block, ToolCall)}
            yield from (block.text for block in entry.blocks if isinstance(block, Text))
        # An external agent's turn may end with a result that belongs to no call.
        case ToolResult() if entry.tool != "update_plan" and entry.call_id in calls:
            yield f"**{entry.tool}** ({entry.status})"
            yield fenced(msgspec.json.encode(calls[entry.call_id].input).decode(), "json")
            yield fenced(entry.text, "text")
        case AgentReport():
            yield f"**Sub-agent {entry.task_name}** ({entry.outcome})"
            yield fenced(entry.text, "markdown")
        case Plan():
            marks = {"completed": "x", "in_progress": " ", "pending": " "}
            yield "\n".join(f"- [{marks[step.status]}] {step.step}" for step in entry.steps)
        case Compaction():
            yield "*The context was compacted here.*"
        case Revert():
            yield f"*{'Undone' if entry.undone else 'Redone'}: {', '.join(entry.paths)}*"
        case TurnEnded() if entry.outcome != "completed":
            yield f"*Turn {entry.outcome}{f': {entry.problem.code}' if entry.problem else ''}.*"


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
