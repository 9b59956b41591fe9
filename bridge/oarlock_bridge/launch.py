"""The `oarlock` program. Nothing graphical is imported unless a window is to open."""

import os
import sys
from pathlib import Path

from oarlock_core.cli import Desktop
from oarlock_core.cli import main as command_line


def _window_problem() -> str | None:
    from .requirements import window_problem

    return window_problem()


def _open_window(folder: str | None, data: Path, core_environment: dict[str, str]) -> int:
    if problem := _window_problem():
        print(f"oarlock: {problem}", file=sys.stderr)
        return 1
    from .window import run_window

    # -P keeps the current folder, which may be anybody's repository, off the import path.
    core = [sys.executable, "-P", "-m", "oarlock_bridge.launch", "core"]
    debug_port = int(os.environ.get("OARLOCK_DEBUG_PORT", 0)) or None
    return run_window(core, core_environment, folder, data, debug_port)


def main() -> None:
    command_line(Desktop(_open_window, _window_problem))


if __name__ == "__main__":
    main()
