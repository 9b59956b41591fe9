"""Commits that Oarlock makes for its own use, and merges that touch no file. All of it blocks."""

import itertools
import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..git import INERT, Git, complaint, split_paths
from ..protocol.errors import OarlockError

# With a fixed date, the same files give the same commit.
NOBODY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "oarlock"), ("EMAIL", "oarlock"), ("DATE", "@0 +0000"))
}
# Under `safe.bareRepository=explicit`, older gits refuse to run inside any git directory.
KNOWN_DIRECTORY = ("-c", "safe.bareRepository=all")
# How many commits of each side are searched for a squash, and how many likely pairs are tried.
MAX_SQUASHED, MAX_TRIALS = 200, 20


def repository_git(common_dir: Path | str, acting: bool = False) -> Git:
    """Git in the git directory of a repository that the user has put on the board."""
    git = Git.acting(common_dir) if acting else Git(Path(common_dir))
    return Git(git.folder, (*git.options, *KNOWN_DIRECTORY), git.variables)


def without_hooks(folder: Path | str) -> Git:
    """As the user runs it, but with no hook and no signing."""
    return Git(Path(folder), (*INERT, *KNOWN_DIRECTORY, "-c", "commit.gpgSign=false"), {})


def parent_options(parents: Iterable[str]) -> list[str]:
    return [word for parent in dict.fromkeys(parents) for word in ("-p", parent)]


def plain_commit(git: Git, tree: str, parents: Iterable[str], message: str) -> str:
    """On no branch, by nobody, and with no hook or signature."""
    options = ("--no-gpg-sign", *parent_options(parents), "-m", message)
    return git.using(**NOBODY).run("commit-tree", tree, *options)


def tree_of(git: Git, commit: str) -> str:
    return git.run("rev-parse", f"{commit}^{{tree}}")


def is_ancestor(git: Git, older: str, newer: str) -> bool:
    return git.succeeds("merge-base", "--is-ancestor", older, newer)


def changed_paths(git: Git, before: str, after: str, *options: str) -> list[str]:
    return git.paths("diff-tree", "-r", "--name-only", *options, before, after)


def merge_commits(git: Git, ours: str, theirs: str) -> tuple[str, list[str]]:
    """The merged tree, and the paths that conflict."""
    options = ("--write-tree", "-z", "--name-only", "--messages")
    result = git.attempt("merge-tree", *options, ours, theirs)
    listed, _, messages = result.stdout.partition(b"\0\0")
    if not (words := split_paths(listed + b"\0" if listed else b"")):
        raise OarlockError("git_failed", command="merge-tree", detail=complaint(result))
    if result.returncode:
        return words[0], list(dict.fromkeys(words[1:] or ["."]))
    # Git 2.39 calls a rename onto another file clean, though it leaves conflict markers in it.
    paths, fields = list[str](), iter(split_paths(messages))
    for count in fields:
        *named, kind, _ = itertools.islice(fields, int(count) + 2)
        paths += named if kind.startswith("CONFLICT") else []
    return words[0], list(dict.fromkeys(paths))


def squashed_into(git: Git, base: str, head: str) -> str | None:
    """The one of the head's commits whose work the base got in one commit, and still has."""
    ours = git.run("rev-list", "--first-parent", f"-{MAX_SQUASHED}", head, f"^{base}").split()
    if not (ours and (fork := git.attempt("merge-base", base, head).stdout.decode().strip())):
        return None
    theirs = git.run("rev-list", "--no-merges", f"-{MAX_SQUASHED}", base, f"^{head}").split()
    listed = "".join([*(f"{each} {fork}\n" for each in ours), *(f"{each}\n" for each in theirs)])
    query = "diff-tree", "--stdin", "-z", "-r", "--name-only"
    changed = {each: set[str]() for each in (*ours, *theirs)}
    paths = set[str]()
    for word in split_paths(git.output(*query, stdin=listed.encode())) if theirs else ():
        if word in changed:
            paths = changed[word]
        else:
            paths.add(word)
    likely = ((a, b) for b in theirs for a in ours if changed[a] and changed[a] <= changed[b])
    pairs = [pair for pair in itertools.islice(likely, MAX_TRIALS) if _adds_nothing(git, *pair)]
    if not pairs:
        return None
    # A later commit that only takes back some of the work adds nothing either.
    squash = pairs[0][1]
    own = min((a for a, b in pairs if b == squash), key=lambda a: _distance(git, a, squash))
    is_reverted = changed[own].isdisjoint(changed_paths(git, f"{squash}^", base))
    return None if is_reverted else own


def _adds_nothing(git: Git, commit: str, to: str) -> bool:
    return merge_commits(git, to, commit) == (git.run("rev-parse", f"{to}^{{tree}}"), [])


def _distance(git: Git, one: str, other: str) -> int:
    """The files and the lines that differ."""
    return sum(map(int, re.findall(r"\d+", git.run("diff-tree", "-r", "--shortstat", one, other))))


def pack(git: Git, commit: str, known: Iterable[str]) -> bytes:
    """The objects that the commit needs, beyond those of the `known` commits."""
    wanted = "".join([f"{commit}\n", *(f"^{each}\n" for each in known)])
    return git.output("pack-objects", "-q", "--revs", "--stdout", stdin=os.fsencode(wanted))


def unpack(git: Git, packed: bytes) -> None:
    git.run("unpack-objects", "-q", stdin=packed)
