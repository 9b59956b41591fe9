"""The Messages API, through Anthropic's SDK. Importing this module is slow."""

from typing import Any, get_args

import msgspec

from ..protocol.app import Model, Provider
from ..protocol.entries import Effort
from ..store import Blobs
from .anthropic_request import encode_request
from .anthropic_stream import Accumulator
from .http import TIMEOUT, Endpoint, client_options
from .messages import Completion, ModelRequest, OnDelta
from .models import guess_model, qualified
from .sdk_loading import defer

TYPES = ("", ".shared", ".organization", ".beta", ".beta.organization", ".beta.sessions")
defer("anthropic", *(f"anthropic.types{package}" for package in TYPES))

from anthropic._base_client import DefaultAsyncHttpxClient  # noqa: E402
from anthropic._client import AsyncAnthropic  # noqa: E402
from anthropic._exceptions import APIConnectionError, APIStatusError  # noqa: E402


class Listed(msgspec.Struct):
    id: str
    display_name: str | None = None
    max_input_tokens: int | None = None
    max_tokens: int | None = None
    capabilities: Any = None


class Page(msgspec.Struct):
    data: list[Listed] | None


class AnthropicClient:
    def __init__(self, provider: Provider, key: str, blobs: Blobs) -> None:
        self._provider = provider
        self._blobs = blobs
        sdk = AsyncAnthropic(
            api_key=key,
            base_url=provider.base_url.removesuffix("/v1"),
            # The loop retries, so that the user sees the wait and can cancel it.
            max_retries=0,
            timeout=TIMEOUT,
            open_telemetry=False,
            http_client=DefaultAsyncHttpxClient(**client_options(provider, key)),
        )
        errors = APIStatusError, APIConnectionError
        self._endpoint = Endpoint(provider, sdk, *errors, "request-id")

    def encode(self, request: ModelRequest) -> list[bytes]:
        return encode_request(request, self._blobs)

    async def stream(self, body: bytes, model: Model, on_delta: OnDelta) -> Completion:
        answer = Accumulator(self._provider.name, on_delta)
        return await self._endpoint.stream("/v1/messages", body, model.id, answer)

    async def list_models(self) -> list[Model]:
        page = msgspec.json.decode(await self._endpoint.get("/v1/models?limit=1000"), type=Page)
        return [self._model(info) for info in page.data or []]

    def _model(self, info: Listed) -> Model:
        guess = guess_model(qualified(self._provider.id, info.id))
        known = isinstance(info.capabilities, dict)

        def supports(*path: str) -> bool:
            node = info.capabilities
            for name in (*path, "supported"):
                node = node.get(name) if isinstance(node, dict) else None
            return bool(node)

        efforts = [effort for effort in get_args(Effort) if supports("effort", effort)]
        return Model(
            id=guess.id,
            name=info.display_name or guess.name,
            context_window=info.max_input_tokens or guess.context_window,
            max_output=info.max_tokens or guess.max_output,
            thinking=supports("thinking", "types", "adaptive") if known else guess.thinking,
            efforts=efforts if known else guess.efforts,
            images=supports("image_input") if known else guess.images,
        )
