"""Lets a command commit to its task's branch, with no way to harm the rest of the repository.

On Linux it writes objects and references to folders of its own, which are taken in afterwards.
"""

import contextlib
import logging
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec

from ..git import Git, GitRepository, find_repository
from ..protocol.errors import OarlockError
from ..system import remove_tree
from .filters import read_text
from .git_config import PROGRAM_FILES
from .zones import Zones

OWN_BRANCH = re.compile(r"ref: (refs/heads/oarlock[/-][^\s/]+)\n?")
OBJECT_NAME = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# Where such a command finds the repository's real objects.
REAL_OBJECTS = Path("/run/oarlock/objects")
# These would write elsewhere in the repository, or need the user's key.
SETTINGS = {
    "gc.auto": "0",
    "maintenance.auto": "false",
    "rerere.enabled": "false",
    "commit.gpgsign": "false",
}
log = logging.getLogger(__name__)


class HomeBranch(msgspec.Struct):
    """What a command's own folders are taken into."""

    root: bytes
    index: bytes
    reference: str
    tip: str


@dataclass(frozen=True)
class OwnBranch:
    """The branch that Oarlock made for a worktree."""

    repository: GitRepository
    reference: str

    @classmethod
    def of(cls, project: Path, worktrees: Path) -> Self | None:
        repository = find_repository(project) if project.is_relative_to(worktrees) else None
        if repository is None or repository.git_dir == repository.common_dir:
            return None
        found = OWN_BRANCH.fullmatch(read_text(repository.git_dir / "HEAD"))
        return cls(repository, found[1]) if found else None

    def zones(self) -> Zones:
        git_dir, common = self.repository.git_dir, self.repository.common_dir
        lock = f"{self.reference}.lock"
        written = ("objects", "lfs", self.reference, lock, f"logs/{self.reference}")
        zones: Zones = dict.fromkeys([git_dir, *(common / name for name in written)], "write")
        return zones | dict.fromkeys((git_dir / name for name in (*PROGRAM_FILES, "HEAD")), "read")

    def tip(self) -> str:
        return Git(self.repository.root).run("rev-parse", "--verify", self.reference)

    def reset(self, tip: str) -> None:
        """Takes back the commits after that one, and all that is staged. No file changes."""
        Git(self.repository.root).without_own_filters().run("reset", "-q", tip, "--")

    def stage(self, folder: Path, tip: str) -> dict[Path, Path]:
        """Makes the command's own folders. Returns each by the one that it stands in for."""
        common, references = self.repository.common_dir, os.path.dirname(self.reference)
        (folder / "objects/info").mkdir(parents=True)
        (folder / "objects/info/alternates").write_text(f"{REAL_OBJECTS}\n")
        (folder / "logs").mkdir()
        for kind in ("", "logs"):
            (common / kind / references).mkdir(parents=True, exist_ok=True)
        shutil.copytree(
            common / references, folder / "refs", ignore=shutil.ignore_patterns("*.lock")
        )
        index = self.repository.git_dir / "index"
        if index.is_file():
            shutil.copy2(index, folder / "index")
        origin = HomeBranch(
            os.fsencode(self.repository.root), os.fsencode(index), self.reference, tip
        )
        (folder / "origin.json").write_bytes(msgspec.json.encode(origin))
        return {
            common / "objects": folder / "objects",
            common / references: folder / "refs",
            common / "logs" / references: folder / "logs",
        }


def take_in(folder: Path) -> str | None:
    """Adds a command's objects to the repository, and moves the branch. Returns what went wrong."""
    origin = None
    try:
        origin = msgspec.json.decode((folder / "origin.json").read_bytes(), type=HomeBranch)
        git, objects = Git(Path(os.fsdecode(origin.root))), folder / "objects"
        remove_tree(objects / "info")
        if names := _objects_in(git, objects):
            # Indexing hashes each object anew, so none can pass under another's name.
            own = git.using(GIT_OBJECT_DIRECTORY=objects)
            pack = own.run("pack-objects", "-q", "--window=0", str(folder / "new"), stdin=names)
            git.output("unpack-objects", "-q", stdin=(folder / f"new-{pack}.pack").read_bytes())
        tip = read_text(folder / "refs" / os.path.basename(origin.reference)).strip()
        if OBJECT_NAME.fullmatch(tip) and tip != origin.tip:
            git.run("rev-list", "--objects", "--quiet", tip, "--not", origin.tip)
            git.run("update-ref", "-m", "commit: by the agent", origin.reference, tip, origin.tip)
    except (OSError, OarlockError, msgspec.DecodeError) as error:
        log.warning("Could not take in %s: %r", folder, error)
        if origin:  # The new one may name objects that never arrived.
            with contextlib.suppress(OSError):
                os.replace(folder / "index", origin.index)
        detail = error.problem.params.get("detail") if isinstance(error, OarlockError) else error
        return str(detail)
    finally:
        with contextlib.suppress(OSError):
            remove_tree(folder)
    return None


def _objects_in(git: Git, objects: Path) -> bytes:
    if any(path.is_symlink() for path in objects.rglob("*")):
        raise OSError("the command left a link among git's objects")
    listing = ("cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
    return git.using(GIT_OBJECT_DIRECTORY=objects).output(*listing)
