"""What a task's folder holds, as a git tree. Looking writes nothing to the user's repository."""

import contextlib
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from ..git import Git, find_repository, split_paths
from ..protocol.changes import ChangeKind, FileDiff
from ..protocol.errors import OarlockError
from ..protocol.tasks import TaskChanges, TaskFile, TaskFolder
from ..system import MAX_FILE_BYTES, add_git_setting, change_kind, diff, printable
from . import commits, conflicts

MAX_CHANGED_FILES = 20_000
MAX_DIFF_LINES = 20_000
KINDS: dict[str, ChangeKind] = {"A": "added", "D": "deleted"}
SUBMODULE = 0o160000


@dataclass
class WorkingCopy:
    """A task's place, and all else that git needs of the task.

    `scratch` keeps the objects of its trees. In the checkout, only the `touched` paths are its.
    It has `adopted` the work that it started from if the task that did that is deleted.
    `secrets_among` says which of a folder's changed files are secrets, and `withheld_blobs` which
    secrets its commands gave to git.
    """

    place: TaskFolder
    common_dir: Path
    scratch: Path
    touched: set[str] | None
    checkout: Path | None = None
    adopted: bool = False
    secrets_among: Callable[[Path, list[str]], list[str]] = lambda folder, paths: []
    withheld_blobs: Callable[[Path], set[str]] = lambda folder: set()

    @property
    def checkpoints(self) -> Path:
        return self.folder.parent.with_name("checkpoints") / self.folder.name

    @property
    def folder(self) -> Path:
        return Path(self.place.folder)

    @property
    def is_intact(self) -> bool:
        found = find_repository(self.folder)
        return bool(found and (found.root, found.common_dir) == (self.folder, self.common_dir))

    def owns(self, folder: str) -> bool:
        """Whether changes below that folder, which ends with a slash, may be the task's."""
        return self.touched is None or any(path.startswith(folder) for path in self.touched)

    def secrets(self, paths: list[str]) -> list[str]:
        """Those that would be taken for the task's work."""
        own = [path for path in paths if self.touched is None or path in self.touched]
        return self.secrets_among(self.folder, own)

    def with_inherited(self, git: Git, base: str, heads: list[str]) -> str:
        """The base, as a descendant of the results that this task started from, and of its own
        earlier work, where those have been squashed into it since. Git would not know them again:
        it would take their lines for a conflict, and keep a file that has been deleted since."""
        merged = [
            each.commit
            for each in self.place.inherited
            if each.merge_commit and commits.is_ancestor(git, each.merge_commit, base)
            if not any(commits.is_ancestor(git, each.merge_commit, head) for head in heads)
        ]
        if squashed := commits.squashed_into(_without_drivers(git), base, heads[0]):
            merged.append(squashed)
        if not merged:
            return base
        return commits.plain_commit(git, f"{base}^{{tree}}", [base, *merged], "Join earlier tasks")

    def git(self) -> Git:
        """For looking. The objects that it makes stay out of the repository."""
        if not self.is_intact:
            if is_gone(self.folder):
                raise OarlockError("worktree_missing", path=self.place.folder)
            raise OarlockError("worktree_broken", path=self.place.folder)
        return private_objects(
            Git(self.folder), self.common_dir, self.scratch
        ).without_own_filters()


@dataclass
class Scan:
    """`tree` is everything in the folder but its `secrets`; `changes` are the task's part of that.

    `pending` is what a commit would have to stage, and `nested` repositories are in no tree.
    Nor are uncommitted changes in `submodules`, so each such one has a tree of its own.
    `unresolved` is what is left of an open merge, and `conflicts` is all that would stop one.
    """

    tree: str
    changes: TaskChanges
    parents: list[str]
    pending: list[str]
    nested: list[str]
    submodules: dict[str, str]
    unresolved: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)

    @property
    def state(self) -> str:
        """Changes with any file that is not ignored."""
        return " ".join([self.tree, *self.submodules.values()])


def is_gone(folder: Path) -> bool:
    return not (folder.is_dir() and any(folder.iterdir()))


def private_objects(git: Git, common_dir: Path, scratch: Path) -> Git:
    objects = scratch / "objects"
    (objects / "info").mkdir(parents=True, exist_ok=True)
    quoted = str(common_dir / "objects").replace("\\", "\\\\").replace('"', '\\"')
    return git.using(GIT_OBJECT_DIRECTORY=objects, GIT_ALTERNATE_OBJECT_DIRECTORIES=f'"{quoted}"')


@contextlib.contextmanager
def spare_index(git: Git, scratch: Path) -> Iterator[Git]:
    found = find_repository(git.folder)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        index = Path(folder, "index")
        if found and found.root == git.folder and (found.git_dir / "index").exists():
            # With its time, by which git knows which entries it cannot trust.
            shutil.copy2(found.git_dir / "index", index)
        options = (*git.options, "-c", "core.splitIndex=false", "-c", "core.safecrlf=false")
        yield Git(git.folder, options, git.variables).using(GIT_INDEX_FILE=index)


def scan(working_copy: WorkingCopy) -> Scan:
    place = working_copy.place
    with spare_index(working_copy.git(), working_copy.scratch) as git:
        parents = [commit for name in ("HEAD", "MERGE_HEAD") if (commit := git.commit_at(name))]
        copies = set(place.foreign if place.branch else ())
        paths = [path for path in git.unstaged() if path not in copies]
        if len(paths) > MAX_CHANGED_FILES:
            raise OarlockError("too_many_changes", limit=MAX_CHANGED_FILES)
        unmerged = conflicts.unmerged(git) if paths else []
        secrets = set(working_copy.secrets(paths)).difference(unmerged)
        pending = [path for path in paths if not (path.endswith("/") or path in secrets)]
        git.stage(pending)
        tree = work = git.run("write-tree")
        submodules = dict(_changed_submodules(git, working_copy))
        unresolved = conflicts.unresolved(git, unmerged, tree)
        clashing: list[str] = []
        if working_copy.touched is None:
            base, clashing = _against_base(git, working_copy, tree, parents)
        else:
            unresolved = [path for path in unresolved if path in working_copy.touched]
            base = place.start
            changed = commits.changed_paths(git, base, tree)
            git.run("read-tree", base)
            git.stage([path for path in changed if path in working_copy.touched])
            work = git.run("write-tree")
        nested = [path for path in paths if path.endswith("/") and working_copy.owns(path)]
        changes = replace(compare(git, base, work), secrets=sorted(map(printable, secrets)))
        found = tree, changes, parents, pending, nested, submodules
        return Scan(*found, unresolved, unresolved or clashing, secrets)


def _against_base(
    git: Git, working_copy: WorkingCopy, tree: str, parents: list[str]
) -> tuple[str, list[str]]:
    """The commit that the task's own work begins at, and its conflicts with the base's tip."""
    place = working_copy.place
    tip = git.tip(place.base) if place.branch else None
    fork = git.attempt("merge-base", tip, *parents).stdout.decode().strip() if tip else ""
    if not (tip and fork):
        return place.start, []
    clashing: list[str] = []
    if fork != tip:
        trial = commits.plain_commit(git, tree, parents, "Trial")
        ours = working_copy.with_inherited(git, tip, parents)
        clashing = commits.merge_commits(_without_drivers(git), ours, trial)[1]
        if ours != tip and not place.inherited:
            squashed = git.run("merge-base", ours, trial)
            fork = squashed if commits.changed_paths(git, squashed, tree) else fork
    builds_on_others = place.inherited and not working_copy.adopted
    if builds_on_others and commits.is_ancestor(git, fork, place.start):
        return place.start, clashing
    return fork, clashing


def _without_drivers(git: Git) -> Git:
    """A merge driver is a program, which may be among the files that the agent wrote."""
    query = ("config", "--name-only", "-z", "--get-regexp", r"^merge\..*\.driver$")
    variables = dict(git.variables)
    for key in split_paths(git.attempt(*query).stdout):
        add_git_setting(variables, key, "git merge-file -q %A %O %B")
    return git.using(**variables)


def needs_own_filters(working_copy: WorkingCopy, seen: Scan) -> bool:
    """Whether its tree lacks the work of filters that the repository's config defines."""
    git = Git(working_copy.folder)
    if not (own := git.own_filters()):
        return False
    paths = os.fsencode("".join(f"{path}\0" for path in seen.pending))
    words = split_paths(git.output("check-attr", "-z", "--stdin", "filter", stdin=paths))
    return any(f"filter.{name}" in own for name in words[2::3])


def _changed_submodules(outer: Git, working_copy: WorkingCopy) -> Iterator[tuple[str, str]]:
    """Read under the outer repository's config, since the agent could have written theirs."""
    if not (outer.folder / ".gitmodules").exists():
        return
    git_dir = outer.run("rev-parse", "--absolute-git-dir")
    for path, commit in outer.submodules().items():
        folder = outer.folder / path
        if is_gone(folder) or folder.resolve() != folder:
            continue
        found = find_repository(folder)
        inner = Git(folder, outer.options, outer.variables)
        inner = private_objects(
            inner, found.common_dir if found else working_copy.common_dir, working_copy.scratch
        )
        with spare_index(
            inner.using(GIT_DIR=git_dir, GIT_WORK_TREE=folder), working_copy.scratch
        ) as git:
            git.stage([path for path in git.unstaged() if not path.endswith("/")])
            tree = git.run("write-tree")
            if not git.succeeds("diff-tree", "--quiet", commit, tree):
                yield f"{folder.relative_to(working_copy.folder).as_posix()}/", tree
            yield from _changed_submodules(git, working_copy)


def compare(git: Git, base: str, tree: str) -> TaskChanges:
    words = git.paths("diff-tree", "-r", "--no-renames", "--raw", "--numstat", base, tree)
    count = len(words) // 3  # Two words a file of the raw part, then one of the counts.
    files = []
    for raw, counts in zip(words[: count * 2 : 2], words[count * 2 :], strict=True):
        *lines, path = counts.split("\t", 2)
        added, removed = (int(number) if number.isdigit() else 0 for number in lines)
        files.append(TaskFile(printable(path), KINDS.get(raw[-1], "modified"), added, removed))
    return TaskChanges(base, tree, files)


def file_diff(git: Git, base: str, tree: str, path: str) -> FileDiff:
    literal = git.using(GIT_LITERAL_PATHSPECS=1)
    raw = literal.output(
        "diff-tree", "-z", "-r", "--raw", "--end-of-options", base, tree, "--", path
    )
    words = split_paths(raw)
    found = dict(zip(words[1::2], words[::2], strict=True)).get(path)
    if found is None:
        return FileDiff(path, "modified", 0, 0, [], truncated=True)
    old_mode, new_mode, *hashes, _ = found.removeprefix(":").split()
    modes = int(old_mode, 8), int(new_mode, 8)
    sides = list(zip(modes, hashes, strict=True))
    sizes = (int(git.run("cat-file", "-s", name)) for mode, name in sides if stat.S_ISREG(mode))
    if max(sizes, default=0) > MAX_FILE_BYTES:
        return FileDiff(path, change_kind(*(mode or None for mode in modes)), 0, 0, [], False, True)
    before, after = (_content(git, mode, name) for mode, name in sides)
    return diff(
        path, before, after, MAX_DIFF_LINES, modes if all(modes) else (0, 0), with_sources=True
    )


def _content(git: Git, mode: int, name: str) -> bytes | None:
    if mode == SUBMODULE:
        return os.fsencode(f"Subproject commit {name}\n")
    return git.output("cat-file", "blob", name) if mode else None
