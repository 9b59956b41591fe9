"""Encodes a request for the Messages API."""

from ...protocol.entries import Image, RedactedThinking, Text, Thinking, ToolCall
from ...protocol.frames import Json
from ...store import Blobs
from ..dialects import Dialect
from ..messages import ModelMessage, ModelRequest, Part, ToolOutput
from ..models import split
from .parts import CACHE_MARK, encode, encode_messages, encode_tools, image_data

DEFAULT_MAX_OUTPUT = 8192


def encode_request(request: ModelRequest, dialect: Dialect, blobs: Blobs) -> list[bytes]:
    model, marks_cache = request.model, request.cache and not dialect.has("no_cache_marks")
    head: Json = {
        "model": split(model.id)[1],
        "max_tokens": min(model.max_output or DEFAULT_MAX_OUTPUT, 64_000),
        "stream": True,
        "system": [
            {"type": "text", "text": request.prefix.system, **(CACHE_MARK if marks_cache else {})}
        ],
    }
    if request.prefix.tools:
        head["tools"] = encode_tools(request, dialect, lambda tool: tool)
    if model.thinking and not dialect.has("no_thinking"):
        head["thinking"] = {"type": "adaptive", "display": "summarized"}
    if request.effort:
        head["output_config"] = {"effort": request.effort}

    def encode_message(message: ModelMessage, index: int, mark: Json) -> bytes:
        content = [_block(part, blobs) for part in message.parts]
        content[-1].update(mark)
        return (b"," if index else b"") + encode({"role": message.role, "content": content})

    pieces = encode_messages(request, encode_message, marks_cache)
    return [encode(head)[:-1] + b',"messages":[', *pieces, b"]}"]


def _block(part: Part, blobs: Blobs) -> Json:
    match part:
        case Text():
            return {"type": "text", "text": part.text}
        case Thinking():
            return {"type": "thinking", "thinking": part.text, "signature": part.signature}
        case RedactedThinking():
            return {"type": "redacted_thinking", "data": part.data}
        case ToolCall():
            return {"type": "tool_use", "id": part.id, "name": part.name, "input": part.input}
        case Image():
            source = {"type": "base64", "media_type": part.media_type}
            return {"type": "image", "source": source | {"data": image_data(part, blobs)}}
        case ToolOutput():
            parts: list[Part] = [Text(part.text), *part.images]
            content = [_block(inner, blobs) for inner in parts] if part.images else part.text
            block = {"type": "tool_result", "tool_use_id": part.call_id, "content": content}
            return {**block, "is_error": True} if part.is_error else block
