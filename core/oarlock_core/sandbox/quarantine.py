"""Moves aside the guarded files that a command made or changed, until the user approves them."""

import contextlib
import io
import logging
import os
import shutil
import stat
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from ..git import Git, find_repository
from ..protocol.stamps import new_id
from ..system import find_program, opened_up, read_regular, write_file
from .git_config import programs_in
from .index import ExaminedFolder
from .protected import ProtectedFiles, Survey, files_at
from .record import digest
from .rules import PathPattern
from .run_later import is_named
from .secrets import blob_id
from .zones import Access, Zones, is_within, rights_in

# A running command touches its marker at least this often.
HEARTBEAT_S = 5
Content = tuple[bytes, int]
log = logging.getLogger(__name__)


class Marker(msgspec.Struct):
    """On disk while a command runs, so that its files are found after a crash too."""

    root: bytes
    known: list[bytes]


class HeldFile(msgspec.Struct, frozen=True):
    """What a command left at `name`, and where that is now."""

    name: bytes
    kept: bytes

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.name))

    @property
    def copy(self) -> Path:
        return Path(os.fsdecode(self.kept))


@dataclass(eq=False)
class Baseline:
    """The guarded files before one command. No mount protects those that are `exposed`.

    `folders` are the project's, as its index spells them.
    """

    marker: Path
    known: set[Path]
    git: set[Path]
    patterns: list[PathPattern] = field(default_factory=list)
    zones: Zones | None = None
    folders: dict[str, ExaminedFolder] | None = None
    exposed: dict[Path, Content | None] = field(default_factory=dict)
    granted: list[Path] = field(default_factory=list)
    open_git_dirs: list[Path] = field(default_factory=list)
    trusts_head: bool = False
    started: float = field(default_factory=time.time)


class Quarantine:
    """One for each project. Its methods block."""

    def __init__(self, files: ProtectedFiles, folder: Path) -> None:
        self.files = files
        self._folder = folder
        self._lock = threading.Lock()
        self._open: list[Baseline] = []
        self._asking: set[HeldFile] = set()
        self._has_waiting = True

    def begin(
        self,
        access: Access,
        zones: Zones,
        survey: Survey,
        patterns: list[PathPattern],
        is_task: bool,
    ) -> Baseline:
        """`patterns` name what rules protect."""
        git = survey.git | survey.bare
        known = survey.run_later | self._matching(patterns)
        baseline = Baseline(self._folder / f"running-{new_id()}.json", known, git, patterns)
        baseline.folders, root = self.files.index.folders(), str(self.files.root)
        # A zone with nothing at its path has no mount.
        baseline.zones = {
            p: r for p, r in zones.items() if not is_within(str(p), root) or os.path.lexists(p)
        }
        baseline.granted = [path for path in access.write_paths if self._is_guarded(path, baseline)]
        # Whatever the user's own git brings in meanwhile is in HEAD. So is what approved git does.
        baseline.trusts_head = not is_task and (access.git == "read" or access.only_git)
        for path in known:
            if rights_in(zones, path) == "write" or (path.is_symlink() and _is_open(zones, path)):
                baseline.exposed[path] = _content(path)
        if access.git == "write":
            baseline.open_git_dirs = [entry for entry in survey.git if entry.is_dir()]
            known.update(*map(programs_in, baseline.open_git_dirs))
        marker = Marker(os.fsencode(self.files.root), [*map(os.fsencode, known | git)])
        with contextlib.suppress(OSError):  # A full disk must not stop the command that frees it.
            self._folder.mkdir(parents=True, exist_ok=True)
            baseline.marker.write_bytes(msgspec.json.encode(marker))
        with self._lock:
            self._open.append(baseline)
        return baseline

    def _is_guarded(self, path: Path, baseline: Baseline) -> bool:
        """A grant of the project, or of a folder above it, opens no guarded file."""
        named = ".git" in path.parts or any(p.matches(path) for p in baseline.patterns)
        return named or self.files.runs_later(path) or is_named(path.name)

    def _matching(self, patterns: Iterable[PathPattern]) -> set[Path]:
        found: set[Path] = set()
        for pattern in patterns:
            if pattern.glob:
                found.update(self.files.index.matching(pattern))
            elif pattern.root.is_relative_to(self.files.root) and os.path.lexists(pattern.root):
                found.add(pattern.root)
        return found

    def accept(self, paths: Iterable[Path]) -> None:
        """These are written with permission, and so are no running command's doing."""
        with self._lock:
            for path in paths:
                for baseline in self._open:
                    baseline.known.add(path)
                    baseline.exposed.pop(path, None)

    def end(self, baseline: Baseline) -> Survey:
        """Returns the project as the command left it."""
        survey = self.files.survey()
        with self._lock:
            self._open.remove(baseline)
            # What appeared where it could not write is someone else's.
            zones, made = baseline.zones or {}, self._made(baseline, survey)
            suspects = {path for path in made if rights_in(zones, path) == "write"}
            suspects |= {path for path, old in baseline.exposed.items() if _content(path) != old}
            for path in sorted(suspects):
                if any(map(path.is_relative_to, baseline.granted)) or (
                    baseline.trusts_head and self._is_as_committed(path)
                ):
                    for other in self._open:
                        other.known.add(path)
                else:
                    self._hold(path, baseline.exposed.get(path))
                    self._remove_new_folders(path.parent, baseline)
        baseline.marker.unlink(missing_ok=True)
        return survey

    def _made(self, baseline: Baseline, survey: Survey) -> set[Path]:
        made = survey.run_later | self._matching(baseline.patterns)
        for git_dir in baseline.open_git_dirs:
            made |= programs_in(git_dir)
        for entry in (survey.git | survey.bare) - baseline.git:
            if entry.is_dir() and not entry.is_symlink():
                made |= programs_in(entry)
            elif not self._leads_to_own_repository(entry):
                made.add(entry)
                continue
            if entry.parent != self.files.root and entry.name == ".git":
                # A clone is no more trusted than any other that the user has not yet opened.
                made -= {path for path in survey.run_later if path.is_relative_to(entry.parent)}
        return made - baseline.known

    def _leads_to_own_repository(self, entry: Path) -> bool:
        """A `.git` file could open any repository on the machine to later commands."""
        if entry.is_file() and not entry.stat().st_size:
            return True  # Some tools leave one, to stop git's search.
        found, own = find_repository(entry.parent), find_repository(self.files.root)
        if found is None or found.root != entry.parent:
            return False
        if own and own.root != entry.parent and found.git_dir.is_relative_to(own.common_dir):
            return True
        return found.git_dir.is_relative_to(self.files.root) and ".git" in found.git_dir.parts

    def _is_as_committed(self, path: Path) -> bool:
        repository, content = find_repository(self.files.root), _content(path)
        if not (repository and find_program("git") and path.is_relative_to(repository.root)):
            return False
        name = path.relative_to(repository.root).as_posix()
        found = Git(repository.root).attempt("rev-parse", "-q", "--verify", f"HEAD:{name}")
        committed = found.stdout.decode().strip()
        if content is None:
            return not committed and not os.path.lexists(path)
        held = digest(bytes(path) + content[0]) in self.files.index.record.facts.held
        return not held and committed == blob_id(content[0], len(committed))

    def _hold(self, path: Path, old: Content | None) -> None:
        held = HeldFile(os.fsencode(path), os.fsencode(self._folder / new_id() / path.name))
        try:
            if os.path.lexists(path):
                if content := _content(path):
                    self.files.index.record.facts.held.add(digest(bytes(path) + content[0]))
                    self.files.index.record.save()
                held.copy.parent.mkdir(parents=True)
                with opened_up(path.parent):
                    shutil.move(path, held.copy)
                _note_of(held).write_bytes(msgspec.json.encode(held))
                self._has_waiting = True
            if old:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_file(path, io.BytesIO(old[0]), old[1], in_place=False)
        except OSError as error:
            log.warning("Could not move %s aside: %r", path, error)
            with contextlib.suppress(OSError):  # With no room for it, its name must not stay.
                path.rename(path.with_name(f"{path.name}.unapproved"))

    def _remove_new_folders(self, folder: Path, baseline: Baseline) -> None:
        """Those that were made only to hold the file."""
        with contextlib.suppress(OSError):
            while ".git" not in folder.parts and self.is_new_folder(folder, baseline):
                folder.rmdir()
                folder = folder.parent

    def is_new_folder(self, folder: Path, baseline: Baseline) -> bool:
        if baseline.folders is None or self.files.root not in folder.parents:
            return False
        return f"{folder.relative_to(self.files.root).as_posix()}/" not in baseline.folders

    def novelty(self, path: Path, baseline: Baseline) -> tuple[bool, bool]:
        """Whether the file is new, and whether its folder is."""
        if baseline.folders is None or self.files.root not in path.parents:
            return False, False
        name = path.relative_to(self.files.root).as_posix()
        folder = baseline.folders.get(name.removesuffix(path.name))
        is_new = not folder or path.name not in folder.names
        return is_new, self.is_new_folder(path.parent, baseline)

    def take_waiting(self) -> list[HeldFile]:
        """The files that the user has not answered for, and that no one else is asking about."""
        found = []
        has_waiting, self._has_waiting = self._has_waiting, False
        for note in self._folder.glob("*.waiting") if has_waiting else ():
            with contextlib.suppress(OSError, msgspec.DecodeError):
                held = msgspec.json.decode(note.read_bytes(), type=HeldFile)
                found += [held] if held not in self._asking else []
        self._asking.update(found)
        return sorted((h for h in found if os.path.lexists(h.copy)), key=lambda held: held.name)

    def settle(self, files: Iterable[HeldFile]) -> None:
        """They are answered for. One that was refused stays where it is kept."""
        for held in files:
            _note_of(held).unlink(missing_ok=True)

    def ask_later(self, files: Iterable[HeldFile]) -> None:
        """About those of them that are not settled."""
        self._asking.difference_update(files)
        self._has_waiting = True

    def put_back(self, held: HeldFile) -> None:
        """Raises `OSError` if its folder has become a link."""
        if os.path.realpath(held.path.parent) != str(held.path.parent):
            raise OSError(f"{held.path.parent} now leads somewhere else")
        self.accept([held.path])
        held.path.parent.mkdir(parents=True, exist_ok=True)
        if not held.path.is_dir() or held.path.is_symlink():
            held.path.unlink(missing_ok=True)
        shutil.move(held.copy, held.path)
        held.copy.parent.rmdir()
        self.files.index.secrets.note_written(files_at(held.path))

    def recover(self, marker_file: Path, marker: Marker) -> None:
        """What appeared after the command's last sign of life is the user's."""
        known = {Path(os.fsdecode(name)) for name in marker.known}
        until = marker_file.stat().st_mtime + 2 * HEARTBEAT_S
        with self._lock:
            for path in self._made(Baseline(marker_file, known, known), self.files.survey()):
                if path.lstat().st_ctime <= until:
                    self._hold(path, None)


def _note_of(held: HeldFile) -> Path:
    return held.copy.parent.with_suffix(".waiting")


def _is_open(zones: Zones, link: Path) -> bool:
    """No mount can protect a link, only its folder."""
    return rights_in(zones, link.parent) == "write"


def _content(path: Path) -> Content | None:
    try:
        mode = path.lstat().st_mode
        return os.fsencode(os.readlink(path)) if stat.S_ISLNK(mode) else read_regular(path), mode
    except OSError:
        return None
