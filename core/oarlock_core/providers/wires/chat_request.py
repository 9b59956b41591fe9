"""Encodes a request for Chat Completions, in the plainest form that servers accept."""

import re
from collections.abc import Iterator

from ...protocol.entries import Image, Text, Thinking, ToolCall
from ...protocol.frames import Json
from ...store import Blobs, content_hash
from ..dialects import Dialect
from ..messages import ModelMessage, ModelRequest, Part, ToolOutput, ToolSpec
from ..models import split
from .parts import CACHE_MARK, encode, encode_messages, encode_tools, image_url, provider_data

MAX_CALL_ID = 40
SHORT_CALL_ID = re.compile(r"[a-zA-Z0-9]{9}")
# What Google asks for in a call that its model did not make.
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
REASONING_FIELDS = ("reasoning_content", "reasoning")


def encode_request(request: ModelRequest, dialect: Dialect, blobs: Blobs) -> list[bytes]:
    # No output limit is sent: its name differs by server, and each knows its own best.
    head: Json = {"model": split(request.model.id)[1], "stream": True}
    if not dialect.has("no_stream_options"):
        head["stream_options"] = {"include_usage": True}
    if request.effort:
        head["reasoning_effort"] = request.effort
    if request.prefix.tools:
        head["tools"] = encode_tools(request, dialect, _tool)
    encoder = ChatEncoder(dialect, blobs)
    marks_cache = request.cache and encoder.takes_marks
    system = encoder.content([Text(request.prefix.system)])
    if marks_cache and isinstance(system, list):
        system[-1].update(CACHE_MARK)
    head["messages"] = [{"role": "system", "content": system}]
    return [encode(head)[:-2], *encode_messages(request, encoder.encode, marks_cache), b"]}"]


def _tool(tool: ToolSpec) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
    return {"type": "function", "function": function}


class ChatEncoder:
    """Writes each of Oarlock's messages as one or more of the API's."""

    def __init__(self, dialect: Dialect, blobs: Blobs) -> None:
        self._dialect, self._blobs = dialect, blobs
        self.takes_marks = dialect.has("cache_marks") and not dialect.has("no_cache_marks")

    def encode(self, message: ModelMessage, index: int, mark: Json) -> bytes:
        if message.role == "assistant":
            return b"," + encode(self._answer(message.parts))
        items = list(self._from_user(message.parts))
        if mark:
            items[-1]["content"][-1].update(mark)
        return b"".join(b"," + encode(item) for item in items)

    def content(self, parts: list[Text | Image]) -> str | list[Json]:
        """Only a list can be marked, and a message must not change once its mark moves on."""
        texts = [part.text for part in parts if isinstance(part, Text)]
        if len(texts) == len(parts) and not self.takes_marks:
            return "\n\n".join(texts)
        return [
            {"type": "text", "text": part.text}
            if isinstance(part, Text)
            else {"type": "image_url", "image_url": {"url": image_url(part, self._blobs)}}
            for part in parts
        ]

    def _from_user(self, parts: list[Part]) -> Iterator[Json]:
        """A tool message holds only text, so its images follow in the user's message."""
        said: list[Text | Image] = []
        for part in parts:
            if isinstance(part, ToolOutput):
                call_id, content = self._call_id(part.call_id), self.content([Text(part.text)])
                yield {"role": "tool", "tool_call_id": call_id, "content": content}
                said += [Text(f"Images from call {call_id}:"), *part.images] if part.images else []
            elif isinstance(part, Text | Image):
                said.append(part)
        if said and isinstance(parts[0], ToolOutput) and self._dialect.has("answer_after_results"):
            yield {"role": "assistant", "content": "Noted."}
        if said:
            yield {"role": "user", "content": self.content(said)}

    def _answer(self, parts: list[Part]) -> Json:
        texts = [part for part in parts if isinstance(part, Text)]
        answer: Json = {"role": "assistant", "content": "\n\n".join(part.text for part in texts)}
        if texts and (extra := provider_data(texts[0], "extra_content")):
            answer["extra_content"] = extra
        thought = next((part for part in parts if isinstance(part, Thinking)), None)
        if thought and not self._dialect.has("no_reasoning_back"):
            answer |= _reasoning(thought, answer["content"])
        if self._dialect.has("needs_reasoning") and not answer.keys() & {*REASONING_FIELDS}:
            answer["reasoning_content"] = " "
        if calls := [self._call(part) for part in parts if isinstance(part, ToolCall)]:
            if self._dialect.has("needs_signature"):
                calls[0].setdefault("extra_content", UNSIGNED)
            answer["tool_calls"] = calls
        return answer

    def _call(self, call: ToolCall) -> Json:
        function = {"name": call.name, "arguments": encode(call.input).decode()}
        encoded = {"id": self._call_id(call.id), "type": "function", "function": function}
        extra = provider_data(call, "extra_content")
        return encoded | {"extra_content": extra} if extra else encoded

    def _call_id(self, call_id: str) -> str:
        if self._dialect.has("short_call_ids"):
            fits = SHORT_CALL_ID.fullmatch(call_id)
            return call_id if fits else content_hash(call_id.encode())[:9]
        return call_id if len(call_id) <= MAX_CALL_ID else f"call_{content_hash(call_id.encode())}"


def _reasoning(thought: Thinking, text: str) -> Json:
    """Reasoning goes back in the field that it came in, which its signature names."""
    if details := provider_data(thought, "reasoning_details"):
        return {"reasoning_details": details}
    if thought.signature == "content":
        thinking = {"type": "thinking", "thinking": [{"type": "text", "text": thought.text}]}
        return {"content": [thinking, *([{"type": "text", "text": text}] if text else [])]}
    return {thought.signature: thought.text} if thought.signature in REASONING_FIELDS else {}
