"""What the clients of both wire formats ask of HTTP."""

from typing import Any

import httpx2

from ..protocol.app import Provider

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
