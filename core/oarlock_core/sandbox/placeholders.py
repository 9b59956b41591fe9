"""Bubblewrap makes an empty file to mount on, if the user deletes a protected one just as a sandbox
starts. This finds those, so that none stays in the project."""

import contextlib
import os
import stat
from collections.abc import Iterable

from .zones import Zones, nearest


def files_to_mount_on(zones: Zones) -> list[str]:
    """The protected files in folders that bubblewrap can write to."""
    by_path = {str(path): rights for path, rights in zones.items()}
    return [
        path
        for path, rights in by_path.items()
        if rights in ("read", "filtered", "hidden")
        and (above := nearest(by_path, path))
        and above[1] == "write"
        and is_real_file(path)
    ]


def is_real_file(path: str) -> bool:
    try:
        status = os.lstat(path)
    except OSError:
        return False
    return stat.S_ISREG(status.st_mode) and not _is_placeholder(status)


def remove_placeholders(once_real: Iterable[str]) -> None:
    for path in once_real:
        with contextlib.suppress(OSError):
            if _is_placeholder(os.lstat(path)):
                os.unlink(path)


def _is_placeholder(status: os.stat_result) -> bool:
    """Empty, and read-only from birth."""
    is_untouched = status.st_ctime_ns == status.st_mtime_ns and not status.st_mode & 0o333
    return stat.S_ISREG(status.st_mode) and not status.st_size and is_untouched
