"""A model server that checks nothing and keeps the time, so that it adds as little as it can."""

import json
import threading
import time
from dataclasses import dataclass
from socketserver import StreamRequestHandler, ThreadingTCPServer

from oarlock_core.scripted import Reply
from oarlock_core.scripted.anthropic_events import event, events

USAGE = {"input_tokens": 100, "output_tokens": 1}


@dataclass
class Exchange:
    begun: float
    received: float
    body: bytes
    answered: float = 0


def as_messages(reply):
    return list(events(reply, "model", "", USAGE))


def as_responses(reply):
    """The least of OpenAI's Responses API that Codex accepts."""
    call_id = f"call_{time.time_ns()}"
    sent = [event("response.created", response={"id": call_id})]
    for call in reply.calls:
        item = {"type": "function_call", "call_id": call_id, "name": call.name}
        item["arguments"] = json.dumps(call.arguments)
        sent.append(event("response.output_item.done", item=item))
    if text := reply.text:
        item = {"type": "message", "role": "assistant", "id": "m", "content": []}
        sent.append(event("response.output_item.added", item=item))
        for start in range(0, len(text), reply.chunk):
            delta = text[start : start + reply.chunk]
            sent.append(event("response.output_text.delta", delta=delta))
        item["content"] = [{"type": "output_text", "text": text}]
        sent.append(event("response.output_item.done", item=item))
    return [*sent, event("response.completed", response={"id": call_id})]


class Pacer(ThreadingTCPServer):
    """`meanwhile` runs when a request has come and before it is answered, while the agent waits."""

    key = "dummy-key"
    daemon_threads = True

    def __init__(self, replies: list[Reply], encode):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        chunked = ([b"%x\r\n%s\r\n" % (len(e), e) for e in encode(reply)] for reply in replies)
        self.answers = [b"".join([*chunks, b"0\r\n\r\n"]) for chunks in chunked]
        self.exchanges = []
        self.meanwhile = lambda is_last: None
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class Handler(StreamRequestHandler):
    """It parses no more than it must, since its own time would count as the agent's."""

    disable_nagle_algorithm = True

    def handle(self):
        while first := self.rfile.readline():
            begun, length = time.perf_counter(), 0
            while (line := self.rfile.readline()).strip():
                if line[:15].lower() == b"content-length:":
                    length = int(line[15:])
            if not first.startswith(b"POST"):
                self.wfile.write(b"HTTP/1.1 501 Not Implemented\r\nconnection: close\r\n\r\n")
                return
            self.answer(begun, self.rfile.read(length))

    def answer(self, begun, body):
        server = self.server
        is_last = len(server.exchanges) == len(server.answers) - 1
        exchange = Exchange(begun, time.perf_counter(), body if is_last else b"")
        answer = server.answers[len(server.exchanges)]
        server.exchanges.append(exchange)
        server.meanwhile(is_last)
        head = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n"
        exchange.answered = time.perf_counter()
        self.wfile.write(head + b"transfer-encoding: chunked\r\n\r\n" + answer)
