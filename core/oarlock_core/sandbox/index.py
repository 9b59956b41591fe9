"""Keeps track of the files in a folder that matter to the sandbox."""

import contextlib
import os
import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..system import Watcher
from . import run_later
from .credentials import has_secret_name, may_be_secret
from .record import FactFile
from .rules import PathPattern
from .secrets import HEAD_BYTES, SecretFiles, Stamp, is_suspect, stamp_of
from .zones import is_within

# A folder with more entries is a data set, and only the very beginning of each file is read.
BULK_ENTRIES = 500
BULK_HEAD_BYTES = 2048
BARE_REPOSITORY = {"HEAD", "objects", "refs"}


@dataclass
class ExaminedFolder:
    """One folder. `examined` has the state in which each file was last read, and the verdict."""

    stamp: Stamp | None = None
    names: list[str] = field(default_factory=list)
    below: set[str] = field(default_factory=set)
    links: list[str] = field(default_factory=list)
    has_ignore_file: bool = False
    is_tool_folder: bool = False
    examined: dict[str, tuple[Stamp, bool]] = field(default_factory=dict)
    matches: dict[PathPattern, list[Path]] = field(default_factory=dict)


@dataclass
class Findings:
    """`suspects` may be secrets. `git` has each `.git`, and `bare` each repository without one.
    `closed` folders hold a secret and cannot be listed, which a command could change."""

    suspects: set[Path] = field(default_factory=set)
    closed: set[Path] = field(default_factory=set)
    git: set[Path] = field(default_factory=set)
    bare: set[Path] = field(default_factory=set)
    run_later: set[Path] = field(default_factory=set)
    settings_folders: set[Path] = field(default_factory=set)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def add(self, other: "Findings") -> None:
        for name, paths in vars(other).items():
            getattr(self, name).update(paths)


@dataclass
class FolderLayout:
    """The symbolic links and the `.gitignore` files below a folder, by relative path."""

    links: list[str]
    ignore_files: list[str]


class FolderIndex:
    """Covers ignored folders too, but not what a tool can rebuild. Its methods block.

    With a `limit`, it is not watched, and covers that many entries, the nearest first.
    """

    def __init__(
        self, root: Path, record: FactFile, skipped: Iterable[Path], limit: int | None = None
    ) -> None:
        self.root = root
        self.record = record
        self.secrets = SecretFiles(root, record)
        self._prefix = os.path.join(root, "")
        self._skipped = {os.path.join(path, "") for path in skipped}
        self._limit = limit
        self._lock = threading.Lock()
        self._watcher: Watcher | None = None
        # By each folder's relative path, which ends with a slash or is empty.
        self._listings: dict[str, ExaminedFolder] = {}
        self._findings: dict[str, Findings] = {}
        # The few with links or an ignore file, so that a search need not look at them all.
        self._in_layout: set[str] = set()
        self._trusts_watcher = False

    def expect_anything(self) -> None:
        """Has the next refresh check every folder: change notices miss, say, a network drive."""
        self._trusts_watcher = False

    def refresh(self) -> Findings:
        with self._lock:
            if self._watcher is None and self._limit is None:
                self._watcher, self._listings = Watcher(), {}
            dirty = self._watcher.drain() if self._watcher else None
            trusted, self._trusts_watcher = self._trusts_watcher, True
            for folder in dirty.trees if dirty else ():
                self._drop(folder, keep=True)
            stale = dirty.folders | dirty.trees if dirty else set()
            if not self._listings:
                self._findings, self._in_layout, stale = {}, set(), {""}
            elif not (trusted and (dirty or self._limit)):
                stale |= {folder for folder in self._listings if self._has_changed(folder)}
            self._scan(sorted(folder for folder in stale if folder in self._listings or not folder))
            if stale:
                self.secrets.forget_missing()
            found = Findings()
            for findings in self._findings.values():
                found.add(findings)
            return found

    def folders(self) -> dict[str, ExaminedFolder]:
        """As of the last refresh. A later one replaces them, and leaves these as they are."""
        with self._lock:
            return self._listings.copy()

    def layout(self, folder: Path) -> FolderLayout | None:
        """None unless it covers that folder."""
        if self._limit or not (base := os.path.join(folder, "")).startswith(self._prefix):
            return None
        top, layout = base[len(self._prefix) :].replace(os.sep, "/"), FolderLayout([], [])
        self.refresh()
        with self._lock:
            if top not in self._listings or self._listings[top].is_tool_folder:
                return None
            for path in sorted(self._in_layout):
                if path.startswith(top):
                    listing, place = self._listings[path], path[len(top) :]
                    layout.links += (place + name for name in listing.links)
                    layout.ignore_files += [f"{place}.gitignore"] * listing.has_ignore_file
        return layout

    def matching(self, pattern: PathPattern) -> list[Path]:
        """The topmost paths that it matches, as of the last refresh."""
        root, found = str(pattern.root), []
        with self._lock:
            for folder, listing in self._listings.items():
                if pattern not in listing.matches:
                    base = self._prefix + folder
                    wanted = is_within(base, root) and not pattern.matches(base)
                    paths = (base + name for name in listing.names if wanted)
                    listing.matches[pattern] = [Path(p) for p in paths if pattern.matches(p)]
                found += listing.matches[pattern]
        return found

    def release(self) -> None:
        """Stops watching, unless a refresh is under way. Never waits."""
        if self._lock.acquire(blocking=False):
            if self._watcher:
                self._watcher.close()
            self._watcher = None
            self._lock.release()

    def _has_changed(self, folder: str) -> bool:
        base, listing = self._prefix + folder, self._listings[folder]
        return stamp_of(base) != listing.stamp or any(
            stamp_of(base + name) != stamp for name, (stamp, _) in listing.examined.items()
        )

    def _drop(self, folder: str, keep: bool = False) -> None:
        """Forgets what is below a folder, and unless `keep` the folder too."""
        pending = [folder]
        for current in pending:
            if listing := self._listings.get(current):
                pending += listing.below
                if not (keep and current == folder):
                    del self._listings[current]
                    self._findings.pop(current, None)
                    self._in_layout.discard(current)

    def _scan(self, folders: list[str]) -> None:
        pending, entries = deque(folders), 0
        while pending and entries <= (self._limit or entries):
            folder = pending.popleft()
            previous = self._listings.get(folder) or ExaminedFolder()
            listing, findings = self._list(folder, previous)
            for gone in previous.below - listing.below:
                self._drop(gone)
            self._listings[folder] = listing
            self._findings.pop(folder, None)
            if findings:
                self._findings[folder] = findings
            if listing.links or listing.has_ignore_file:
                self._in_layout.add(folder)
            pending += sorted(below for below in listing.below if below not in self._listings)
            entries += len(listing.names)

    def _list(self, folder: str, previous: ExaminedFolder) -> tuple[ExaminedFolder, Findings]:
        base, found = self._prefix + folder, Findings()
        if self._watcher:
            self._watcher.watch(base.rstrip("/") or "/", folder)
        listing, entries = ExaminedFolder(stamp_of(base)), []
        with contextlib.suppress(OSError), os.scandir(base) as scan:
            entries = list(scan)
        if not entries and os.path.isdir(base) and not os.access(base, os.R_OK | os.X_OK):
            if self.secrets.known_below(base):
                found.closed.add(Path(base))
            return listing, found
        listing.names = [entry.name for entry in entries]
        if folder and self.secrets.is_tool_folder(base[:-1], listing.names):
            listing.is_tool_folder = previous.is_tool_folder or not previous.names
            if not listing.is_tool_folder:
                self.record.facts.ordinary.add(os.fsencode(base[:-1]))
                self.record.save()
        if not listing.is_tool_folder:
            listing.links = [entry.name for entry in entries if entry.is_symlink()]
        listing.has_ignore_file = ".gitignore" in listing.names
        if BARE_REPOSITORY.issubset(listing.names):
            found.bare.add(Path(base))
        head = BULK_HEAD_BYTES if len(entries) > BULK_ENTRIES else HEAD_BYTES
        in_dot_folder = "/." in f"/{folder}"
        for entry in entries:
            name = entry.name
            if name.lower() == ".git":
                found.git.add(Path(entry.path))
            elif entry.is_dir(follow_symlinks=False):
                if name.lower() in run_later.FOLDERS:
                    found.settings_folders.add(Path(entry.path))
                # pip keeps the clones of editable packages in an environment's `src`.
                wanted = not listing.is_tool_folder or (
                    name == "src" and "pyvenv.cfg" in listing.names
                )
                if wanted and name != "__pycache__" and entry.path + os.sep not in self._skipped:
                    listing.below.add(f"{folder}{name}/")
            else:
                if (
                    run_later.runs_later(folder + name)
                    if in_dot_folder
                    else run_later.is_named(name)
                ):
                    found.run_later.add(Path(entry.path))
                if not listing.is_tool_folder and may_be_secret(name):
                    self._examine(entry, head, previous, listing, found)
        return listing, found

    def _examine(
        self,
        entry: os.DirEntry[str],
        head: int,
        previous: ExaminedFolder,
        listing: ExaminedFolder,
        found: Findings,
    ) -> None:
        if entry.is_symlink():
            if has_secret_name(entry.name) and (
                target := self.secrets.learn_link(Path(entry.path))
            ):
                found.suspects.add(target)
        elif stamp := stamp_of(entry.path):
            known = previous.examined.get(entry.name)
            suspect = known[1] if known and known[0] == stamp else is_suspect(entry.path, head)
            listing.examined[entry.name] = stamp, suspect
            if suspect:
                found.suspects.add(Path(entry.path))
