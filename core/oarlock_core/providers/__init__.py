"""Model providers. An SDK is imported only when its provider is first used."""

from .catalogue import Catalogue, Connection
from .messages import (
    Completion,
    Message,
    ModelRequest,
    OnDelta,
    Part,
    Prefix,
    ProviderError,
    ToolOutput,
    ToolSpec,
)

__all__ = [
    "Catalogue",
    "Completion",
    "Connection",
    "Message",
    "ModelRequest",
    "OnDelta",
    "Part",
    "Prefix",
    "ProviderError",
    "ToolOutput",
    "ToolSpec",
]
