"""JSON-RPC 2.0, one frame a line."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from ..protocol.commands import Command
from ..protocol.contract import COMMANDS
from ..protocol.errors import OarlockError, Problem
from ..protocol.feed import Event

MAX_FRAME_BYTES = 48 * 2**20
STANDARD_CODES = {
    "bad_frame": -32700,
    "unknown_method": -32601,
    "bad_params": -32602,
    "internal": -32603,
}
APPLICATION_ERROR = -32000
RequestId = int | str | None
UNDECODABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class Request(Struct):
    method: str = ""
    id: RequestId = None
    params: Raw = Raw(b"{}")


def decode_request(line: bytes) -> Request:
    if len(line) > MAX_FRAME_BYTES:
        raise OarlockError("too_large", name="The frame", limit_mb=MAX_FRAME_BYTES // 2**20)
    try:
        return msgspec.json.decode(line, type=Request)
    except UNDECODABLE as error:
        raise OarlockError("bad_frame", detail=str(error)) from error


def decode_command(request: Request) -> Command[Any]:
    if request.method not in COMMANDS:
        raise OarlockError("unknown_method", method=request.method[:100])
    try:
        command: Command[Any] = msgspec.json.decode(request.params, type=COMMANDS[request.method])
    except UNDECODABLE as error:
        raise OarlockError("bad_params", detail=str(error)) from error
    return command


def _frame(**fields: object) -> bytes:
    return msgspec.json.encode({"jsonrpc": "2.0", **fields}) + b"\n"


def result_frame(request_id: RequestId, result: object) -> bytes:
    return _frame(id=request_id, result=result)


def error_frame(request_id: RequestId, problem: Problem) -> bytes:
    code = STANDARD_CODES.get(problem.code, APPLICATION_ERROR)
    return _frame(id=request_id, error={"code": code, "message": problem.code, "data": problem})


def event_frame(event: Event) -> bytes:
    return _frame(method=event.method, params=event)
