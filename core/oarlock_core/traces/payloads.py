"""A request's body, in either wire format, as text for people to read."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec

from ..protocol.entries import Block, RedactedThinking, ToolCall
from ..protocol.traces import Payload, PayloadPart, Section

MAX_CHARS, MAX_LINES = 65_536, 200
SYSTEM_ROLES = ("system", "developer")


@dataclass
class ParsedRequest:
    settings: dict[str, Any]
    tools: list[Section]
    system: list[Section]
    messages: list[Section]


def parse_request(body: bytes) -> ParsedRequest:
    settings = msgspec.json.decode(body)
    tools = [tool.get("function", tool) for tool in settings.pop("tools", [])]
    messages = [Section(m["role"], _message(m)) for m in settings.pop("messages")]
    system = [Section("", _content(settings.pop("system")))] if "system" in settings else []
    while messages and messages[0].label in SYSTEM_ROLES:
        system.append(Section("", messages.pop(0).text))
    definitions = [Section(tool["name"], _json(tool, indent=2)) for tool in tools]
    return ParsedRequest(settings, definitions, system, messages)


def _json(value: object, indent: int = 0) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=indent).decode()


def _message(message: dict[str, Any]) -> str:
    functions = (call["function"] for call in message.get("tool_calls") or ())
    calls = [f"→ {function['name']} {function['arguments']}" for function in functions]
    parts = [message.get("reasoning_content"), _content(message.get("content")), *calls]
    return "\n\n".join(filter(None, parts))


def _content(content: str | list[dict[str, Any]] | None) -> str:
    return "\n\n".join(map(_block, content)) if isinstance(content, list) else content or ""


def _block(block: dict[str, Any]) -> str:
    match block["type"]:
        case "text":
            return str(block["text"])
        case "thinking":
            return f"[thinking] {block['thinking']}"
        case "tool_use":
            return f"→ {block['name']} {_json(block['input'])}"
        case "tool_result":
            return f"← {_content(block['content'])}"
    # The checksum tells one image from another, for the reader and for a cache miss.
    return f"[{block['type']} {zlib.crc32(msgspec.json.encode(_unmarked(block))):08x}]"


def _unmarked(block: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in block.items() if key != "cache_control"}


def request_sections(body: bytes, part: PayloadPart) -> list[Section]:
    if part == "request":
        return [Section("", body.decode())]
    request = parse_request(body)
    parts = {"messages": request.messages, "system": request.system, "tools": request.tools}
    return parts.get(part, [])


def response_sections(blocks: Iterable[Block]) -> list[Section]:
    return [
        Section(block.name, _json(block.input, indent=2))
        if isinstance(block, ToolCall)
        else Section(str(block.__struct_config__.tag), block.text)
        for block in blocks
        if not isinstance(block, RedactedThinking)
    ]


def cut(sections: list[Section], whole: bool) -> Payload:
    size = sum(len(section.text) for section in sections)
    if whole or not sections:
        return Payload("present" if sections else "absent", sections, size)
    kept, chars, lines = [], MAX_CHARS, MAX_LINES
    for section in sections:
        if chars <= 0 or lines <= 0:
            break
        text = "\n".join(section.text[:chars].split("\n")[:lines])
        kept.append(Section(section.label, text))
        chars, lines = chars - len(text), lines - text.count("\n") - 1
    return Payload("present", kept, size, kept != sections)
