"""The Messages API, through Anthropic's SDK. Importing this module takes seconds."""

import contextlib
from collections.abc import Iterator
from typing import Any, get_args

import anthropic
import httpx2

from ..protocol.app import Model, Provider
from ..protocol.entries import Effort
from ..store import Blobs
from .anthropic_request import encode_request
from .anthropic_stream import Accumulator
from .events import read_events
from .failures import refusal, unreachable
from .messages import Completion, ModelRequest, OnDelta, ProviderError
from .models import guess_model, qualified

TIMEOUT = httpx2.Timeout(300, connect=15)


class AnthropicClient:
    def __init__(self, provider: Provider, key: str, blobs: Blobs) -> None:
        self._provider = provider
        self._blobs = blobs
        official = httpx2.URL(provider.base_url).host == "api.anthropic.com"
        self._sdk = anthropic.AsyncAnthropic(
            api_key=key,
            base_url=provider.base_url.removesuffix("/v1"),
            # The loop retries, so that the user sees the wait and can cancel it.
            max_retries=0,
            timeout=TIMEOUT,
            open_telemetry=False,
            # A redirect would carry the key to a host that the user did not choose.
            http_client=anthropic.DefaultAsyncHttpxClient(follow_redirects=False),
            # Compatible servers often read the key only from the older header.
            default_headers={} if official else {"x-api-key": key},
        )

    @contextlib.contextmanager
    def _translating_errors(self, model: str) -> Iterator[None]:
        try:
            yield
        except anthropic.APIStatusError as error:
            name, headers = self._provider.name, error.response.headers
            raise refusal(name, model, error.status_code, error.body, headers) from error
        except anthropic.APIConnectionError as error:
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
        await read_events(response, accumulator.feed)
        completion = accumulator.finish()
        completion.request_id = response.headers.get("request-id")
        return completion

    async def list_models(self) -> list[Model]:
        try:
            with self._translating_errors(""):
                page = await self._sdk.get("/v1/models?limit=1000", cast_to=object)
        except ProviderError as error:
            if error.problem.code == "model_not_found":
                return []
            raise
        if not isinstance(page, dict):
            detail = "its answer is not a list of models; check the address"
            raise ProviderError("provider_rejected", provider=self._provider.name, detail=detail)
        return [self._model(info) for info in page.get("data") or []]

    def _model(self, info: dict[str, Any]) -> Model:
        guess = guess_model(qualified(self._provider.id, info["id"]))
        known = isinstance(capabilities := info.get("capabilities"), dict)

        def supports(*path: str) -> bool:
            node: Any = capabilities
            for name in (*path, "supported"):
                node = (node or {}).get(name)
            return bool(node)

        return Model(
            id=guess.id,
            name=info.get("display_name") or guess.name,
            context_window=info.get("max_input_tokens") or guess.context_window,
            max_output=info.get("max_tokens") or guess.max_output,
            thinking=supports("thinking", "types", "adaptive") if known else guess.thinking,
            efforts=[e for e in get_args(Effort) if supports("effort", e)]
            if known
            else guess.efforts,
            images=supports("image_input") if known else guess.images,
        )
