"""What the encoders share."""

import base64
from collections.abc import Callable
from typing import Any

import msgspec

from ...protocol.entries import Image, Text, Thinking, ToolCall
from ...protocol.frames import Json
from ...store import Blobs
from ..dialects import Dialect
from ..messages import ModelMessage, ModelRequest, ToolSpec
from ..schemas import plain_tool

CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
encode = msgspec.json.encode


def encode_tools(
    request: ModelRequest, dialect: Dialect, describe: Callable[[ToolSpec], object]
) -> msgspec.Raw:
    if request.encoded.tools is None:
        tools = request.prefix.tools
        adapted = map(plain_tool, tools) if dialect.has("plain_schemas") else tools
        request.encoded.tools = msgspec.Raw(encode([*map(describe, adapted)]))
    return request.encoded.tools


def encode_messages(
    request: ModelRequest,
    encode_message: Callable[[ModelMessage, int, Json], bytes],
    marks_cache: bool = False,
) -> list[bytes]:
    """A piece for each message. `encode_message` takes it, its index and its cache mark."""
    messages, known = request.messages, request.encoded.messages
    known += [encode_message(messages[n], n, {}) for n in range(len(known), len(messages))]
    pieces = known.copy()
    # Marking where the previous request ended finds its cache however many blocks came since.
    for index in (len(messages) - 1, len(messages) - 3) if marks_cache else ():
        if index >= 0 and messages[index].role == "user":
            pieces[index] = encode_message(messages[index], index, CACHE_MARK)
    return pieces


def image_data(image: Image, blobs: Blobs) -> str:
    return base64.b64encode(blobs.get(image.hash)).decode()


def image_url(image: Image, blobs: Blobs) -> str:
    return f"data:{image.media_type};base64,{image_data(image, blobs)}"


def provider_data(block: Text | Thinking | ToolCall, name: str) -> Any:
    """Each wire reads only the names that it wrote."""
    return block.provider_data.get(name) if block.provider_data else None
