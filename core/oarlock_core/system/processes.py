"""Child processes that never outlive their call, their job or the core."""

import contextlib
import functools
import itertools
import math
import os
import select
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import trio

from .. import bundle
from ..helpers import reaper
from ..protocol.stamps import new_id

CORE_MARK = new_id()
GRACE_S = 0.5
numbers = itertools.count()

# A group can be ended as one, and Ctrl+C in a terminal does not reach it.
OWN_GROUP: dict[str, Any]
if sys.platform == "win32":
    OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    OWN_GROUP = {"start_new_session": True}


def helper_command(module: ModuleType) -> list[str]:
    """Runs a module that needs only the standard library, and so starts at once."""
    return bundle.helper_command(module.__name__.rpartition(".")[2])


@functools.cache
def _reaper() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [*helper_command(reaper), CORE_MARK],
        env=os.environ | bundle.relaunch_variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        **OWN_GROUP,
    )


def _tell_reaper(line: str) -> None:
    pipe = _reaper().stdin
    assert pipe
    with contextlib.suppress(OSError):
        pipe.write(f"{line}\n".encode())


def _new_mark() -> str:
    """Starts the reaper too, so that no marked process ever runs without one."""
    _reaper()
    return f"{CORE_MARK}-{next(numbers)}-"


class Process:
    """Create it on the trio thread: the sandbox dies with the thread that started it.

    A `contained` process takes its whole tree with it when it ends. A `channel` becomes its
    standard input, and is closed here.
    """

    def __init__(
        self,
        argv: list[str],
        folder: Path,
        environment: dict[str, str],
        on_output: Callable[[bytes], None],
        contained: bool,
        channel: socket.socket | None = None,
    ) -> None:
        self._mark = _new_mark()
        self._contained = contained
        self._popen = subprocess.Popen(
            argv,
            cwd=folder,
            env={**environment, reaper.MARK: self._mark},
            stdin=channel.fileno() if channel else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            **OWN_GROUP,
        )
        if channel:
            channel.close()
        self.pid = self._popen.pid
        _tell_reaper(f"+{self.pid}")
        self._drained = threading.Event()
        trio.lowlevel.start_thread_soon(lambda: self._drain(on_output), lambda end: end.unwrap())

    def _drain(self, on_output: Callable[[bytes], None]) -> None:
        assert self._popen.stdout
        try:
            with self._popen.stdout as pipe:
                while data := os.read(pipe.fileno(), 2**16):
                    on_output(data)
        finally:
            self._drained.set()

    async def wait(self) -> int:
        """Ends with the shell, or when cancelled. Either way, the whole tree is then gone."""
        # A job holds its thread for hours, so it must not count against trio's shared limit.
        unlimited = trio.CapacityLimiter(math.inf)
        try:
            await trio.to_thread.run_sync(
                self._popen.wait, abandon_on_cancel=True, limiter=unlimited
            )
        finally:
            if self._contained and self._drained.is_set() and self._popen.returncode is not None:
                self._end()  # It has nothing to wait for.
            else:
                with trio.CancelScope(shield=True):
                    await trio.to_thread.run_sync(self._end, limiter=unlimited)
        code = self._popen.returncode
        return code if code >= 0 else 128 - code

    def kill(self) -> None:
        """Instead of `wait`, for a contained process that has done nothing yet."""
        reaper.kill_group(self.pid)
        self._popen.wait()
        _tell_reaper(f"-{self.pid}")

    def _end(self) -> None:
        if self._popen.returncode is None:
            reaper.kill_group(self.pid, signal.SIGTERM)
            self._drained.wait(GRACE_S)
        reaper.kill_group(self.pid)
        if not self._contained:
            reaper.kill_marked(self._mark)
        self._drained.wait(GRACE_S)
        if self._output_has_ended():  # However slow the reading is, none of it may be lost.
            self._drained.wait()
        _tell_reaper(f"-{self.pid}")

    def _output_has_ended(self) -> bool:
        """Not while a process that got away holds the pipe."""
        if sys.platform == "win32":
            return False
        assert self._popen.stdout
        poll = select.poll()
        try:
            poll.register(self._popen.stdout, select.POLLIN)
        except ValueError:  # It is read to its end, and closed.
            return True
        return any(events & select.POLLHUP for _, events in poll.poll(0))


@contextlib.asynccontextmanager
async def open_piped(
    argv: list[str], folder: Path, environment: dict[str, str]
) -> AsyncIterator[trio.Process]:
    """A program to talk to. Leaving closes its input, and then ends its whole tree."""
    mark = _new_mark()
    process = await trio.lowlevel.open_process(
        argv,
        cwd=folder,
        env={**environment, reaper.MARK: mark},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        **OWN_GROUP,
    )
    _tell_reaper(f"+{process.pid}")
    assert process.stdin
    assert process.stdout
    assert process.stderr
    try:
        yield process
    finally:
        with trio.CancelScope(shield=True):
            await process.stdin.aclose()
            for ending in (signal.SIGTERM, reaper.KILL):
                with trio.move_on_after(GRACE_S):
                    await process.wait()
                reaper.kill_group(process.pid, ending)
            await trio.to_thread.run_sync(reaper.kill_marked, mark)
            await process.wait()
            await process.stdout.aclose()
            await process.stderr.aclose()
        _tell_reaper(f"-{process.pid}")
