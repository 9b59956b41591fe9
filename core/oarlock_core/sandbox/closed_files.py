"""Keeps git working where tracked files are closed to a command, by a rule or as secrets.

Git would take them for changed or deleted, and `diff` or `add -A` would die of not reading them. So
the index that the command sees has them marked as assumed unchanged.
"""

import functools
import logging
import os
import shutil
import time
from pathlib import Path

from ..git import Git, GitRepository, find_repository
from ..protocol.errors import OarlockError
from ..protocol.stamps import new_id
from .record import digest

LOCK_WAIT_S = 3
log = logging.getLogger(__name__)


def marked_copy(repository: GitRepository, closed: list[Path], folder: Path) -> Path | None:
    """An index for a command that only reads git, if it needs one. It is kept in `folder`."""
    index = repository.git_dir / "index"
    draft = folder / f"draft-{new_id()}"
    try:
        version = _version(index)
        if not (names := _unmarked(repository.root, tuple(closed), version)):
            return None
        copy = folder / f"index-{digest(names + version.encode())[:24]}"
        if not copy.exists():
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy2(index, draft)  # Git compares the index's time with each file's.
            git = Git(repository.root).using(GIT_INDEX_FILE=draft)
            _update(git, names, "--no-split-index", "--assume-unchanged")
            # The last few may be about to be mounted.
            for old in sorted(folder.glob("index-*"), key=os.path.getmtime)[:-3]:
                old.unlink(missing_ok=True)
            draft.replace(copy)
    except (OSError, OarlockError) as error:
        log.info("No marked copy of %s: %r", index, error)
        draft.unlink(missing_ok=True)
        return None
    return copy


def mark(repository: GitRepository, closed: list[Path], folder: Path) -> Path | None:
    """In the real index, for a command that may replace it. Returns the record for `unmark`."""
    root, record = repository.root, folder / f"marked-{new_id()}"
    try:
        if not (names := _unmarked(root, tuple(closed), _version(repository.git_dir / "index"))):
            return None
        folder.mkdir(parents=True, exist_ok=True)
        record.write_bytes(os.fsencode(root) + b"\0" + names)
        _update(Git(root), names, "--assume-unchanged")
    except (OSError, OarlockError) as error:
        log.info("Could not mark the closed files of %s: %r", root, error)
        record.unlink(missing_ok=True)
        return None
    return record


def unmark(record: Path) -> None:
    """A mark that stayed would hide the user's edits from git, so a failure keeps the record."""
    try:
        folder, *names = record.read_bytes().split(b"\0")
        if folder and (repository := find_repository(root := Path(os.fsdecode(folder)))):
            deadline = time.monotonic() + LOCK_WAIT_S  # An editor looks as soon as git has written.
            while (repository.git_dir / "index.lock").exists() and time.monotonic() < deadline:
                time.sleep(0.05)
            marked = {entry[2:] for entry in _entries(root) if entry[:1] in (b"h", b"s")}
            if left := marked.intersection(names):
                _update(Git(root), b"\0".join(left) + b"\0", "--no-assume-unchanged")
        record.unlink()
    except FileNotFoundError:
        pass
    except (OSError, OarlockError) as error:
        log.warning("Could not take back the marks in %s: %r", record, error)


def _version(index: Path) -> str:
    status = index.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


@functools.lru_cache(maxsize=16)
def _unmarked(root: Path, closed: tuple[Path, ...], version: str) -> bytes:
    """The tracked files at those paths, as git's input. The version is only the cache's key."""
    entries = _entries(root, *(f":(literal){path.relative_to(root)}" for path in closed))
    return b"".join(entry[2:] + b"\0" for entry in entries if entry.startswith(b"H"))


def _entries(root: Path, *paths: str) -> list[bytes]:
    return Git(root).output("ls-files", "-z", "-v", "--", *paths).split(b"\0")


def _update(git: Git, names: bytes, *options: str) -> None:
    git.without_own_filters().output("update-index", *options, "-z", "--stdin", stdin=names)
