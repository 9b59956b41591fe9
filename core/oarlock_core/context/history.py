"""The journal as the model sees it. Appending an entry changes nothing before it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeGuard

import msgspec

from ..protocol.app import Model
from ..protocol.entries import (
    AgentReport,
    AssistantMessage,
    Block,
    Compaction,
    Effort,
    Entry,
    HookRun,
    Image,
    Note,
    RedactedThinking,
    Revert,
    Rewind,
    SetAside,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    UserMessage,
)
from ..providers import (
    EncodingCache,
    ModelMessage,
    ModelRequest,
    Part,
    Prefix,
    ToolOutput,
    ToolSpec,
)
from ..tools import follow_jobs, seen
from .notes import STANDING, hook_text, report_text, wrap

PRUNED = "[This output was dropped to save space. Run the call again if you need it.]"
NO_IMAGE = "[An image was here, but this model or provider does not take it.]"
# These are found out after the user's message is stored, which should still be read last.
LEADING = ("project", "servers")
THOUGHTS = (Thinking, RedactedThinking)


def estimate(item: Part | str | object) -> int:
    """Tokens. Bytes are a fair measure for English and Chinese alike."""
    if isinstance(item, Image):
        return item.width * item.height // 750 + 1
    if isinstance(item, ToolOutput):
        return estimate(item.text) + sum(map(estimate, item.images)) + 15
    text = item.text if isinstance(item, Text | Thinking) else item
    data = text.encode() if isinstance(text, str) else msgspec.json.encode(text)
    return len(data) * 2 // 7 + 1


class History:
    """`entries` are the visible ones, from the latest summary's cut on."""

    def __init__(
        self, prefix: Prefix, entries: Iterable[Entry], model: str, takes_images: bool
    ) -> None:
        self.frozen = prefix
        self.model = model
        self.takes_images = takes_images
        self.entries = list(entries)
        self._build()

    def _build(self) -> None:
        self.summary: Compaction | None = None
        self._pruned_through = self._images_from = self._thinking_from = self._data_from = 0
        self._tools_aside: set[str] = set()
        for entry in self.entries:
            self._note_break(entry)
        if summary := self.summary:
            self.entries = [e for e in self.entries if e.position > summary.through or e is summary]
        self.entries = without_blocked(self.entries)
        self.messages: list[ModelMessage] = []
        self._encoded = EncodingCache()
        self.told: dict[str, str] = {}
        self.seen: dict[str, str] = {}
        self.jobs: set[str] = set()  # Those that the model believes to be running.
        self.call_ids: dict[str, int] = {}
        self._answered_in: dict[str, int] = {}
        joined = [e.text for e in self.entries if isinstance(e, Note) and e.topic == "tools"]
        tools = msgspec.json.decode(joined[-1], type=list[ToolSpec]) if joined else []
        tools = [tool for tool in tools if tool.name not in self._tools_aside]
        self.prefix = Prefix(self.frozen.system, [*self.frozen.tools, *tools])
        self.tokens = estimate(self.prefix)
        if self.summary:
            self._extend("user", [Text(wrap("summary", self.summary.summary or ""))])
        for entry in self.entries:
            self._project(entry)

    def _note_break(self, entry: Entry) -> bool:
        """Thinking is bound to all that precedes it, so it cannot outlive a change to that."""
        if isinstance(entry, Compaction):
            if entry.summary is None:
                self._pruned_through = entry.through
            else:
                self.summary = entry
        elif isinstance(entry, SetAside):
            if entry.what == "images":
                self._images_from = entry.position
            elif entry.what == "thinking":
                self._data_from = entry.position
            elif entry.model == self.model:
                self._tools_aside |= {*(entry.tools or ())}
        elif isinstance(entry, Note):
            if entry.topic != "tools":
                return False
            self._tools_aside = set()
        elif not (isinstance(entry, AssistantMessage) and entry.model != self.model):
            return False
        self._thinking_from = entry.position + 1
        return True

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        if self._note_break(entry) or _blocks_message(entry):
            self._build()
        else:
            self._project(entry)

    def _project(self, entry: Entry) -> None:
        if isinstance(entry, ToolResult) and entry.call_id not in self.call_ids:
            return  # An external agent's changes that none of its calls explains.
        is_answer = isinstance(entry, AssistantMessage)
        self._extend("assistant" if is_answer else "user", list(self.parts_of(entry)))
        if isinstance(entry, Note) and entry.topic in LEADING:
            parts = self.messages[-1].parts
            parts.insert(sum(isinstance(part, ToolOutput) for part in parts), parts.pop())
        match entry:
            case Note() if entry.topic in STANDING:
                self.told[entry.topic] = entry.text
            case ToolResult():
                if entry.position > self._pruned_through or entry.tool != "read":
                    self.seen |= {k: seen.merge(self.seen.get(k), v) for k, v in entry.seen.items()}
                follow_jobs(self.jobs, entry.text if entry.tool in ("bash", "job") else "")
            case Note(topic="event"):
                follow_jobs(self.jobs, entry.text)
            case AssistantMessage(usage=usage) if usage and entry.position >= self._thinking_from:
                # The provider's count replaces the estimate, if it made one.
                if counted := usage.sent:
                    self.tokens = counted + usage.output

    def _extend(self, role: str, parts: list[Part]) -> None:
        if not parts:
            return
        if not self.messages or self.messages[-1].role != role:
            self.messages.append(ModelMessage("user" if role == "user" else "assistant", []))
        # An external agent's calls overlap, yet each result must follow its own call.
        first, last = parts[0], len(self.messages) - 1
        at = self._answered_in[first.call_id] if isinstance(first, ToolOutput) else last
        message = self.messages[at]
        message.parts += parts
        del self._encoded.messages[at:]
        self.tokens += sum(map(estimate, parts))
        for part in parts:
            if isinstance(part, ToolCall):
                self.call_ids[part.id] = len(self.call_ids)
                self._answered_in[part.id] = len(self.messages)
            elif isinstance(part, ToolOutput):
                message.parts.sort(key=self._rank)

    def _rank(self, part: Part) -> int:
        """Results come first, in the order of their calls."""
        return self.call_ids[part.call_id] if isinstance(part, ToolOutput) else len(self.call_ids)

    def parts_of(self, entry: Entry) -> Iterator[Part]:
        shows_images = self.takes_images and entry.position > self._images_from
        match entry:
            case UserMessage():
                yield from (image if shows_images else Text(NO_IMAGE) for image in entry.images)
                yield from [Text(entry.text)] if entry.text.strip() else []
            case Note() if entry.topic != "tools":
                yield Text(wrap(entry.topic, entry.text))
            case HookRun() if text := hook_text(entry):
                yield Text(wrap("hook", text))
            case AgentReport():
                yield Text(wrap("sub-agent", report_text(entry)))
            case AssistantMessage() if entry.stop_reason != "refusal":
                keeps = entry.position >= self._thinking_from and entry.stop_reason != "interrupted"
                blocks = [b for b in entry.blocks if keeps or not isinstance(b, THOUGHTS)]
                while blocks and isinstance(blocks[-1], THOUGHTS):
                    blocks.pop()
                own = entry.model == self.model and entry.position > self._data_from
                yield from blocks if own else map(_without_provider_data, blocks)
            case ToolResult():
                text, images = entry.text.strip("\n") or "[no output]", entry.images
                if entry.position <= self._pruned_through and (len(text) > len(PRUNED) or images):
                    text, images = PRUNED, []
                if images and not shows_images:
                    text, images = NO_IMAGE, []
                yield ToolOutput(entry.call_id, text, images, entry.status != "ok")
            case Revert() | Rewind() if _tells_of_files(entry):
                verb = "undid" if entry.undone else "restored"
                files = ", ".join(entry.paths[:50]) + (", and more" if entry.paths[50:] else "")
                text = f"The user {verb} your changes to: {files}. Read them again before use."
                yield Text(wrap("event", text))

    def request_for(self, model: Model, effort: Effort | None) -> ModelRequest:
        return ModelRequest(model, effort, self.prefix, self.messages, encoded=self._encoded)

    def parts(self) -> Iterator[Part]:
        return (part for message in self.messages for part in message.parts)

    def has_thinking(self) -> bool:
        return any(
            isinstance(part, THOUGHTS) or getattr(part, "provider_data", None)
            for part in self.parts()
        )

    def has_images(self) -> bool:
        return any(
            isinstance(part, Image) or getattr(part, "images", None) for part in self.parts()
        )

    @property
    def awaits_user(self) -> bool:
        return not self.messages or self.messages[-1].role == "assistant"


def _blocks_message(entry: Entry) -> TypeGuard[HookRun]:
    refusal = ("UserPromptSubmit", "blocked")
    return isinstance(entry, HookRun) and (entry.event, entry.outcome) == refusal


def without_blocked(entries: Sequence[Entry]) -> list[Entry]:
    """A message that a hook refused goes, and what was attached to it."""
    blocked = {entry.subject for entry in entries if _blocks_message(entry)}
    kept: list[Entry] = []
    for entry in entries:
        if entry.id in blocked:
            while kept and isinstance(kept[-1], Note) and kept[-1].topic in ("skill", "file"):
                kept.pop()
        elif not (isinstance(entry, HookRun) and entry.subject in blocked):
            kept.append(entry)
    return kept


def _without_provider_data(block: Block) -> Block:
    if isinstance(block, Text | ToolCall) and block.provider_data:
        return msgspec.structs.replace(block, provider_data=msgspec.UNSET)
    return block


def _tells_of_files(entry: Revert | Rewind) -> bool:
    """When the conversation went back with the files, the model has nothing to unlearn."""
    return bool(entry.paths) and not (isinstance(entry, Rewind) and entry.resume_from is not None)
