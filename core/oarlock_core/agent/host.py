"""What the loop needs from the session that it runs in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..context import History
from ..protocol.entries import (
    AssistantMessage,
    Effort,
    Entry,
    PlanStep,
    ToolCall,
    ToolResult,
)
from ..protocol.feed import DraftKind, LiveTool, Phase, Retry, Wait
from ..protocol.prompts import ApprovalChoice, ApprovalPrompt, Effect, Mode, QuestionPrompt
from ..providers import Connection
from ..tools import BoundTool, SubAgents
from ..traces import Charge, Recorder
from ..workspace import Workspace
from .outages import Outages


@dataclass
class Decision:
    choice: ApprovalChoice
    feedback: str = ""


class ModelAccess(Protocol):
    """The model that the session names."""

    @property
    def effort(self) -> Effort | None: ...

    @property
    def window(self) -> int: ...

    @property
    def outages(self) -> Outages: ...

    async def connect(self) -> Connection: ...

    def is_outdated(self) -> bool:
        """Whether another model was chosen since `connect`, or its provider changed or went."""

    def learn_window(self, tokens: int) -> None: ...


class Display(Protocol):
    """What clients see of a turn before it is journalled."""

    def show_phase(self, phase: Phase, retry: Retry | None = None) -> None: ...

    def show_wait(self, wait: Wait | None) -> None: ...

    def show_delta(self, draft_id: str, index: int, kind: DraftKind, text: str) -> None: ...

    def drop_draft(self) -> None: ...

    def show_tool(self, tool: LiveTool) -> None: ...


class User(Protocol):
    """Whoever answers. Each question returns None when there is nobody to ask."""

    def grants(self) -> set[Effect]: ...

    async def approve(self, prompt: ApprovalPrompt) -> Decision | None: ...

    async def ask(self, prompt: QuestionPrompt) -> list[str] | None: ...


class Limits(Protocol):
    """What decides whether, and when, a turn goes on."""

    @property
    def detached(self) -> bool: ...

    @property
    def suspending(self) -> bool:
        """The core is stopping, and its successor is to go on with this turn."""

    async def before_request(self) -> None:
        """Waits until a model request may go out, or raises at a cap."""

    async def await_room(self, earlier_waits: int) -> None:
        """Waits until the disk is no longer full."""

    def count_usage(self, charges: Sequence[Charge]) -> None: ...

    def save_usage(self) -> None:
        """Stores and shows what was counted. So does the commit of an answer."""

    def count_request(self) -> None:
        """It is stored with the usage that is counted next."""

    def count_soon(self, count: Callable[[], None]) -> None:
        """Calls it in a moment, in place of any other that waits."""

    def count_calls(self, all_failed: bool) -> None: ...


class Hooks(Protocol):
    """The user's programs that have a say in a turn."""

    async def before_call(self, call: ToolCall, tool: BoundTool) -> tuple[ToolCall, BoundTool]:
        """The call and the tool to go on with. Raises `Refused`."""

    async def after_call(self, call: ToolCall, tool: BoundTool, result: ToolResult) -> None: ...

    async def let_stop(self, answer: AssistantMessage) -> bool:
        """False if they have given the model more to do."""


class Host(Protocol):
    @property
    def hooks(self) -> Hooks: ...

    @property
    def model(self) -> ModelAccess: ...

    @property
    def display(self) -> Display: ...

    @property
    def user(self) -> User: ...

    @property
    def limits(self) -> Limits: ...

    @property
    def workspace(self) -> Workspace: ...

    @property
    def history(self) -> History:
        """Each commit is added to it. Connecting to another model replaces it."""

    @property
    def tools(self) -> Mapping[str, BoundTool]: ...

    @property
    def team(self) -> SubAgents: ...

    @property
    def trace(self) -> Recorder: ...

    @property
    def mode(self) -> Mode: ...

    def commit(self, *entries: Entry) -> None: ...

    async def catch_up(self) -> None:
        """Commits the facts that changed, sub-agents' reports, and the messages that steer."""

    def has_steering(self) -> bool: ...

    async def await_agents(self) -> bool:
        """Waits for the sub-agents that are running. False if the model has nothing to hear."""

    def carried_over(self, through: int) -> str:
        """What a summary up to that position must keep word for word."""

    def set_plan(self, call_id: str, steps: list[PlanStep]) -> None: ...
