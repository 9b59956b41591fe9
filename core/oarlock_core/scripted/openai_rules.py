"""What Chat Completions servers reject. A model named `deepseek-...` has DeepSeek's rules."""

from typing import Any

import msgspec

from .anthropic_rules import IMAGE_TOKENS, LEGAL_NAME, Block, blocks_of, require
from .script import Request

FIELDS = {
    "system": {"role", "content"},
    "user": {"role", "content"},
    "assistant": {"role", "content", "tool_calls", "reasoning_content", "reasoning"},
    "tool": {"role", "content", "tool_call_id"},
}
OF_ANTHROPIC = ("system", "thinking", "output_config")


def check(request: Request, window: int) -> int:
    """Returns the size of the prompt, in tokens."""
    for name in OF_ANTHROPIC:
        require(name not in request, f"Unrecognized request argument supplied: {name}")
    tools, messages = request.get("tools"), request.get("messages", [])
    require(tools is None or 0 < len(tools) <= 128, "tools: must hold 1 to 128 tools")
    for tool in tools or ():
        require(tool.get("type") == "function", "tools: type must be function")
        require(LEGAL_NAME.fullmatch(tool["function"]["name"]), "tools: illegal name")
        require(tool["function"]["parameters"].get("type") == "object", "tools: not an object")
        check_schema(tool["function"]["parameters"])
    require(messages and messages[-1]["role"] != "assistant", "messages: nothing to answer")
    for number, message in enumerate(messages):
        check_message(f"messages[{number}]", message, request["model"])
    check_pairing(messages)
    parts = (part for message in messages for part in blocks_of(message.get("content") or []))
    images = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    size = len(msgspec.json.encode([tools, messages])) - sum(map(len, images))
    tokens = size // 4 + IMAGE_TOKENS * len(images)
    require(
        tokens <= window,
        f"This model's maximum context length is {window} tokens. Your messages have {tokens}.",
    )
    return tokens


def check_schema(node: object) -> None:
    if isinstance(node, dict):
        require(node.get("type") != "array" or "items" in node, "tools: array schema missing items")
    for child in node.values() if isinstance(node, dict) else node if type(node) is list else ():
        check_schema(child)


def check_message(place: str, message: Block, model: str) -> None:
    role = message["role"]
    require(role in FIELDS and set(message) <= FIELDS[role], f"{place}: unknown role or field")
    require(message.get("content") or message.get("tool_calls"), f"{place}: empty")
    kinds = ("text", "image_url") if role == "user" else ("text",)
    for part in blocks_of(message.get("content") or []):
        require(part["type"] in kinds, f"{place}: a {role} message cannot hold {part['type']}")
    if model.startswith("deepseek") and message.get("tool_calls"):
        require(message.get("reasoning_content"), f"{place}: reasoning_content must be passed back")
    if model.startswith("gpt"):
        require("reasoning_content" not in message, f"{place}: unknown field reasoning_content")


def check_pairing(messages: list[dict[str, Any]]) -> None:
    seen: set[str] = set()
    open_calls: set[str] = set()
    for number, message in enumerate(messages):
        if message["role"] == "tool":
            answered = message["tool_call_id"]
            require(answered in open_calls, f"messages[{number}]: answers no preceding call")
            open_calls.remove(answered)
            continue
        require(not open_calls, f"messages[{number}]: each call needs its tool message first")
        require(message.get("tool_calls") != [], f"messages[{number}]: tool_calls is empty")
        for call in message.get("tool_calls", ()):
            require(0 < len(call["id"]) <= 40, "tool_calls: an id has 1 to 40 characters")
            require(call["id"] not in seen, "tool_calls: ids must be unique")
            require(LEGAL_NAME.fullmatch(call["function"]["name"]), "tool_calls: illegal name")
            msgspec.json.decode(call["function"]["arguments"], type=dict[str, Any])
            seen.add(call["id"])
            open_calls.add(call["id"])
    require(not open_calls, "the last call has no tool message")
