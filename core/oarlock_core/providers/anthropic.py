"""The Messages API, through Anthropic's SDK. Importing this module is slow."""

import contextlib
from collections.abc import Iterator
from typing import Any, get_args

import httpx2
import msgspec

from ..protocol.app import Model, Provider
from ..protocol.entries import Effort
from ..store import Blobs
from .anthropic_request import encode_request
from .anthropic_stream import Accumulator
from .events import read_events
from .failures import refusal, unreachable
from .http import TIMEOUT, client_options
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
        self._sdk = AsyncAnthropic(
            api_key=key,
            base_url=provider.base_url.removesuffix("/v1"),
            # The loop retries, so that the user sees the wait and can cancel it.
            max_retries=0,
            timeout=TIMEOUT,
            open_telemetry=False,
            http_client=DefaultAsyncHttpxClient(**client_options(provider, key)),
        )

    @contextlib.contextmanager
    def _translating_errors(self, model: str) -> Iterator[None]:
        try:
            yield
        except APIStatusError as error:
            name, headers = self._provider.name, error.response.headers
            raise refusal(name, model, error.status_code, error.body, headers) from error
        except APIConnectionError as error:
            raise unreachable(self._provider.base_url, error) from error

    def encode(self, request: ModelRequest) -> list[bytes]:
        return encode_request(request, self._blobs)

    async def stream(self, body: bytes, model: Model, on_delta: OnDelta) -> Completion:
        with self._translating_errors(model.id):
            response = await self._sdk.post(
                "/v1/messages", cast_to=httpx2.Response, content=body, stream=True
            )
        assert isinstance(response, httpx2.Response)
        accumulator = Accumulator(self._provider.name, on_delta)
        await read_events(self._provider.name, response, accumulator.feed)
        completion = accumulator.finish()
        completion.request_id = response.headers.get("request-id")
        return completion

    async def list_models(self) -> list[Model]:
        with self._translating_errors(""):
            response = await self._sdk.get("/v1/models?limit=1000", cast_to=httpx2.Response)
        page = msgspec.json.decode(response.content, type=Page)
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
