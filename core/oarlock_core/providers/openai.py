"""Chat Completions, through OpenAI's SDK. Importing this module takes a second."""

import openai
import trio

from ..protocol.app import Model, Provider
from ..store import Blobs
from .http import TIMEOUT, Endpoint, client_options
from .messages import Completion, ModelRequest, OnDelta
from .openai_models import read_models
from .openai_request import encode_request
from .openai_stream import Accumulator


class OpenAIClient:
    def __init__(self, provider: Provider, key: str, blobs: Blobs) -> None:
        self._provider = provider
        self._blobs = blobs
        sdk = openai.AsyncOpenAI(
            api_key=key,
            base_url=provider.base_url,
            max_retries=0,
            timeout=TIMEOUT,
            http_client=openai.DefaultAsyncHttpxClient(**client_options(provider, key)),
        )
        errors = openai.APIStatusError, openai.APIConnectionError
        self._endpoint = Endpoint(provider, sdk, *errors, "x-request-id")

    def encode(self, request: ModelRequest) -> list[bytes]:
        return encode_request(request, self._blobs)

    async def stream(self, body: bytes, model: Model, on_delta: OnDelta) -> Completion:
        answer = Accumulator(self._provider.name, on_delta)
        return await self._endpoint.stream("/chat/completions", body, model.id, answer)

    async def list_models(self) -> list[Model]:
        listing = await self._endpoint.get("/models")
        return await trio.to_thread.run_sync(read_models, self._provider, listing)
