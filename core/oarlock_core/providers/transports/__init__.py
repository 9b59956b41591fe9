"""Transports: an SDK's client, with an address and credentials. Loading one is slow."""

import functools
import threading
from collections.abc import Callable
from typing import Protocol

from ..loading import loading_for_good
from ..routes import Route, SdkName

# The SDKs share libraries that import their own parts lazily, which two threads could deadlock.
_loading = threading.Lock()


class Transport(Protocol):
    """Both methods raise `ProviderError`. A path is relative to the base URL, or a whole URL."""

    async def fetch(self, path: str, body: bytes | None = None) -> bytes:
        """Gets, or with a body posts."""

    async def stream(
        self, path: str, body: bytes, model: str, on_data: Callable[[bytes], None]
    ) -> str | None:
        """Hands on the data of each event of the answer, and returns the request's id."""


@functools.cache
def load_transport(sdk: SdkName) -> Callable[[Route], Transport]:
    """Imports an SDK, so call it in a thread. What it returns takes a route with its secrets."""
    with _loading, loading_for_good():
        match sdk:
            case "anthropic":
                from .anthropic import AnthropicTransport

                return AnthropicTransport
            case "openai":
                from .openai import OpenAITransport

                return OpenAITransport
            case "bedrock":
                from .bedrock import BedrockTransport

                return BedrockTransport
            case "vertex":
                from .vertex import VertexTransport

                return VertexTransport


__all__ = ["Transport", "load_transport"]
