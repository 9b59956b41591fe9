"""A sandbox that is started ahead of its command, as most of a short command's time is the start.

It is the same sandbox as any other. A command takes it only if it would have been started with the
very same arguments and variables, and each mount still shows what a new one would.
"""

import contextlib
import os
import socket
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import trio

from ..system import Process
from . import bubblewrap, limits
from .placeholders import is_real_file

# Commands that only read need one kind, and the others another. Either may have a second.
MAX_STANDBYS = 3
# Says that it is ready, and then becomes the shell for the text that it is sent.
AWAIT_COMMAND = 'echo >&0; LC_ALL=C read -r -d "" && exec "$0" -c "$REPLY" </dev/null'


@dataclass
class ShellStart:
    """All that a sandboxed bash is started with, but for its command. `argv` ends with bash."""

    argv: list[str]
    folder: Path
    variables: dict[str, str]
    mounted_on: list[str]


class Standby:
    """One waiting sandbox."""

    def __init__(self, start: ShellStart) -> None:
        self.start = start
        self._on_output: Callable[[bytes], None] = lambda data: None
        self._reading, self._has_started = trio.Lock(), False
        ours, theirs = socket.socketpair()
        self._channel = trio.SocketStream(trio.socket.from_stdlib_socket(ours))
        # Given a socket for its input, bash would otherwise read ~/.bashrc.
        argv = [*start.argv, "--norc", "-c", AWAIT_COMMAND]
        with theirs:
            self.process = Process(argv, start.folder, start.variables, self._pass_on, True, theirs)
        limits.lower_priority(self.process.pid)

    @property
    def is_starting(self) -> bool:
        return not (self._has_started or self._channel.socket.is_readable())

    def _pass_on(self, data: bytes) -> None:
        self._on_output(data)

    async def wait_until_started(self) -> bool:
        """False if it has died instead."""
        if self._has_started:
            return True
        async with self._reading:
            if not self._has_started:
                with contextlib.suppress(trio.BrokenResourceError, trio.ClosedResourceError):
                    self._has_started = bool(await self._channel.receive_some(1))
        return self._has_started

    async def run(self, text: str, machine: str, on_output: Callable[[bytes], None]) -> bool:
        """False if it is out of date or has died. Then nothing has run."""
        pid = self.process.pid
        with contextlib.suppress(OSError, trio.BrokenResourceError):
            if await self.wait_until_started():
                inner = Path(f"/proc/{pid}/task/{pid}/children").read_text().strip()
                if bubblewrap.is_current(self.start.argv, inner, machine):
                    self._on_output = on_output
                    with trio.CancelScope(shield=True):
                        await self._channel.send_all(os.fsencode(text) + b"\0")
                    self._channel.socket.close()
                    return True
        return False

    def dismiss(self) -> None:
        self._channel.socket.close()
        self.process.kill()


class Standbys:
    """One session's, for as long as its turn lasts."""

    def __init__(self) -> None:
        self._waiting: list[Standby] = []
        self._depth = 1

    async def run(
        self, start: ShellStart, text: str, machine: str, on_output: Callable[[bytes], None]
    ) -> Process | None:
        """None if no sandbox waits for such a command. `machine` is where its mounts come from."""
        standby = next((each for each in self._waiting if each.start == start), None)
        if standby is None or "\0" in text:
            return None
        self._waiting.remove(standby)
        if standby.is_starting:  # Commands come faster than a sandbox starts.
            self._depth = 2
        with contextlib.ExitStack() as unless_running:
            unless_running.callback(standby.dismiss)
            if await standby.run(text, machine, on_output):
                unless_running.pop_all()
                return standby.process
        return None

    async def wait_for_others(self, start: ShellStart) -> None:
        """Call it before any command. Were that to remove a hidden file, a sandbox that is still
        starting would make an empty one to mount on. One that starts alike is safe: the command has
        a mount on that file too, and so cannot remove it."""
        for standby in [each for each in self._waiting if each.start != start]:
            await standby.wait_until_started()

    def dismiss_outdated(self) -> None:
        """Those for which a file has gone."""
        for standby in list(self._waiting):
            if not all(map(is_real_file, standby.start.mounted_on)):
                self._waiting.remove(standby)
                standby.dismiss()

    def prepare(self, start: ShellStart) -> list[Standby]:
        """Returns those that it has begun to start."""
        new = []
        for _ in range(self._depth - sum(each.start == start for each in self._waiting)):
            with contextlib.suppress(OSError):  # The command that needs it will say what is wrong.
                new.append(Standby(start))
        self._waiting += new
        while len(self._waiting) > MAX_STANDBYS:
            self._waiting.pop(0).dismiss()
        return new

    def dismiss(self) -> None:
        self._depth = 1
        while self._waiting:
            self._waiting.pop().dismiss()
