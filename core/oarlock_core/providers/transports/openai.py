"""OpenAI's SDK. Importing this module takes half a second."""

import openai

from ..addresses import is_azure
from ..routes import Route
from .http import NO_KEY, SdkTransport, WithoutPlatformHeaders, client_options


class OpenAIClient(WithoutPlatformHeaders, openai.AsyncOpenAI):
    pass


class OpenAITransport(SdkTransport):
    """OpenAI's own APIs, Azure's, or a compatible one."""

    status_error = openai.APIStatusError
    connection_error = openai.APIConnectionError
    omit = openai.omit
    request_id_header = "x-request-id"

    def __init__(self, route: Route) -> None:
        key, url = route.key or NO_KEY, route.base_url
        headers = {"authorization": f"Bearer {key}"}
        # Azure's versioned APIs, also behind a gateway, read a key only from this header.
        if is_azure(url) or route.provider_id == "azure" or "api-version=" in url:
            headers["api-key"] = key
        super().__init__(route, OpenAIClient(api_key=key, **client_options(route)), headers)
