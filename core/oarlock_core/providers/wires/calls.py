"""Turns what a stream said about a tool call into one that any later request can carry."""

import re
from typing import Any

import msgspec

from ...protocol.entries import ToolCall
from ...protocol.stamps import new_id

LEGAL = re.compile(r"[a-zA-Z0-9_-]{1,64}")
decode_arguments = msgspec.json.Decoder(dict[str, Any]).decode


def finish_call(call_id: str, name: str, arguments: str, complete: bool) -> ToolCall:
    call = ToolCall(call_id if LEGAL.fullmatch(call_id) else f"call_{new_id()}", name, {})
    if not LEGAL.fullmatch(name):
        call.name = "invalid_call"
        call.defect = f"the tool name {name[:80]!r} is not valid"
    elif not complete:
        call.defect = "it was cut off before its arguments ended; send it again, in smaller pieces"
    else:
        try:
            call.input = decode_arguments(arguments.strip() or "{}")
        except (msgspec.DecodeError, RecursionError) as error:
            call.defect = f"its arguments are not a JSON object ({error})"
    return call
