"""Child processes that never outlive their call, their job or the core."""

import contextlib
import functools
import itertools
import math
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import trio

from ..protocol.stamps import new_id
from . import bundle, reaper

CORE_MARK = new_id()
GRACE_S = 0.5
# Windows' counterpart of a new session: Ctrl+C in a terminal reaches the core alone.
OWN_GROUP = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
numbers = itertools.count()


def helper_command(module: ModuleType) -> list[str]:
    """Runs a module that needs only the standard library, and so starts at once."""
    if bundle.FOLDER:
        return bundle.helper_command(module.__name__)
    return [sys.executable, "-I", "-S", str(module.__file__)]


@functools.cache
def _reaper() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [*helper_command(reaper), CORE_MARK],
        env=os.environ | bundle.relaunch_variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
        creationflags=OWN_GROUP,
    )


def _tell_reaper(line: str) -> None:
    pipe = _reaper().stdin
    assert pipe
    with contextlib.suppress(OSError):
        pipe.write(f"{line}\n".encode())


class Process:
    """Create it on the trio thread: the sandbox dies with the thread that started it.

    A `contained` process takes its whole tree with it when it ends.
    """

    def __init__(
        self,
        argv: list[str],
        folder: Path,
        environment: dict[str, str],
        on_output: Callable[[bytes], None],
        contained: bool,
    ) -> None:
        _reaper()
        self._mark = f"{CORE_MARK}-{next(numbers)}-"
        self._contained = contained
        self._popen = subprocess.Popen(
            argv,
            cwd=folder,
            env={**environment, reaper.MARK: self._mark},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            creationflags=OWN_GROUP,
        )
        self.pid = self._popen.pid
        _tell_reaper(f"+{self.pid}")
        self._pump = threading.Thread(target=self._drain, args=(on_output,), daemon=True)
        self._pump.start()

    def _drain(self, on_output: Callable[[bytes], None]) -> None:
        assert self._popen.stdout
        with self._popen.stdout as pipe:
            while data := os.read(pipe.fileno(), 2**16):
                on_output(data)

    async def wait(self) -> int:
        """Ends with the shell, or when cancelled. Either way, the whole tree is then gone."""
        # A job holds its thread for hours, so it must not count against trio's shared limit.
        unlimited = trio.CapacityLimiter(math.inf)
        try:
            await trio.to_thread.run_sync(
                self._popen.wait, abandon_on_cancel=True, limiter=unlimited
            )
        finally:
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(self._end, limiter=unlimited)
        code = self._popen.returncode
        return code if code >= 0 else 128 - code

    def _end(self) -> None:
        if self._popen.returncode is None:
            reaper.kill_group(self.pid, signal.SIGTERM)
            self._pump.join(GRACE_S)
        reaper.kill_group(self.pid)
        if not self._contained:
            reaper.kill_marked(self._mark)
        self._pump.join(GRACE_S)
        _tell_reaper(f"-{self.pid}")
