"""Requests and answers, in no provider's own format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Raw, Struct

from ..protocol.app import Model
from ..protocol.entries import Block, Effort, Image, Usage
from ..protocol.errors import OarlockError
from ..protocol.feed import DraftKind
from .dialects import Dialect

OnDelta = Callable[[int, DraftKind, str], None]
# Each report holds the request's whole usage so far.
OnUsage = Callable[[Usage], None]
Remedy = Literal[
    "wait", "resend", "reconnect", "compact", "drop_thinking", "drop_images", "drop_tools"
]


class ToolSpec(Struct, frozen=True):
    name: str
    description: str
    input_schema: dict[str, Any]


class Prefix(Struct, frozen=True):
    """What starts every request of a session."""

    system: str
    tools: list[ToolSpec]


class ToolOutput(Struct, frozen=True):
    call_id: str
    text: str
    images: list[Image]
    is_error: bool


Part = Block | Image | ToolOutput


@dataclass(slots=True)
class ModelMessage:
    role: Literal["user", "assistant"]
    parts: list[Part]


@dataclass
class EncodingCache:
    """A conversation's tools and first messages, as they were sent in that dialect, so that a step
    encodes only what is new. Whoever changes a message drops those from it on."""

    dialect: Dialect | None = None
    tools: Raw | None = None
    messages: list[bytes] = field(default_factory=list)


@dataclass
class ModelRequest:
    model: Model
    effort: Effort | None
    prefix: Prefix
    messages: Sequence[ModelMessage]
    cache: bool = True
    encoded: EncodingCache = field(default_factory=EncodingCache)


@dataclass
class Completion:
    blocks: list[Block] = field(default_factory=list)
    stop_reason: str = "end_turn"
    usage: Usage | None = None
    request_id: str | None = None


class ProviderError(OarlockError):
    """A failed request, with what might make the next attempt work.

    `retry_after` is the wait that the provider named, in seconds, however long. `answered` is
    false if no response began. `address` is the provider's base URL. `status` and `text`
    are those of a refusal.
    """

    remedy: Remedy | None = None
    retry_after: float | None = None
    window: int | None = None
    answered: bool = True
    address: str = ""
    status: int = 0
    text: str = ""

    @property
    def retryable(self) -> bool:
        """Whether the same request may succeed later."""
        return self.remedy == "wait"

    @property
    def may_be_overflow(self) -> bool:
        """Servers word an overflow in many ways, so any unexplained refusal may be one."""
        return self.problem.code == "provider_rejected" and self.status in (400, 413, 422)
