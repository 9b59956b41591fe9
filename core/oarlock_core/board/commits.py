"""Commits that Oarlock makes for its own use, and merges that touch no file. All of it blocks."""

import itertools
import os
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
MAX_SQUASHED, MAX_TRIALS = 200, 5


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
    options = ("--write-tree", "-z", "--name-only", "--no-messages")
    result = git.attempt("merge-tree", *options, ours, theirs)
    if not (words := split_paths(result.stdout)):
        raise OarlockError("git_failed", command="merge-tree", detail=complaint(result))
    return words[0], list(dict.fromkeys(words[1:] or ["."])) if result.returncode else []


def squashed_into(git: Git, base: str, head: str) -> str | None:
    """The latest of the head's commits whose work the base has, as one commit of its own."""
    ours = git.run("rev-list", "--first-parent", f"-{MAX_SQUASHED}", head, f"^{base}").split()
    if not (ours and (fork := git.attempt("merge-base", base, head).stdout.decode().strip())):
        return None
    theirs = git.run("rev-list", "--no-merges", f"-{MAX_SQUASHED}", base, f"^{head}").split()
    listed = "".join([*(f"{each} {fork}\n" for each in ours), *(f"{each}\n" for each in theirs)])
    query = "diff-tree", "--stdin", "-z", "-r", "--name-only"
    changed: dict[str, list[str]] = {each: [] for each in (*ours, *theirs)}
    paths: list[str] = []
    for word in split_paths(git.output(*query, stdin=listed.encode())) if theirs else ():
        if word in changed:
            paths = changed[word]
        else:
            paths.append(word)
    alike = ((a, b) for a in ours for b in theirs if changed[a] and changed[a] == changed[b])
    for own, other in itertools.islice(alike, MAX_TRIALS):
        if merge_commits(git, other, own) == (git.run("rev-parse", f"{other}^{{tree}}"), []):
            return own
    return None


def pack(git: Git, commit: str, known: Iterable[str]) -> bytes:
    """The objects that the commit needs, beyond those of the `known` commits."""
    wanted = "".join([f"{commit}\n", *(f"^{each}\n" for each in known)])
    return git.output("pack-objects", "-q", "--revs", "--stdout", stdin=os.fsencode(wanted))


def unpack(git: Git, packed: bytes) -> None:
    git.run("unpack-objects", "-q", stdin=packed)
