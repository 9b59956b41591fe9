"""The real program on a real terminal."""

import contextlib
import os
import pty
import subprocess
import threading

from tests.support.driver import PATIENCE_S, until


class Terminal:
    def __init__(self, env, folder, *arguments):
        self._master, slave = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
        self._process = subprocess.Popen(["oarlock", *arguments], cwd=folder, env=env, **streams)
        os.close(slave)
        self.screen, self._answered = bytearray(), 0
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with contextlib.suppress(OSError):
            while data := os.read(self._master, 4096):
                self.screen += data

    def answer(self, question, reply):
        """Returns what was shown since the last answer."""
        start = self._answered
        until(lambda: question.encode() in self.screen[start:] or not self._reader.is_alive())
        shown, self._answered = self.screen[start:].decode(), len(self.screen)
        assert question in shown
        os.write(self._master, f"{reply}\n".encode())
        return shown

    def exit_code(self):
        return self._process.wait(PATIENCE_S)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._process.kill()
        self._process.wait()
        self._reader.join(PATIENCE_S)
        os.close(self._master)
