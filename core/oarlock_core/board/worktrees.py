"""Makes and removes a task's worktree and branch. Everything here blocks."""

import contextlib
import errno
import filecmp
import itertools
import os
import re
import shutil
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from ..git import Git, named
from ..protocol.errors import OarlockError
from ..protocol.tasks import Repository, Task, TaskFolder
from ..system import printable, remove_tree
from . import checkpoints, commits, submodules
from .commits import repository_git
from .suggestions import DEPENDENCY_FOLDERS
from .trees import WorkingCopy, is_gone, scan

SLUG_CHARS = 40
MAX_COPIED_FILES = 1000


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}-{number}" for number in itertools.count(2))


def slug(text: str) -> str:
    """Letters and digits of any script, which are safe in a branch, a path and a shell."""
    return "-".join(re.findall(r"[^\W_]+", text.lower()))[:SLUG_CHARS].rstrip("-")


def choose_place(task: Task, repository: Repository, worktrees: Path, scratch: Path) -> TaskFolder:
    """Creates nothing, so that the choice can be stored before anything depends on it."""
    git = repository_git(repository.common_dir)
    base, start = find_base(git, repository, "" if task.in_checkout else task.base)
    if task.in_checkout:
        assert repository.checkout
        place = TaskFolder(repository.checkout, base, None, start, "ready")
        working_copy = WorkingCopy(place, git.folder, scratch, None)
        place.foreign = [file.path for file in scan(working_copy).changes.files]
        return place
    folder = free_folder(worktrees, repository, task.card.id)
    branch = free_branch(git, task.card.id, task.card.title)
    return TaskFolder(str(folder), base, branch, start, vetted=task.vetted)


def find_base(git: Git, repository: Repository, wanted: str) -> tuple[str, str]:
    """That branch, or else the one that the repository is on, and its tip."""
    if (base := wanted or git.current_branch()) is None:
        raise OarlockError("head_detached", name=repository.name)
    base = base if git.tip(base) else renamed(git, base) or base
    if (start := git.tip(base)) is None:
        if git.run("for-each-ref", "--count=1", "refs/heads"):
            raise OarlockError("branch_missing", branch=base)
        raise OarlockError("repository_empty", name=repository.name)
    return base, start


def free_folder(worktrees: Path, repository: Repository, task_id: str) -> Path:
    names = _numbered(f"{slug(repository.name) or 'task'}-{task_id}")
    return next(worktrees / name for name in names if not os.path.lexists(worktrees / name))


def renamed(git: Git, branch: str) -> str | None:
    """What a branch that is gone is called now, if a reflog says so."""
    wanted = f"--grep-reflog=renamed refs/heads/{branch} to refs/heads/"
    found = git.attempt("log", "-g", "--branches", "-F", wanted, "--format=%gd").stdout
    names = {line.rpartition("@{")[0] for line in os.fsdecode(found).splitlines()}
    return names.pop() if len(names) == 1 else None


def free_branch(git: Git, number: str, title: str) -> str:
    listed = git.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").lower().split()
    # A branch cannot also be a folder of branches, and some file systems ignore case.
    taken = {"/".join(name.split("/")[:2]) for name in listed}
    prefix = "oarlock-" if "oarlock" in taken else "oarlock/"
    wanted = f"{prefix}{number}-{slug(title)}".rstrip("-")
    taken |= {name.partition("/")[0] for name in listed}
    return next(name for name in _numbered(wanted) if name not in taken)


def _forget(git: Git, folder: str) -> None:
    """Unlike `git worktree prune`, this leaves the user's own unreachable worktrees alone."""
    if any(each["worktree"] == folder for each in git.worktrees()):
        remove_tree(Path(folder))
        git.run("worktree", "remove", "--force", "--force", folder)


def create(working_copy: WorkingCopy) -> None:
    """For a folder that is gone, or that a crash left half made before anyone worked in it."""
    place, git = working_copy.place, repository_git(working_copy.common_dir, acting=True)
    assert place.branch
    if place.vetted:
        git = commits.without_hooks(working_copy.common_dir)
    _forget(git, place.folder)
    if git.tip(place.branch) is None:
        start = place.start if place.vetted else git.tip(place.base) or place.start
        if place.inherited:  # Hooks and filters are to see only the user's own code.
            start = git.run("merge-base", start, place.start)
        git.run("branch", "--no-track", place.branch, checkpoints.last_head(working_copy) or start)
    working_copy.folder.parent.mkdir(parents=True, exist_ok=True)
    git.run("worktree", "add", "--quiet", place.folder, place.branch)
    inside = Git.acting(working_copy.folder)
    if inside.own_filters():
        # Git rereads files as new as its index, and without their filters they would look changed.
        time.sleep(1)
        inside.attempt("update-index", "-q", "--refresh", "--force-write-index")
    inert = commits.without_hooks(working_copy.folder).without_own_filters()
    if place.inherited and commits.is_ancestor(inert, "HEAD", place.start):
        inert.run("reset", "--quiet", "--keep", place.start)
    checkpoints.restore(working_copy)
    if working_copy.checkout:
        submodules.fill(working_copy.folder, working_copy.checkout)


def create_scratch(working_copy: WorkingCopy, folder: Path, commit: str, base: str) -> None:
    """A worktree on no branch, in which to check a commit before it lands."""
    git = commits.without_hooks(working_copy.common_dir)
    commits.unpack(git, commits.pack(working_copy.git(), commit, [base]))
    remove_scratch(working_copy.common_dir, folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    git.run("worktree", "add", "--quiet", "--detach", str(folder), commit)
    if working_copy.checkout:
        submodules.fill(folder, working_copy.checkout)


def remove_scratch(common_dir: Path, folder: Path) -> None:
    remove_tree(folder)
    if common_dir.is_dir():
        _forget(repository_git(common_dir), str(folder))


def copy_dependencies(source: Path, folder: Path) -> list[str]:
    """The ignored folders that hold installed packages. Returns their paths."""
    ignored = Git(source).paths("ls-files", "-o", "-i", "--exclude-standard", "--directory")
    copied = []
    for path in ignored:
        target = folder / path
        is_wanted = path.endswith("/") and target.name in DEPENDENCY_FOLDERS
        if is_wanted and target.resolve() == target and not target.exists():
            shutil.copytree(source / path, target, symlinks=True)
            copied.append(path)
    return copied


def copy_ignored(checkout: str, patterns: list[str], folder: Path) -> list[str]:
    """Returns the paths. Only what git ignores is copied, and nothing is overwritten."""
    wanted = [f":(glob){pattern.strip('/')}{rest}" for pattern in patterns for rest in ("", "/**")]
    listing = ("--others", "--ignored", "--exclude-standard", "--", *wanted)
    paths = Git(Path(checkout)).paths("ls-files", *listing)
    if len(paths) > MAX_COPIED_FILES:
        raise OarlockError("too_many_copies", length=len(paths), limit=MAX_COPIED_FILES)
    copied = []
    for path in paths:
        source, target = Path(checkout, path), folder / path
        inside = target.resolve().is_relative_to(folder)
        if inside and source.is_file() and not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, target)
            copied.append(printable(path))
    return copied


def _is_copy(working_copy: WorkingCopy, path: str) -> bool:
    """Whether the user's checkout has the same file."""
    with contextlib.suppress(OSError):
        if checkout := working_copy.checkout:
            return filecmp.cmp(checkout / path, working_copy.folder / path, shallow=False)
    return False


def _unsaved(working_copy: WorkingCopy, written: Collection[str]) -> list[str]:
    """What would be lost with the folder. Of ignored files, only those that the agent has
    `written` count: the rest are rebuildable, or are what checks, set-up and the copying left."""
    if is_gone(working_copy.folder) or working_copy.place.stage == "planned":
        return checkpoints.uncommitted(working_copy)
    if not working_copy.is_intact:
        return [working_copy.place.folder]
    seen, git = scan(working_copy), working_copy.git()
    if any(
        "locked" in each
        for each in git.worktrees()
        if each["worktree"] == working_copy.place.folder
    ):
        return [working_copy.place.folder]
    changed = git.paths("diff-tree", "-r", "--name-only", "HEAD", seen.tree)
    staged = git.paths("diff-index", "--cached", "--name-only", "HEAD", "--")
    checkout = working_copy.checkout or working_copy.common_dir
    filled = [*seen.submodules, *submodules.with_own_commits(working_copy.folder, checkout)]
    adrift = git.run("rev-list", "-1", "HEAD", "--not", "--branches", "--tags", "--remotes")
    untracked = set(written).difference(git.paths("ls-files"))
    own = [path for path in untracked if os.path.lexists(working_copy.folder / path)]
    own += [path for path in seen.secrets if not _is_copy(working_copy, path)]
    return list({*changed, *staged, *seen.nested, *filled, *own, *([adrift] if adrift else ())})


def refuse_unsaved(working_copy: WorkingCopy, written: Collection[str]) -> None:
    if lost := _unsaved(working_copy, written):
        raise OarlockError("worktree_unsaved", files=named(lost))


def remove(working_copy: WorkingCopy, merged: str | None = None) -> None:
    """The branch goes only if its base has all its commits, or its tip is the commit `merged`."""
    place, git = working_copy.place, repository_git(working_copy.common_dir)
    assert place.branch
    remove_tree(working_copy.folder)  # Git would stop halfway at a read-only folder.
    if working_copy.folder.exists():
        raise OSError(errno.ENOTEMPTY, "Some of its files could not be removed", place.folder)
    remove_tree(working_copy.checkpoints)
    if not working_copy.common_dir.is_dir():
        return
    _forget(git, place.folder)
    tip, base = git.tip(place.branch), git.tip(place.base) or place.start
    spent = (merged, place.start if place.inherited else None)
    if tip and (tip in spent or commits.is_ancestor(git, tip, base)):
        git.attempt("branch", "-D", place.branch)  # Git refuses if it is checked out elsewhere.
