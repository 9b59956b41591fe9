"""Repairs a call's arguments where their meaning is plain.

Models are trained on other agents' tools too, and mix up their names and forms.
"""

import contextlib
import re
import shlex
from typing import Any

import msgspec

from ..protocol.entries import FOLDER_NAMES
from ..protocol.frames import Json

# Each name, and what else models call it.
ALIASES = {
    "path": "file_path filepath filename file notebook_path target_file directory dir dir_path",
    "command": "cmd",
    "background": "run_in_background is_background",
    "old_string": "old_str old_text old",
    "new_string": "new_str new_text new",
    "content": "contents text file_text",
    "pattern": "query regex glob glob_pattern",
    "glob": "include",
    "ignore_case": "-i case_insensitive",
    "context": "-c context_lines",
    "before": "-b before_context",
    "after": "-a after_context",
    "output": "output_mode",
    "offset": "start_line",
    "id": "job_id job",
    "plan": "todos steps",
    "step": "content",
    "role": "subagent_type agent_type",
    "message": "prompt",
    "task_name": "name description",
}
VALUE_ALIASES = {"files_with_matches": "files", "kill": "stop", "done": "completed"}
# They explain a call, or bound what is bounded anyway, so nothing is lost without them.
REMARKS = ("description", "explanation", "justification", "reason", "prompt", "head_limit", "-n")
# Elsewhere a `timeout` counts milliseconds, and nobody means less than a second.
MILLISECONDS_FROM = 1000


def repair(arguments: dict[str, Any], schema: Json) -> dict[str, Any]:
    """For Oarlock's own tools. What cannot be placed is kept, for the error to name."""
    properties = schema.get("properties", {})
    given = {name: value for name, value in arguments.items() if value is not None}
    repaired = {name: value for name, value in given.items() if name in properties}
    for name in [name for name in given if name not in properties]:
        plain, value = _plain(name), given[name]
        meanings = [plain, *(own for own, others in ALIASES.items() if plain in others.split())]
        if plain in ("timeout", "timeout_ms") and "timeout_s" in properties:
            meanings, value = ["timeout_s"], _seconds(value, always=plain == "timeout_ms")
        meant = next((meaning for meaning in meanings if meaning in properties), None)
        if meant and meant not in repaired:
            repaired[meant] = value
        elif plain not in REMARKS:
            repaired[name] = given[name]
    if "command" in properties and "command" in repaired:
        line = repaired["command"] = _command_line(repaired["command"])
        folders = [name for name in repaired if _plain(name) in FOLDER_NAMES]
        if len(folders) == 1 and isinstance(line, str) and isinstance(repaired[folders[0]], str):
            repaired["command"] = _in_folder(line, repaired.pop(folders[0]))
    return {name: _repaired(value, properties.get(name, {})) for name, value in repaired.items()}


def _plain(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def _in_folder(line: str, folder: str) -> str:
    """As a `cd`, which rules, hooks and the user then see. If that fails, nothing runs."""
    if folder in ("", ".", "./") or not line.strip():
        return line
    place = shlex.quote(f"./{folder}" if folder.startswith("-") else folder)
    return f"cd {place} && " + (f"{{\n{line}\n}}" if re.search(r"[;&|\n]", line) else line)


def _command_line(value: Any) -> Any:
    """Codex's shell takes a list of words."""
    match value:
        case ["bash" | "sh", "-c" | "-lc", str(line)]:
            return line
        case [str(), str(), *rest] if all(isinstance(word, str) for word in rest):
            return shlex.join(value)
    return value


def _seconds(value: Any, always: bool) -> Any:
    with contextlib.suppress(TypeError, ValueError):
        return float(value) / (1000 if always or float(value) >= MILLISECONDS_FROM else 1)
    return value


def _repaired(value: Any, schema: Json) -> Any:
    value = unquoted(value, schema)
    match schema.get("type"), value:
        case "object", dict():
            return repair(value, schema)
        case "array", _:
            items = value if isinstance(value, list) else [value]
            return [_repaired(item, schema.get("items", {})) for item in items]
        case "string", {"label": str(label)}:
            return label
        case "string", str() if "enum" in schema and value not in schema["enum"]:
            plain = re.sub(r"[ -]", "_", value.strip().lower())
            plain = VALUE_ALIASES.get(plain, plain)
            return plain if plain in schema["enum"] else value
    return value


def unquoted(value: Any, schema: object) -> Any:
    """An array, an object, a number or a flag that came as a string of JSON."""
    kinds = {"array": list, "object": dict, "integer": int, "number": float, "boolean": bool}
    kind = schema.get("type") if isinstance(schema, dict) else None
    if isinstance(value, str) and isinstance(kind, str) and kind in kinds:
        with contextlib.suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(value, type=kinds[kind])
    return value


def signature(schema: Json) -> str:
    """What is valid, in short: `{path: string, output?: "content" | "files"}`."""
    if "enum" in schema:
        return " | ".join(f'"{value}"' for value in schema["enum"])
    if schema.get("type") == "array":
        return f"[{signature(schema.get('items', {}))}]"
    if schema.get("type") != "object":
        return str(schema.get("type", "any"))
    fields = (
        f"{name}{'' if name in schema.get('required', ()) else '?'}: {signature(part)}"
        for name, part in schema.get("properties", {}).items()
    )
    return f"{{{', '.join(fields)}}}"
