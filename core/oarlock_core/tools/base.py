"""What a tool is: arguments, a `prepare` step that only looks, and an action to run."""

import functools
import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol

import msgspec
from msgspec import Struct

from ..permissions import CommandPart
from ..protocol.changes import FileChange, FileDiff, Uncaptured
from ..protocol.entries import Image, PlanStep
from ..protocol.feed import Role
from ..protocol.prompts import Effect, Mode, Question
from ..providers import ToolSpec
from ..sandbox import Rule
from ..workspace import Workspace
from .arguments import repair, signature


class ToolError(Exception):
    """Its message is for the model, and says what to do instead."""


class Refused(Exception):
    """A call was not allowed. Its message is for the model."""


@dataclass
class Result:
    """A tool fills it in as it goes, so that a stopped call still reports what it did."""

    text: str = ""
    failed: bool = False
    images: list[Image] = field(default_factory=list)
    exit_code: int | None = None
    diff: FileDiff | None = None
    seen: dict[str, str] = field(default_factory=dict)
    changes: list[FileChange] = field(default_factory=list)
    uncaptured: list[Uncaptured] = field(default_factory=list)


@dataclass
class ShellCall:
    command: str
    sandboxed: bool
    reason: str | None
    parts: Sequence[CommandPart] = ()


@dataclass
class Action:
    """A call that is ready to run. A `rule` applies to all of it, whatever its effects."""

    effects: list[Effect]
    run: Callable[[Result], Awaitable[None]]
    preview: FileDiff | None = None
    shell: ShellCall | None = None
    details: str | None = None
    rule: Rule | None = None
    after_call: bool = False


class SubAgents(Protocol):
    """A session's sub-agents. Each method returns what to tell the model."""

    async def spawn(self, call_id: str, task_name: str, message: str, role: Role) -> str: ...

    async def follow_up(self, call_id: str, task_name: str, message: str) -> str: ...

    async def interrupt(self, task_name: str) -> str: ...

    async def wait_for_one(self, timeout_s: float) -> str: ...

    async def describe(self) -> str: ...


@dataclass
class ToolContext:
    """`seen` says how much the model knows of each file, in the form of `seen.py`.

    `authorise` is for what comes up while a call runs. It raises `Refused`.
    """

    call_id: str
    workspace: Workspace
    team: SubAgents
    mode: Mode
    seen: Mapping[str, str]
    show_output: Callable[[str], None]
    set_plan: Callable[[list[PlanStep]], None]
    ask: Callable[[list[Question]], Awaitable[list[str] | None]]
    authorise: Callable[[Action], Awaitable[None]]
    read_grants: Callable[[], AbstractSet[Effect]]

    @functools.cached_property
    def grants(self) -> AbstractSet[Effect]:
        return self.read_grants()

    def resolve(self, path: str) -> Path:
        if "\0" in path:
            raise ToolError("A path cannot contain a NUL character.")
        return self.workspace.policy.resolve(path)

    def confirm(self, path: str, authorised: Path) -> None:
        """A link may have been changed while the user was being asked."""
        if self.resolve(path) != authorised:
            raise ToolError(f"{path} now leads somewhere else. Read it again.")


class Tool(Struct, forbid_unknown_fields=True):
    name: ClassVar[str]
    read_only: ClassVar[bool] = False

    async def prepare(self, context: ToolContext) -> Action:
        raise NotImplementedError

    @classmethod
    def spec(cls) -> ToolSpec:
        (schema,), components = msgspec.json.schema_components([cls], ref_template="{name}")
        description = " ".join(inspect.cleandoc(cls.__doc__ or "").split())
        inlined = _inline(schema, components)
        del inlined["description"]
        return ToolSpec(cls.name, description, inlined)


@dataclass
class BoundTool:
    """A tool as a turn has it. `prepare` takes the call's arguments as they came, and `repair`
    gives them as it will understand them."""

    spec: ToolSpec
    read_only: bool
    prepare: Callable[[dict[str, Any], ToolContext], Awaitable[Action]]
    repair: Callable[[dict[str, Any]], dict[str, Any]] = dict


def bind(tool: type[Tool], handle: Callable[[Any], str] | None = None) -> BoundTool:
    """With `handle`, a call has no effects to rule on, and that function gives its result."""
    spec = tool.spec()

    async def prepare(arguments: dict[str, Any], context: ToolContext) -> Action:
        try:
            parsed = msgspec.convert(repair(arguments, spec.input_schema), tool, strict=False)
        except msgspec.ValidationError as error:
            takes = signature(spec.input_schema)
            raise ToolError(
                f"The arguments are wrong: {error}. {spec.name} takes {takes}"
            ) from error
        if handle is None:
            return await parsed.prepare(context)

        async def run(result: Result) -> None:
            result.text = handle(parsed)

        return Action([], run)

    return BoundTool(spec, tool.read_only, prepare, lambda given: repair(given, spec.input_schema))


def _inline(node: Any, components: dict[str, Any]) -> Any:
    """No references, titles or nullable unions: they cost tokens, and some servers choke."""
    if not isinstance(node, dict):
        return node
    node = dict(node)
    if choices := node.pop("anyOf", None):
        (only,) = (choice for choice in choices if choice != {"type": "null"})
        node |= only
    node |= components.get(node.pop("$ref", ""), {})
    if "enum" in node:
        node["type"] = "string"
    dropped = ("title", "additionalProperties", *(() if node.get("default") else ("default",)))
    kept = {key: value for key, value in node.items() if key not in dropped}
    if "properties" in kept:
        kept["properties"] = {k: _inline(v, components) for k, v in kept["properties"].items()}
    if "items" in kept:
        kept["items"] = _inline(kept["items"], components)
    return kept
