"""Encodes a request for OpenAI's Responses API. It asks the server to store nothing."""

from collections.abc import Iterator

from ...protocol.entries import Image, Text, Thinking, ToolCall
from ...protocol.frames import Json
from ...store import Blobs, content_hash
from ..dialects import Dialect
from ..messages import ModelMessage, ModelRequest, Part, ToolOutput, ToolSpec
from ..models import split
from .parts import encode, encode_messages, encode_tools, image_url, provider_data


def encode_request(request: ModelRequest, dialect: Dialect, blobs: Blobs) -> list[bytes]:
    def encode_message(message: ModelMessage, index: int, mark: Json) -> bytes:
        parts = message.parts
        items = _answer(parts) if message.role == "assistant" else _from_user(parts, blobs)
        return b"".join(b"," + encode(item) for item in items)[0 if index else 1 :]

    pieces = encode_messages(request, encode_message)
    head: Json = {
        "model": split(request.model.id)[1],
        "stream": True,
        "store": False,
        "instructions": request.prefix.system,
    }
    reasoning = {} if dialect.has("no_summaries") else {"summary": "auto"}
    if reasoning := reasoning | ({"effort": request.effort} if request.effort else {}):
        head["reasoning"] = reasoning
    if not dialect.has("no_encrypted_reasoning"):
        head["include"] = ["reasoning.encrypted_content"]
    if request.cache and pieces and not dialect.has("no_cache_key"):
        # It routes a conversation to the machine that has its cache. Its opening tells it apart.
        head["prompt_cache_key"] = content_hash(pieces[0][:4096] + pieces[0][-4096:])
    if request.prefix.tools:
        head["parallel_tool_calls"] = True
        head["tools"] = encode_tools(request, dialect, _tool)
    return [encode(head)[:-1] + b',"input":[', *pieces, b"]}"]


def _tool(tool: ToolSpec) -> Json:
    named = {"type": "function", "name": tool.name, "description": tool.description}
    # Strict, which is the default, would make every argument required.
    return {**named, "strict": False, "parameters": tool.input_schema}


def _from_user(parts: list[Part], blobs: Blobs) -> Iterator[Json]:
    for part in parts:
        if isinstance(part, ToolOutput):
            shown = _content([Text(part.text), *part.images], blobs) if part.images else part.text
            yield {"type": "function_call_output", "call_id": part.call_id, "output": shown}
    if said := [part for part in parts if isinstance(part, Text | Image)]:
        yield {"type": "message", "role": "user", "content": _content(said, blobs)}


def _content(parts: list[Text | Image], blobs: Blobs) -> list[Json]:
    return [
        {"type": "input_text", "text": part.text}
        if isinstance(part, Text)
        else {"type": "input_image", "detail": "auto", "image_url": image_url(part, blobs)}
        for part in parts
    ]


def _answer(parts: list[Part]) -> Iterator[Json]:
    """The server pairs a reasoning item with the next by their ids, and refuses either alone.

    So an item keeps its id only after reasoning that goes back too.
    """
    reasoned = False
    for part in parts:
        if isinstance(part, Thinking) and (item := provider_data(part, "item")):
            reasoned = True
            yield item
        elif isinstance(part, Text | ToolCall):
            item_id = provider_data(part, "item_id") if reasoned else None
            yield _message(part, item_id) if isinstance(part, Text) else _call(part, item_id)


def _message(text: Text, item_id: str | None) -> Json:
    message: Json = {"type": "message", "role": "assistant", "content": text.text}
    if item_id:
        content = [{"type": "output_text", "text": text.text, "annotations": []}]
        message |= {"id": item_id, "status": "completed", "content": content}
    return message | {"phase": phase} if (phase := provider_data(text, "phase")) else message


def _call(call: ToolCall, item_id: str | None) -> Json:
    item = {"type": "function_call", "call_id": call.id, "name": call.name}
    item["arguments"] = encode(call.input).decode()
    return item | {"id": item_id} if item_id else item
