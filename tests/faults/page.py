"""Stands in for the bridge between the page's real state code and a core, and can be unreliable."""

import contextlib
import json
import queue
import shutil
import subprocess
import threading
from pathlib import Path

from filelock import FileLock
from tests.support.driver import PATIENCE_S, CoreProcess

UI = Path(__file__).parents[2] / "ui"


class Page:
    """`copies` says how often an update is delivered: 0 drops it, and 2 repeats it."""

    def __init__(self, folder):
        build = ["node", "node_modules/vite/bin/vite.js", "build", "-c", "harness/vite.config.ts"]
        with FileLock(UI / "node_modules/.harness.lock"):  # Vite refuses two builds at once.
            subprocess.run([*build, "--outDir", folder], cwd=UI, check=True)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._node = subprocess.Popen([shutil.which("node"), folder / "page.mjs"], env={}, **pipes)
        self._states, self._lock = queue.SimpleQueue(), threading.Lock()
        self._core, self._generation = None, 0
        self.copies = lambda update: 1
        threading.Thread(target=self._read, daemon=True).start()

    def _tell(self, **message):
        with self._lock:
            self._node.stdin.write(json.dumps(message).encode() + b"\n")
            self._node.stdin.flush()

    def _read(self):
        for message in map(json.loads, self._node.stdout):
            if "state" in message:
                self._states.put(message["state"])
                continue
            call = message["call"]
            if call["service"] == "core.send" and call["params"]["generation"] == self._generation:
                with contextlib.suppress(OSError, ValueError):  # The core has just been killed.
                    self._core.write("".join(f"{f}\n" for f in call["params"]["frames"]).encode())
            results = {"page.attach": {"opening": None, "remembered": None}, "machine.list": []}
            result = results.get(call["service"])
            self._tell(incoming={"kind": "reply", "id": call["id"], "result": result})

    def attach(self, core):
        if self._core:
            self._tell(incoming={"kind": "core_stopped", "detail": "killed"})
        self._core, self._generation = core, self._generation + 1
        self._tell(incoming={"kind": "core_started", "generation": self._generation})

    def relay(self, line):
        frame = json.loads(line)
        for _ in range(
            self.copies(frame["params"]) if frame.get("method") == "session.update" else 1
        ):
            self._tell(incoming=line.decode())

    def open(self, session_id, project):
        self._tell(open={"id": session_id, "project": str(project)})

    def state_of(self, session_id):
        self._tell(describe=session_id)
        return self._states.get(timeout=PATIENCE_S)

    def close(self):
        self._node.kill()
        self._node.wait()


class CoreWithPage(CoreProcess):
    def __init__(self, model, env, page):
        self._page = page
        super().__init__(model, env)
        page.attach(self)

    def _receive(self, line):
        if json.loads(line).get("id") not in self._replies:
            self._page.relay(line)
        super()._receive(line)
        self.events.clear()
        self.strays.clear()
