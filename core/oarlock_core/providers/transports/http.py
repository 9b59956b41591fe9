"""What every SDK's client is asked to do, and how its failures are named."""

import contextlib
import functools
import socket
import ssl
from collections.abc import Callable, Iterator
from typing import Any, ClassVar
from urllib.parse import urlsplit

import httpx2

from ...system import root_cause
from ..addresses import without_credentials
from ..failures import broken, refusal, unreachable
from ..messages import ProviderError
from ..routes import Route
from .events import read_events
from .sleep import MachineSlept, unless_machine_sleeps

CONNECT_S = 15
# The SDKs insist on a key, which a local server ignores.
NO_KEY = "none"
LEAST_SECRET = 8
LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=5)
# With these the system finds a dead peer within a minute, however long a live one may be silent.
KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPALIVE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}
SOCKET_OPTIONS = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, name), value)
    for name, value in KEEPALIVE.items()
    if hasattr(socket, name)
]
KEPT_HEADERS = ("accept", "content-type", "anthropic-version", "user-agent")
PER_REQUEST_HEADERS = ("x-stainless-timeout", "x-stainless-retry-count", "x-stainless-read-timeout")


class ConnectionPool(httpx2.AsyncHTTPTransport):
    """Sends a request again at once if the kept connection that it took was being closed.

    llama.cpp closes one just after each stream, without having said that it would.
    """

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        is_new = False

        async def trace(event: str, details: object) -> None:
            nonlocal is_new
            is_new = is_new or "connect_tcp" in event
            request.extensions.pop("trace", None)  # The first event tells.

        request.extensions["trace"] = trace
        try:
            return await super().handle_async_request(request)
        except httpx2.RemoteProtocolError:
            if is_new:
                raise
        return await super().handle_async_request(request)


def client_options(route: Route) -> dict[str, Any]:
    """Arguments for an SDK's client that leave it nothing to take from the core's environment."""
    network = route.network
    encrypted = any(url.startswith("https:") for url in (route.base_url, network.proxy or ""))
    # Loading certificates is slow, and a local server needs none.
    tls = network.tls_context() if encrypted else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    proxy = None
    if network.proxy:
        proxy_tls = tls if network.proxy.startswith("https:") else None
        proxy = httpx2.Proxy(network.proxy, ssl_context=proxy_tls)
    transport = ConnectionPool(
        verify=tls, trust_env=False, limits=LIMITS, proxy=proxy, socket_options=SOCKET_OPTIONS
    )
    # A redirect would carry the key to a host that the user did not choose.
    client = httpx2.AsyncClient(transport=transport, trust_env=False, follow_redirects=False)
    client.headers.clear()  # The SDK has its own, and merging the two is slow.
    return {
        "base_url": route.base_url,
        # The loop retries, so that the user sees the wait and can cancel it.
        "max_retries": 0,
        "timeout": httpx2.Timeout(route.silence_s, connect=CONNECT_S),
        "http_client": client,
    }


class WithoutPlatformHeaders:
    """For an SDK's client, which would describe this machine in each request."""

    def platform_headers(self) -> dict[str, str]:
        return {}


class SdkTransport:
    """A transport over either SDK: they share their methods, but none of their classes."""

    status_error: ClassVar[type[Any]]
    connection_error: ClassVar[type[Exception]]
    omit: ClassVar[object]
    request_id_header: ClassVar[str]

    def __init__(self, route: Route, sdk: Any, credentials: dict[str, str]) -> None:
        self.route = route
        self.sdk = sdk
        # An SDK adds headers that it finds in this process's environment.
        added = (name.lower() for name in (*sdk.default_headers, *PER_REQUEST_HEADERS))
        omitted = {name: self.omit for name in added if name not in KEPT_HEADERS}
        # The client has the last two as well, but copying their defaults is slow.
        headers = omitted | credentials | route.headers
        self.options = {"headers": headers, "max_retries": sdk.max_retries, "timeout": sdk.timeout}
        self._known_url = functools.lru_cache(8)(self.url_of)

    def url_of(self, path: str) -> str:
        """The base may have a query, such as Azure's `api-version`."""
        base, extra = urlsplit(self.route.base_url), urlsplit(path)
        if extra.scheme:
            return path
        query = "&".join(filter(None, (base.query, extra.query)))
        return base._replace(path=base.path + extra.path, query=query).geturl()

    async def fetch(self, path: str, body: bytes | None = None) -> bytes:
        send = self.sdk.get if body is None else functools.partial(self.sdk.post, content=body)
        options = {"headers": {"accept-encoding": "gzip"} | self.options["headers"]}
        with self._hiding_secrets(), self._naming_failures("", lambda: False):
            response: httpx2.Response = await send(
                self.url_of(path), cast_to=httpx2.Response, options=options
            )
        return response.content

    async def post(self, path: str, body: bytes) -> httpx2.Response:
        response: httpx2.Response = await self.sdk.post(
            self._known_url(path),
            cast_to=httpx2.Response,
            content=body,
            options=self.options,
            stream=True,
        )
        return response

    async def stream(
        self, path: str, body: bytes, model: str, on_data: Callable[[bytes], None]
    ) -> str | None:
        response: httpx2.Response | None = None
        with (
            self._hiding_secrets(),
            self._naming_failures(model, lambda: response is not None),
            unless_machine_sleeps(),
        ):
            response = await self.post(path, body)
            await read_events(self.route.name, response, on_data)
        request_id: str | None = response.headers.get(self.request_id_header)
        return request_id

    @contextlib.contextmanager
    def _hiding_secrets(self) -> Iterator[None]:
        """A server may quote what it rejects, and errors are stored and shown."""
        try:
            yield
        except ProviderError as error:
            params, route = error.problem.params, self.route
            secrets = [route.key or "", *(value.split(" ")[-1] for value in route.headers.values())]
            secrets += [
                v for name, v in route.cloud_variables if "SECRET" in name or "TOKEN" in name
            ]
            for secret in secrets:
                if len(secret) >= LEAST_SECRET and "detail" in params:
                    params["detail"] = str(params["detail"]).replace(secret, "…")
            raise

    @contextlib.contextmanager
    def _naming_failures(self, model: str, has_answered: Callable[[], bool]) -> Iterator[None]:
        try:
            yield
        except self.status_error as error:
            headers = error.response.headers
            raise refusal(self.route.name, model, error.status_code, error.body, headers) from error
        except (self.connection_error, httpx2.RequestError, MachineSlept) as error:
            detail = self._describe(error)
            url = without_credentials(self.route.base_url)
            raise (broken(detail) if has_answered() else unreachable(url, detail)) from error

    def _describe(self, error: Exception) -> str:
        if isinstance(error, MachineSlept):
            return "this machine went to sleep"
        cause = error.__cause__ if isinstance(error, self.connection_error) else error
        if isinstance(cause, httpx2.ConnectTimeout):
            detail = "timed out"
        elif isinstance(cause, httpx2.TimeoutException):
            detail = f"nothing came for {self.route.silence_s:g} s"
        else:
            detail = str(root_cause(error)) or "the connection was lost"
        if proxy := self.route.network.proxy:
            return f"{detail}, through the proxy {urlsplit(proxy).netloc.rpartition('@')[2]}"
        return detail
