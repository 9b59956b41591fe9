"""Chat Completions, through OpenAI's SDK. Importing this module takes a second."""

import contextlib
from collections.abc import Iterator

import httpx2
import openai
import trio

from ..protocol.app import Model, Provider
from ..store import Blobs
from .events import read_events
from .failures import refusal, unreachable
from .http import TIMEOUT, client_options
from .messages import Completion, ModelRequest, OnDelta
from .openai_models import read_models
from .openai_request import encode_request
from .openai_stream import Accumulator


class OpenAIClient:
    def __init__(self, provider: Provider, key: str, blobs: Blobs) -> None:
        self._provider = provider
        self._blobs = blobs
        self._sdk = openai.AsyncOpenAI(
            api_key=key,
            base_url=provider.base_url,
            max_retries=0,
            timeout=TIMEOUT,
            http_client=openai.DefaultAsyncHttpxClient(**client_options(provider, key)),
        )

    @contextlib.contextmanager
    def _translating_errors(self, model: str) -> Iterator[None]:
        try:
            yield
        except openai.APIStatusError as error:
            name, headers = self._provider.name, error.response.headers
            raise refusal(name, model, error.status_code, error.body, headers) from error
        except openai.APIConnectionError as error:
            raise unreachable(self._provider.base_url, error) from error

    def encode(self, request: ModelRequest) -> list[bytes]:
        return encode_request(request, self._blobs)

    async def stream(self, body: bytes, model: Model, on_delta: OnDelta) -> Completion:
        with self._translating_errors(model.id):
            response = await self._sdk.post(
                "/chat/completions", cast_to=httpx2.Response, content=body, stream=True
            )
        assert isinstance(response, httpx2.Response)
        accumulator = Accumulator(self._provider.name, on_delta)
        await read_events(self._provider.name, response, accumulator.feed)
        completion = accumulator.finish()
        completion.request_id = response.headers.get("x-request-id")
        return completion

    async def list_models(self) -> list[Model]:
        with self._translating_errors(""):
            response = await self._sdk.get("/models", cast_to=httpx2.Response)
        return await trio.to_thread.run_sync(read_models, self._provider, response.content)
