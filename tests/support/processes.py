"""Finds processes through /proc."""

import contextlib
from pathlib import Path


def command_line(pid):
    """Empty once the process has ended."""
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_text(errors="replace").replace("\0", " ")
    return ""


def descendants(pid):
    """Their command lines, by process id."""
    found = {}
    with contextlib.suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            with contextlib.suppress(OSError):
                for child in (task / "children").read_text().split():
                    found |= {int(child): command_line(child)} | descendants(child)
    return found


def survivors(processes):
    return [line for pid in processes if (line := command_line(pid))]
