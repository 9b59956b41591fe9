"""The Linux sandbox's arguments."""

import os
from pathlib import Path

from .environment import find_program, search_path
from .fence import Zones

# Sockets in these would reach the desktop, Docker and the like, whatever the network allows.
SOCKET_FOLDERS = ("/run", "/var/run", "/var/tmp")
TEMP = Path("/tmp")


def arguments(zones: Zones, temp: Path, folder: Path, network: bool) -> list[str]:
    """The command joins the network namespace of its caller."""
    masked = sorted({os.path.realpath(path) for path in SOCKET_FOLDERS if os.path.isdir(path)})
    words = [find_program("bwrap") or "bwrap"]
    words += ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"]
    words += ["--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    for path in masked:
        words += ["--tmpfs", path]
    words += ["--bind", str(temp), str(TEMP)]
    for path in _still_needed([*masked, str(TEMP)], network):
        words += ["--ro-bind-try", path, path]
    emptied = []
    for zone, rights in zones.items():
        path = str(zone)
        if not os.path.exists(path) or os.path.islink(path):
            continue
        if rights != "hidden":
            words += ["--bind" if rights == "write" else "--ro-bind", path, path]
        elif os.path.isdir(path):
            words += ["--tmpfs", path]
            emptied.append(path)
        else:
            words += ["--ro-bind", os.devnull, path]
    for path in emptied:
        words += ["--remount-ro", path]
    return [*words, "--chdir", str(folder), "--"]


def _still_needed(masked: list[str], network: bool) -> list[str]:
    """Programs on the PATH, and the resolver's settings, that lie in masked folders."""
    needed = [os.path.realpath("/etc/resolv.conf")] if network else []
    for folder in search_path().split(os.pathsep):
        parent, name = os.path.split(folder)
        is_installation = name == "bin" and os.path.isdir(os.path.join(parent, "lib"))
        needed.append(parent if is_installation else folder)
    return [path for path in needed if path.startswith(tuple(f"{root}/" for root in masked))]
