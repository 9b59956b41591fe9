"""Finds where a turn's work has gone, and tells the model the instructions for those parts."""

import itertools
import os
import re
from collections.abc import Iterator

from ..context import History
from ..protocol.entries import AssistantMessage, Entry, Note, ToolCall, ToolResult, UserMessage
from ..sandbox import PathPolicy
from .instructions import Instructions

MAX_PATHS = 200
PATH_ARGUMENTS = ("path", "file_path", "filePath")
WORD = re.compile(r"[^\s\"'`;&|<>()=\0]{1,300}")


def local_instructions(
    instructions: Instructions, history: History, policy: PathPolicy
) -> list[Note]:
    """For what the last step and the messages since have touched. None is told twice, unless a
    summary has replaced it."""
    recent = []
    for entry in reversed(history.entries):
        recent.append(entry)
        if isinstance(entry, AssistantMessage):
            break
    names = dict.fromkeys(name for entry in recent for name in _touched(entry, policy))
    resolved = {name for entry in recent if isinstance(entry, ToolResult) for name in entry.seen}
    paths = [
        policy.project / name if name in resolved else policy.resolve(name)
        for name in itertools.islice(names, MAX_PATHS)
        if "\0" not in name
    ]
    if not (sections := instructions.for_paths(paths)):
        return []
    told = {
        e.text for e in history.entries if isinstance(e, Note) and e.topic == "local instructions"
    }
    return [Note("local instructions", text) for text in sections if text not in told]


def _touched(entry: Entry, policy: PathPolicy) -> Iterator[str]:
    match entry:
        case UserMessage():
            yield from entry.files
        case ToolResult():
            yield from entry.seen
            yield from (change.path for change in entry.changes[:MAX_PATHS])
        case AssistantMessage():
            for call in (block for block in entry.blocks if isinstance(block, ToolCall)):
                yield from (str(call.input[name]) for name in PATH_ARGUMENTS if name in call.input)
                words = WORD.findall(str(call.input.get("command", ""))[:2000])
                yield from (word for word in words if os.path.exists(policy.project / word))
