"""Anthropic's SDK. Importing this module takes over a second."""

from typing import ClassVar
from urllib.parse import urlsplit

import anthropic
import httpx2
import msgspec

from ..addresses import host_of
from ..failures import plain_text
from ..messages import ProviderError
from ..routes import Route
from .http import NO_KEY, SdkTransport, WithoutPlatformHeaders, client_options


class AnthropicSdkTransport(SdkTransport):
    """Any of the package's clients."""

    status_error = anthropic.APIStatusError
    connection_error = anthropic.APIConnectionError
    omit = anthropic.omit
    request_id_header = "request-id"


class AnthropicClient(WithoutPlatformHeaders, anthropic.AsyncAnthropic):
    pass


class AnthropicTransport(AnthropicSdkTransport):
    """Anthropic's own API, or a compatible one."""

    def __init__(self, route: Route) -> None:
        key = route.key or NO_KEY
        headers = {"authorization": f"Bearer {key}"}
        # Compatible servers often read the key only from the older header.
        if host_of(route.base_url) != "api.anthropic.com":
            headers["x-api-key"] = key
        sdk = AnthropicClient(api_key=key, open_telemetry=False, **client_options(route))
        super().__init__(route, sdk, headers)

    def url_of(self, path: str) -> str:
        """People write the base with and without its version."""
        has_version = urlsplit(self.route.base_url).path.endswith("/v1")
        return super().url_of(path.removeprefix("/v1") if has_version else path)


class CloudTransport(AnthropicSdkTransport):
    """Claude at a cloud, whose client moves the model into the URL and signs the request."""

    sign_in_errors: ClassVar[tuple[type[Exception], ...]]

    async def post(self, path: str, body: bytes) -> httpx2.Response:
        fields = msgspec.json.decode(body)
        try:
            response: httpx2.Response = await self.sdk.post(
                path, cast_to=httpx2.Response, body=fields, options=self.options, stream=True
            )
        except self.sign_in_errors as error:
            raise not_signed_in(self.route, error) from error
        return response


def not_signed_in(route: Route, cause: Exception) -> ProviderError:
    return ProviderError("credentials_missing", provider=route.name, detail=plain_text(str(cause)))
