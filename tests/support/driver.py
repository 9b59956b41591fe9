"""Drives a real core as a client does: commands in, JSON out."""

import contextlib
import json
import math
import os
import signal
import subprocess
import threading
import time
import uuid
from concurrent.futures import Future

import msgspec
import trio

from oarlock_core.helpers import supervisor
from oarlock_core.protocol import address, frames
from oarlock_core.scripted import Reply
from oarlock_core.server import Inheritance, Resident
from oarlock_core.server.requests import answer
from oarlock_core.sessions import Client as CoreSideClient
from oarlock_core.store import DataFolder
from tests.support.resident import kill_resident

PATIENCE_S = int(os.environ.get("PYTEST_PATIENCE_S", 90))


def until(find, what="the condition"):
    """Returns the first truthy result. The limit only keeps a broken test from hanging."""
    began = time.monotonic()
    while not (found := find()):
        waited = time.monotonic() - began
        assert waited < PATIENCE_S, f"gave up waiting for {what}"
        # Ever less often, or the asking would take the processor from what it waits for.
        time.sleep(min(0.01 + waited / 8, 0.1))
    return found


class Refusal(Exception):
    def __init__(self, problem):
        super().__init__(problem)
        self.code, self.params = problem["code"], problem["params"]


class Client:
    """`events` holds every notification, and `strays` the replies to no known request."""

    def __init__(self, model):
        self.model = model
        self.events, self.strays, self._replies = [], [], {}

    def _receive(self, line):
        frame = json.loads(line)
        if "method" in frame:
            self.events.append(frame)
        elif (reply := self._replies.pop(frame["id"], None)) is None:
            self.strays.append(frame)
        elif "error" in frame:
            reply.set_exception(Refusal(frame["error"]["data"]))
        else:
            reply.set_result(frame["result"])

    def start(self, method, /, **params):
        request_id = uuid.uuid4().hex
        reply = self._replies[request_id] = Future()
        request = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
        self.write(msgspec.json.encode(request, enc_hook=str) + b"\n")
        return reply

    def call(self, method, /, **params):
        return self.start(method, **params).result(PATIENCE_S)

    def session(self, project, **options):
        info = self.call("session.create", request_id=uuid.uuid4().hex, project=project, **options)
        return SessionClient(self, info["id"])

    def attach(self, session_id):
        return SessionClient(self, session_id)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()


class CoreProcess(Client):
    """`oarlock core`. It pays for importing the SDK, so use it where the process matters."""

    def __init__(self, model, env, command=("oarlock", "core")):
        super().__init__(model)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(command, env=env, cwd=env["HOME"], **pipes)
        self._gone, self._env = False, env
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                if line.endswith(b"\n"):
                    self._receive(line)
        self._gone = True
        for reply in list(self._replies.values()):
            reply.set_exception(ConnectionError("the core has gone"))

    def write(self, data):
        if self._gone:
            raise ConnectionError("the core has gone")
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def kill(self):
        """Everything, as a power cut would: the client, the core and its supervisor."""
        self.process.send_signal(signal.SIGSTOP)
        kill_resident(self._env)
        self.process.kill()
        self.close()

    def close(self):
        with contextlib.suppress(BrokenPipeError):  # A request to a dead core is still buffered.
            self.process.stdin.close()
        self.process.wait(PATIENCE_S)
        self._reader.join()


class CoreThread(Client):
    """The resident core in this process, with one client that has this process's environment.

    Other processes reach it through its socket. `clock` is for a test that skips time.
    """

    def __init__(self, model, clock=None, kind="program", idle_exit_s=math.inf):
        super().__init__(model)
        self._kind, self._idle_exit_s = kind, idle_exit_s
        self._folder = DataFolder.from_environment()
        self._folder.create()
        path = str(self._folder.path / address.LOCK)
        self._lock = until(lambda: supervisor.take_lock(path), "the last core to exit")
        self._opened, self.closed = Future(), Future()
        threading.Thread(target=self._run, args=(clock,), daemon=True).start()
        self._opened.result(PATIENCE_S)

    def _run(self, clock):
        try:
            try:
                trio.run(self._serve, clock=clock)
            finally:
                os.close(self._lock)
            self.closed.set_result(None)
        except BaseException as error:
            (self.closed if self._opened.done() else self._opened).set_exception(error)

    async def _serve(self):
        def emit(event):
            self._receive(frames.event_frame(event))

        self._resident = Resident(self._folder, Inheritance(), lambda _: None, self._idle_exit_s)
        async with trio.open_nursery() as nursery:
            await nursery.start(self._resident.serve)
            self.core = self._resident.core
            assert self.core, self._resident._problem
            self._client = CoreSideClient(uuid.uuid4().hex, self._kind, os.environ, emit)
            self.core.services.clients.add(self._client)
            await self.core.greet(self._client)
            self._token = trio.lowlevel.current_trio_token()
            self._opened.set_result(None)

    async def _answer(self, line):
        self._receive(await answer(line, lambda command: self.core.handle(command, self._client)))

    def write(self, line):
        self._token.run_sync_soon(self.core.services.nursery.start_soon, self._answer, line)

    def in_core(self, function, *arguments):
        """Calls it on the core's thread."""
        return trio.from_thread.run_sync(function, *arguments, trio_token=self._token)

    def close(self):
        if not self.closed.done():
            self._token.run_sync_soon(self._resident.stop)
        self.closed.result(PATIENCE_S)


class SessionClient:
    def __init__(self, client, session_id):
        self.client, self.id = client, session_id

    def call(self, method, /, **params):
        return self.client.call(method, session_id=self.id, **params)

    def snapshot(self):
        return self.call("session.snapshot")

    def status(self):
        return self.snapshot()["status"]

    def updates(self):
        sent = (e["params"] for e in self.client.events if e["method"] == "session.update")
        return [update for update in sent if update["session_id"] == self.id]

    def entries(self, kind=None):
        """The latest 1,000 that the conversation shows."""
        page = self.call("session.entries", position=2**60, limit=1000)
        return [entry for entry in page["entries"] if kind in (None, entry["kind"])]

    def send(self, text, **message):
        message = {"request_id": uuid.uuid4().hex, "text": text, **message}
        return self.call("turn.start", message=message)

    def _settled(self):
        status = self.status()
        return status if status["prompts"] or not status["activity"] else None

    def prompt(self):
        prompts = until(self._settled, "a prompt")["prompts"]
        assert prompts, f"the turn ended without asking: {self.entries()[-4:]}"
        return prompts[0]

    def approve(self, choice="once", **more):
        prompt = self.prompt()
        self.call("prompt.approve", prompt_id=prompt["id"], choice=choice, **more)
        return prompt

    def wait(self):
        """Returns the turn's last entry. An unexpected question fails the test."""
        assert until(self._settled, "the turn to end")["prompts"] == []
        return self.entries("turn_ended")[-1]

    def turn(self, text, *steps, **message):
        self.client.model.add(*steps)
        self.send(text, **message)
        return self.wait()

    def begin(self, *calls):
        """Starts a turn in which the model makes these calls, then says that it is done."""
        self.client.model.add(Reply(calls=calls), Reply("Done."))
        self.send("Go on.")

    def results(self):
        """Waits for the turn, and returns its tool results in the order of their calls."""
        turn = self.wait()["turn"]
        entries = [entry for entry in self.entries() if entry["turn"] == turn]
        results = {e["call_id"]: e for e in entries if e["kind"] == "tool_result"}
        blocks = (block for e in entries if e["kind"] == "assistant" for block in e["blocks"])
        return [results[block["id"]] for block in blocks if block["type"] == "tool_call"]

    def run(self, call):
        """A turn of one call that asks nothing. Returns its result."""
        self.begin(call)
        return self.results()[0]
