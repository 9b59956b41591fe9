"""A small real file system, in a mount namespace of its own, that a test can fill."""

import contextlib
import subprocess
from pathlib import Path


def fill(path):
    with path.open("ab", buffering=0) as file, contextlib.suppress(OSError):
        while True:
            file.write(bytes(2**16))


class SmallDisk:
    """Only a command that starts with `entry` sees it at `path`; this process sees `view`."""

    def __init__(self, path, megabytes):
        path.mkdir(exist_ok=True)
        mount = f'mount -t tmpfs -o size={megabytes}m none "$0" && echo && exec cat'
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._holder = subprocess.Popen(["unshare", "-Urm", "sh", "-c", mount, path], **pipes)
        assert self._holder.stdout.readline() == b"\n", "the small disk could not be mounted"
        pid = str(self._holder.pid)
        self.entry = ["nsenter", "-U", "-m", "--preserve-credentials", "-t", pid]
        self.view = Path("/proc", pid, "root", *path.parts[1:])

    def fill(self):
        fill(self.view / "filler")

    def free(self):
        (self.view / "filler").unlink()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._holder.communicate()
