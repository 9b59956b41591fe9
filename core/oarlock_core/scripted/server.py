"""The HTTP side of the scripted model."""

import contextlib
import threading
import uuid
from collections import deque
from collections.abc import Callable, Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

import msgspec

from . import anthropic_rules
from .anthropic_events import events
from .script import Failure, RawStream, Request, Response, Step

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class ScriptedServer(ThreadingHTTPServer):
    """Answers with the queued steps in order, then with `responder`.

    `bodies` holds each request as it arrived, and `rejections` why any was invalid.
    """

    request_queue_size = 128

    def __init__(
        self,
        *steps: Step,
        responder: Callable[[Request], Response] | None = None,
        key: str = "dummy-key",
        window: int = 200_000,
    ) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps = deque(steps)
        self.responder = responder
        self.key = key
        self.window = window
        self.models = {
            "claude-sonnet-5-6": "Claude Sonnet 5.6",
            "claude-opus-5-6": "Claude Opus 5.6",
        }
        self.bodies: list[bytes] = []
        self.rejections: list[str] = []
        self.cache = anthropic_rules.PromptCache()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()

    @property
    def requests(self) -> list[Request]:
        return [msgspec.json.decode(body) for body in self.bodies]

    def add(self, *steps: Step) -> None:
        self.steps.extend(steps)

    def respond(self, request: Request) -> Response:
        step = self.steps.popleft() if self.steps else self.responder
        if step is None:
            return Failure(400, "the script has no more replies")
        return step(request) if callable(step) else step


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ScriptedServer

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # Clients are stopped and killed on purpose.
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_GET(self) -> None:
        if not self.authorised():
            return
        yes = {"supported": True}
        capabilities = {
            "thinking": {**yes, "types": {"adaptive": yes}},
            "effort": {**yes, "low": yes, "medium": yes, "high": yes, "max": yes},
            "image_input": yes,
        }
        limits = {"max_input_tokens": self.server.window, "max_tokens": 64_000}
        models = [
            {"id": id, "display_name": name, "capabilities": capabilities, **limits}
            for id, name in self.server.models.items()
        ]
        self.send_json(200, {"data": models, "has_more": False}, {})

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        if not self.authorised():
            return
        self.server.bodies.append(body)
        try:
            request = msgspec.json.decode(body)  # Also refuses lone surrogates.
            accepted = anthropic_rules.check(request, self.server.window)
        except (anthropic_rules.Rejected, msgspec.DecodeError) as error:
            self.server.rejections.append(str(error))
            self.fail(Failure(400, str(error)))
            return
        match response := self.server.respond(request):
            case Failure():
                self.fail(response)
            case RawStream():
                self.stream([response.body])
            case _:
                usage = self.server.cache.usage(accepted)
                self.stream(events(response, request["model"], accepted.signature, usage))

    def authorised(self) -> bool:
        bearer = self.headers.get("authorization", "").removeprefix("Bearer ")
        if self.server.key in (bearer, self.headers.get("x-api-key")):
            return True
        self.fail(Failure(401, "invalid x-api-key"))
        return False

    def fail(self, failure: Failure) -> None:
        error = {"type": ERROR_TYPES.get(failure.status, "api_error"), "message": failure.message}
        self.send_json(failure.status, {"type": "error", "error": error}, failure.headers)

    def send_json(self, status: int, value: object, headers: dict[str, str]) -> None:
        body = msgspec.json.encode(value)
        self.begin(
            status,
            {"content-type": "application/json", "content-length": str(len(body)), **headers},
        )
        self.wfile.write(body)

    def stream(self, chunks: Iterable[bytes]) -> None:
        self.begin(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {"request-id": f"req_{uuid.uuid4().hex}", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
