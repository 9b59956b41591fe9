"""What the clients of both wire formats ask of HTTP."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import httpx2

from ..protocol.app import Provider
from .chunks import join_chunks
from .events import read_events
from .failures import refusal, unreachable
from .messages import Completion

join_chunks()

# A local model may read a long prompt for minutes before it sends a byte.
TIMEOUT = httpx2.Timeout(600, connect=15)
PLAIN_HEADERS = {
    "accept",
    "accept-encoding",
    "anthropic-version",
    "connection",
    "content-length",
    "content-type",
    "host",
    "user-agent",
}


def client_options(provider: Provider, key: str) -> dict[str, Any]:
    """The SDKs add credentials and headers that they find in the environment. Those are meant
    for the environment's provider, so any other gets its own key and nothing else."""

    async def keep_to_own(request: httpx2.Request) -> None:
        if provider.key_source != "environment":
            for name in set(request.headers) - PLAIN_HEADERS:
                del request.headers[name]
            request.headers["authorization"] = f"Bearer {key}"
        # Compatible servers often read the key only from the older header.
        if provider.wire == "anthropic" and request.url.host != "api.anthropic.com":
            request.headers["x-api-key"] = key

    # A redirect would carry the key to a host that the user did not choose.
    return {"follow_redirects": False, "event_hooks": {"request": [keep_to_own]}}


class Accumulator(Protocol):
    def feed(self, data: bytes) -> None: ...

    def finish(self) -> Completion: ...


@dataclass
class Endpoint:
    """One generator made both SDKs: they share their methods, but none of their classes."""

    provider: Provider
    sdk: Any
    status_error: type[Any]
    connection_error: type[Exception]
    request_id_header: str

    @contextlib.contextmanager
    def _translating_errors(self, model: str) -> Iterator[None]:
        try:
            yield
        except self.status_error as error:
            name, headers = self.provider.name, error.response.headers
            raise refusal(name, model, error.status_code, error.body, headers) from error
        except self.connection_error as error:
            raise unreachable(self.provider.base_url, error) from error

    async def get(self, path: str) -> bytes:
        with self._translating_errors(""):
            response: httpx2.Response = await self.sdk.get(path, cast_to=httpx2.Response)
        return response.content

    async def stream(self, path: str, body: bytes, model: str, answer: Accumulator) -> Completion:
        with self._translating_errors(model):
            response = await self.sdk.post(path, cast_to=httpx2.Response, content=body, stream=True)
        await read_events(self.provider.name, response, answer.feed)
        completion = answer.finish()
        completion.request_id = response.headers.get(self.request_id_header)
        return completion
