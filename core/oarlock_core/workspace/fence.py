"""Which paths a session may read and write. File tools and both sandboxes follow it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..protocol.prompts import Effect, EffectKind
from .files import printable
from .git import find_repository
from .secrets import EnvFiles, credential_stores, is_env_name

Rights = Literal["write", "read", "hidden"]
# The deepest zone that holds a path decides.
Zones = dict[Path, Rights]
# Git runs what these name, and would do so outside the sandbox.
GIT_PROGRAM_FILES = ("config", "config.worktree", "hooks")


@dataclass
class Access:
    """What one command may do beyond, or short of, the default."""

    read_only: bool = False
    network: bool = False
    git: Literal["read", "write", "configure"] = "read"
    read_paths: list[Path] = field(default_factory=list)
    write_paths: list[Path] = field(default_factory=list)
    host_ports: list[int] = field(default_factory=list)


class Fence:
    def __init__(self, project: Path, data: Path, scratch: Path, cache: Path) -> None:
        self.project = project
        self.temp = scratch / "tmp"
        self.outputs = scratch / "output"
        self.cache = cache
        self.skills: list[Path] = []
        self.env_files = EnvFiles(project)
        self._hidden: Zones = dict.fromkeys([*credential_stores(), data], "hidden")

    def _zones(self) -> Zones:
        readable: Zones = dict.fromkeys([*self.skills, self.outputs], "read")
        writable: Zones = dict.fromkeys([self.project, self.temp, self.cache], "write")
        return self._hidden | readable | writable

    def create_folders(self) -> None:
        for folder in (self.temp, self.outputs, self.cache):
            folder.mkdir(parents=True, exist_ok=True)

    def resolve(self, path: str, base: Path | None = None) -> Path:
        return Path(os.path.realpath((base or self.project) / os.path.expanduser(path)))

    def label(self, path: Path | str) -> str:
        path = Path(path)
        inside = path.is_relative_to(self.project)
        return printable(path.relative_to(self.project).as_posix() if inside else str(path))

    def _rights(self, path: Path) -> Rights | None:
        zones = self._zones()
        return next((zones[folder] for folder in (path, *path.parents) if folder in zones), None)

    def is_secret(self, path: Path) -> bool:
        if is_env_name(path.name) and self.env_files.untracked([path]):
            return True
        return self._rights(path) == "hidden" or path.parts[1:2] == ("proc",)

    def hidden_under(self, folder: Path) -> tuple[str, ...]:
        """Relative paths, each with a slash added, of the hidden zones below a folder."""
        base = os.path.join(folder, "")
        below = (str(path) for path in self._hidden if str(path).startswith(base))
        return tuple(f"{Path(path[len(base) :]).as_posix()}/" for path in below)

    def reading(self, path: Path) -> Effect:
        kind: EffectKind = "read" if self._rights(path) else "read_outside"
        return Effect("read_secret" if self.is_secret(path) else kind, printable(str(path)))

    def writing(self, path: Path) -> Effect:
        kind: EffectKind = "write" if self._rights(path) == "write" else "write_outside"
        if self.is_secret(path) or ".git" in Path(self.label(path).lower()).parts:
            kind = "write_protected"
        return Effect(kind, printable(str(path)))

    def zones_for(self, access: Access, secrets: Iterable[Path], git_dirs: Iterable[Path]) -> Zones:
        """Everything outside these zones is readable."""
        zones = self._zones()
        git_dirs = list(git_dirs)
        if repository := find_repository(self.project):
            git_dirs += [repository.git_dir, repository.common_dir]
            zones.setdefault(repository.root, "read")
        if access.read_only:
            zones[self.project] = "read"
        for git_dir in git_dirs:
            writable = access.git != "read" and git_dir.is_dir()
            zones[git_dir] = "write" if writable else "read"
            if writable and access.git == "write":
                zones |= dict.fromkeys((git_dir / name for name in GIT_PROGRAM_FILES), "read")
        zones |= dict.fromkeys(secrets, "hidden")
        zones |= dict.fromkeys(access.read_paths, "read")
        zones |= dict.fromkeys(access.write_paths, "write")
        return dict(sorted(zones.items(), key=lambda zone: len(zone[0].parts)))
