"""A merge that is open in a worktree: what is left to settle. Everything here blocks."""

import os
import re
import stat
from pathlib import Path
from typing import Literal

from ..git import Git
from ..protocol.errors import OarlockError
from ..system import printable, read_regular
from .commits import changed_paths

MARKER = re.compile(rb"^(<{7,}|>{7,}) ", re.MULTILINE)
BLOCK = re.compile(rb"^(<{7,}) [^\n]*\n(.*?)^>{7,} [^\n]*\n?", re.MULTILINE | re.DOTALL)
ANCESTOR = re.compile(rb"^\|{7,} ", re.MULTILINE)
Side = Literal["task", "base"]


def unmerged(git: Git) -> list[str]:
    entries = git.paths("ls-files", "--unmerged")
    return list(dict.fromkeys(entry.partition("\t")[2] for entry in entries))


def mark_unmerged(git: Git, paths: list[str]) -> None:
    """For a conflict that git has reported, but left out of its index."""
    git = git.using(GIT_LITERAL_PATHSPECS=1)
    git.run("update-index", "--force-remove", "--", *paths)
    entries = (
        f"{mode} {blob} {stage}\t{path}\0"
        for stage, commit in ((2, "HEAD"), (3, "MERGE_HEAD"))
        for about, path in (e.split("\t", 1) for e in git.paths("ls-tree", commit, "--", *paths))
        for mode, _, blob in [about.split()]
    )
    git.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(entries)))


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
    if _has_markers(git.folder / path):
        _choose_lines(git, path, side)
    elif git.paths("ls-tree", commit, "--", path):
        git.run("checkout", "--quiet", commit, "--", path)
    else:
        git.run("rm", "--quiet", "--force", "--", path)


def _choose_lines(git: Git, path: str, side: Side) -> None:
    """Of the file as it is now, so that what was edited outside the markers stays."""
    file = git.folder / path

    def one_side(block: re.Match[bytes]) -> bytes:
        parts = re.split(rb"^={%d}\r?\n" % len(block[1]), block[2], flags=re.MULTILINE)
        if len(parts) != 2:
            return block[0]
        return parts[1] if side == "base" else ANCESTOR.split(parts[0])[0]

    text = BLOCK.sub(one_side, read_regular(file, 2**30))
    if MARKER.search(text):
        raise OarlockError("conflict_unclear", path=printable(path))
    blob = git.run("hash-object", "-w", "--stdin", "--path", path, stdin=text)
    mode = "100755" if file.stat().st_mode & stat.S_IXUSR else "100644"
    git.run("update-index", "--cacheinfo", mode, blob, path)
    git.run("checkout-index", "--force", "--index", "--", path)
