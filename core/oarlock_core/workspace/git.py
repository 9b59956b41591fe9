"""Git for Oarlock's own questions. No program that a repository's config names is run."""

import os
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .environment import find_program, user_environment
from .files import read_regular

INERT = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}", "--no-optional-locks")
# A partial clone fetches what it lacks, through whatever program its config names.
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


def git_environment() -> dict[str, str]:
    return {k: v for k, v in user_environment().items() if not k.startswith("GIT_")}


def git(folder: Path, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Only for subcommands that apply no filter and no diff driver."""
    return subprocess.run(
        [find_program("git") or "git", *INERT, *arguments],
        cwd=folder,
        input=stdin,
        capture_output=True,
        env=git_environment() | OFFLINE,
    )


def split_paths(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


@dataclass(frozen=True)
class Repository:
    """In a linked worktree, `git_dir` and `common_dir` differ and lie outside `root`."""

    root: Path
    git_dir: Path
    common_dir: Path


def find_repository(folder: Path) -> Repository | None:
    for root in (folder, *folder.parents):
        git_dir = root / ".git"
        try:
            if git_dir.is_file():
                git_dir = root / _first_line(git_dir).removeprefix("gitdir: ")
            pointer = git_dir / "commondir"
            common_dir = git_dir / _first_line(pointer) if pointer.is_file() else git_dir
            if (git_dir / "HEAD").is_file() and (common_dir / "objects").is_dir():
                return Repository(root, git_dir.resolve(), common_dir.resolve())
        except (OSError, ValueError):
            continue
    return None


def up_to_root(folder: Path) -> list[Path]:
    """The folder, then each above it in its repository."""
    root = found.root if (found := find_repository(folder)) else folder
    return [place for place in (folder, *folder.parents) if place.is_relative_to(root)]


def origin_of(project: Path, worktrees: Path) -> Path:
    """For a task's worktree, which comes and goes, the same place in its repository's checkout."""
    if not (project.is_relative_to(worktrees) and (found := find_repository(project))):
        return project
    # A bare repository or a submodule's shares its parent folder with others.
    home = found.common_dir.parent if found.common_dir.name == ".git" else found.common_dir
    return home / project.relative_to(found.root)


def _first_line(path: Path) -> str:
    return os.fsdecode(read_regular(path, 4096)).partition("\n")[0].strip()


def tracked_under(folder: Path, paths: Iterable[str]) -> list[str]:
    """The tracked files at or below these relative paths."""
    wanted, found = list(paths), []
    for start in range(0, len(wanted), 500):
        batch = wanted[start : start + 500]
        found += split_paths(
            git(folder, "--literal-pathspecs", "ls-files", "-z", "--", *batch).stdout
        )
    return found


def merge_three(current: bytes, base: bytes, wanted: bytes) -> bytes | None:
    """Applies the change from `base` to `wanted` to `current`. None on a conflict."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in (("current", current), ("base", base), ("wanted", wanted)):
            Path(folder, name).write_bytes(data)
        merged = git(Path(folder), "merge-file", "-p", "current", "base", "wanted")
    return merged.stdout if merged.returncode == 0 else None
