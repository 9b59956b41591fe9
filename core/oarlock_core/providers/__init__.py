"""Model providers. An SDK is imported only when its provider is first used."""

from .agents import AgentList, is_external
from .catalogue import Catalogue, ModelOrigin
from .connection import Connection
from .diagnosis import diagnose
from .messages import (
    Completion,
    EncodingCache,
    ModelMessage,
    ModelRequest,
    OnDelta,
    Part,
    Prefix,
    ProviderError,
    ToolOutput,
    ToolSpec,
)
from .models import split
from .presets import AGENT_PRESETS, PRESETS
from .schemas import blamed_tools
from .wires import RequestDescription, describe_request

__all__ = [
    "AGENT_PRESETS",
    "PRESETS",
    "AgentList",
    "Catalogue",
    "Completion",
    "Connection",
    "EncodingCache",
    "ModelMessage",
    "ModelOrigin",
    "ModelRequest",
    "OnDelta",
    "Part",
    "Prefix",
    "ProviderError",
    "RequestDescription",
    "ToolOutput",
    "ToolSpec",
    "blamed_tools",
    "describe_request",
    "diagnose",
    "is_external",
    "split",
]
