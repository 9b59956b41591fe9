"""A merge that is open in a worktree: what is left to settle. Everything here blocks."""

import re
import tempfile
from pathlib import Path
from typing import Literal

from ..git import Git
from ..protocol.errors import OarlockError
from ..system import read_regular
from .commits import changed_paths

MARKER = re.compile(rb"^(<{7,}|>{7,}) ", re.MULTILINE)
Side = Literal["task", "base"]


def unmerged(git: Git) -> list[str]:
    entries = git.paths("ls-files", "--unmerged")
    return list(dict.fromkeys(entry.partition("\t")[2] for entry in entries))


def _has_markers(file: Path) -> bool:
    is_regular = file.is_file() and not file.is_symlink()
    return is_regular and MARKER.search(read_regular(file, 2**30)) is not None


def unresolved(git: Git, paths: list[str], tree: str) -> list[str]:
    """Of the unmerged paths, those that nobody chose: they have markers, or are as git left them.

    A binary or a deleted file shows no marker, and git leaves one side of it in the folder.
    """
    if not paths:
        return []
    knows_what_it_left = git.succeeds("rev-parse", "-q", "--verify", "AUTO_MERGE")
    edited = set(changed_paths(git, "AUTO_MERGE", tree) if knows_what_it_left else ())
    return [path for path in paths if path not in edited or _has_markers(git.folder / path)]


def choose(git: Git, path: str, side: Side) -> None:
    """Settles one path for one side: the lines that conflict, or where git could not merge lines,
    the whole file, which may be no file at all."""
    if path not in unmerged(git):
        raise OarlockError("bad_params", detail=f"{path!a} is not in conflict")
    git = git.using(GIT_LITERAL_PATHSPECS=1)
    commit = "HEAD" if side == "task" else "MERGE_HEAD"
    if _choose_lines(git, path, side):
        git.run("checkout-index", "--force", "--index", "--", path)
    elif git.paths("ls-tree", commit, "--", path):
        git.run("checkout", "--quiet", commit, "--", path)
    else:
        git.run("rm", "--quiet", "--force", "--", path)


def _choose_lines(git: Git, path: str, side: Side) -> bool:
    """Stages the merged text. False unless all three versions are files with lines to merge."""
    entries = [each.split() for each in git.paths("ls-files", "--unmerged", "--", path)]
    if len(entries) != 3 or not _has_markers(git.folder / path):
        return False
    (old_mode, old, *_), (task_mode, task, *_), (base_mode, base, *_) = entries
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("task", "old", "base")]
        for file, blob in zip(files, (task, old, base), strict=True):
            file.write_bytes(git.output("cat-file", "blob", blob))
        winner = "--ours" if side == "task" else "--theirs"
        if not git.succeeds("merge-file", winner, *map(str, files)):
            return False
        merged = git.run("hash-object", "-w", "--no-filters", str(files[0]))
    mode = base_mode if task_mode == old_mode else task_mode
    git.run("update-index", "--cacheinfo", mode, merged, path)
    return True
