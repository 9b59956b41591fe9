"""The git side of a merge: a trial, the candidate commit, and its landing. All of it blocks.

Only `land` moves the base branch, in one step, so a crash before it loses nothing.
"""

import os
import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..git import Git, named
from ..protocol.errors import OarlockError
from ..sandbox import may_be_secret
from . import checkpoints, commits, conflicts, submodules
from .commits import changed_paths, repository_git, tree_of
from .trees import Scan, WorkingCopy, scan, spare_index

SPARE_BYTES = 16 * 2**20  # For the index, and for what others write meanwhile.


@dataclass
class Candidate:
    """The `commit` that the base branch would move to from `base`. The two are the same when the
    base has the work already. `spent` is the tip of the task's branch, if deleting that would lose
    no history."""

    base: str
    commit: str
    tree: str
    spent: str | None = None


def base_tip(working_copy: WorkingCopy) -> str:
    if tip := repository_git(working_copy.common_dir).tip(working_copy.place.base):
        return tip
    raise OarlockError("branch_missing", branch=working_copy.place.base)


def refuse_unfinished(working_copy: WorkingCopy, seen: Scan) -> None:
    if seen.nested:
        raise OarlockError("nested_repository", files=named(seen.nested))
    if changed := [path for path in seen.submodules if working_copy.owns(path)]:
        raise OarlockError("submodule_changed", files=named(changed))
    if seen.unresolved:
        raise _conflict(working_copy, seen.unresolved)
    if held := committed_secrets(working_copy, seen):
        raise OarlockError("secret_committed", files=named(held))


def committed_secrets(working_copy: WorkingCopy, seen: Scan) -> list[str]:
    """The secrets in the task's tree or in one of its commits: as they are now, or as a command
    gave them to git."""
    if not working_copy.place.branch:
        return []
    paths = [*{*seen.secrets, *working_copy.secrets([file.path for file in seen.changes.files])}]
    withheld = working_copy.withheld_blobs(working_copy.folder)
    if not (paths or withheld):
        return []
    git = working_copy.git()
    trial = commits.plain_commit(git, seen.tree, seen.parents[:1], "Trial")
    held = git.versions(trial, *seen.parents, f"^{seen.changes.base}")
    blobs = git.run("hash-object", "--no-filters", "--", *paths).split()
    found = held.intersection(zip(paths, blobs, strict=True))
    # A template may have the very same contents.
    found |= {(p, blob) for p, blob in held if blob in withheld and may_be_secret(Path(p).name)}
    return sorted({path for path, _ in found})


def _conflict(working_copy: WorkingCopy, paths: list[str]) -> OarlockError:
    return OarlockError("merge_conflict", branch=working_copy.place.base, files=named(paths))


def merged_by_hand(working_copy: WorkingCopy, seen: Scan) -> Candidate:
    """For a task that differs in nothing from its base."""
    head, git = seen.parents[0], working_copy.git()
    log = git.attempt("reflog", "show", "--format=%gs", "HEAD", "--").stdout
    has_committed = working_copy.place.branch and re.search(rb"^commit", log, re.MULTILINE)
    if has_committed and commits.is_ancestor(git, head, base_tip(working_copy)):
        return Candidate(head, head, tree_of(git, head))
    raise OarlockError("nothing_to_merge")


def rehearse(working_copy: WorkingCopy, seen: Scan, paths: list[str]) -> Candidate:
    """What would land, were there no hooks. Its objects are not in the repository.

    In the checkout, only the `paths` are committed.
    """
    git, base = working_copy.git(), base_tip(working_copy)
    if working_copy.place.branch:
        trial = commits.plain_commit(git, seen.tree, seen.parents, "Trial")
        tree = _merged_tree(git, working_copy, base, trial)
        _require_checkout_can_take(working_copy, git, base, tree)
    else:
        _require_checkout_on_base(working_copy, seen)
        with spare_index(git, working_copy.scratch) as spare:
            spare.run("read-tree", base)
            spare.stage(paths)
            tree = spare.run("write-tree")
        if mixed := set(changed_paths(git, base, tree)).intersection(working_copy.place.foreign):
            raise OarlockError("checkout_mixed", files=named(mixed))
    if tree == tree_of(git, base):
        return Candidate(base, base, tree)
    return Candidate(base, commits.plain_commit(git, tree, [base], "Trial"), tree)


def _require_checkout_on_base(working_copy: WorkingCopy, seen: Scan) -> None:
    if Git(working_copy.folder).current_branch() != working_copy.place.base:
        raise OarlockError("branch_switched", branch=working_copy.place.base)
    if len(seen.parents) > 1:
        raise OarlockError("checkout_merging")


def _merged_tree(git: Git, working_copy: WorkingCopy, base: str, head: str) -> str:
    ours = working_copy.with_inherited(git, base, [head])
    tree, paths = commits.merge_commits(git, ours, head)
    if paths:
        raise _conflict(working_copy, paths)
    return tree


def _checkout_of_base(working_copy: WorkingCopy) -> Path | None:
    git = repository_git(working_copy.common_dir)
    for each in git.worktrees():
        if each.get("branch") == f"refs/heads/{working_copy.place.base}":
            folder = Path(each["worktree"])
            apart = folder == working_copy.common_dir  # Git lists a submodule by its git directory.
            return Path(git.run("rev-parse", "--show-toplevel")) if apart else folder
    return None


def _require_checkout_can_take(working_copy: WorkingCopy, git: Git, base: str, tree: str) -> None:
    if checkout := _checkout_of_base(working_copy):
        changing = changed_paths(git, base, tree)
        added = changed_paths(git, base, tree, "--diff-filter=A")
        changed = Git.acting(checkout).paths("diff", "--name-only", "--no-renames", "HEAD", "--")
        in_the_way = {path for path in added if (checkout / path).is_file()}
        if blocked := in_the_way | set(changing).intersection(changed):
            raise OarlockError("merge_blocked", path=str(checkout), files=named(blocked))
        _require_room(checkout, [working_copy.folder / path for path in changing])


def _require_room(checkout: Path, files: list[Path]) -> None:
    """Git does not take back a checkout that runs out of space: it leaves files half-written."""
    size = sum(file.lstat().st_size for file in files if os.path.lexists(file))
    if shutil.disk_usage(checkout).free < 2 * size + SPARE_BYTES:  # As objects, and as files.
        raise OarlockError("disk_full")


def hooks_option(common_dir: Path) -> tuple[str, str]:
    """Hooks kept among a project's files are taken from the checkout. In the worktree they are
    often missing, and the agent could have written some where no review shows them."""
    main = repository_git(common_dir).worktrees()[0]["worktree"]
    asked = ("rev-parse", "--path-format=absolute", "--git-path", "hooks")
    return "-c", f"core.hooksPath={repository_git(main, acting=True).run(*asked)}"


def _commit(git: Git, paths: list[str], message: str, concludes_merge: bool = False) -> bool:
    """Returns whether there was anything to commit."""
    git.stage(paths)
    if not concludes_merge and git.succeeds("diff-index", "--cached", "--quiet", "HEAD", "--"):
        return False
    git.run("commit", "--quiet", "--cleanup=whitespace", "-F", "-", stdin=message.encode())
    return True


def commit_pending(working_copy: WorkingCopy, message: str) -> None:
    """On the task's own branch, with the user's filters, hooks and signature."""
    seen, branch = scan(working_copy), working_copy.place.branch
    refuse_unfinished(working_copy, seen)
    git = Git(working_copy.folder, hooks_option(working_copy.common_dir), {})
    if git.current_branch() != branch:
        raise OarlockError("branch_switched", branch=branch or "")
    _commit(git, seen.pending, message, len(seen.parents) > 1)


def commit_on_branch(
    working_copy: WorkingCopy, seen: Scan, message: str, squash: bool, hooks: bool
) -> Candidate:
    """With the user's filters, and with `hooks` their hooks and signature."""
    folder, base = working_copy.folder, base_tip(working_copy)
    git = (
        Git(folder, hooks_option(working_copy.common_dir), {})
        if hooks
        else commits.without_hooks(folder)
    )
    committed = _commit(git, seen.pending, message, len(seen.parents) > 1)
    head = git.run("rev-parse", "HEAD")
    if committed:  # As the hooks left it.
        message = git.run("cat-file", "commit", head).partition("\n\n")[2]
    tree, result = _merged_tree(git, working_copy, base, head), base
    if not squash or tree != tree_of(git, base):
        signs = git.attempt("config", "--bool", "commit.gpgSign").stdout.strip() == b"true"
        parents = commits.parent_options([base] if squash else [base, head])
        options = [*parents, *(["-S"] if signs else ())]
        result = git.run("commit-tree", tree, *options, stdin=os.fsencode(f"{message}\n"))
    others = (f"^{base}", f"^{working_copy.place.start}", "--first-parent")
    own_commits = int(git.run("rev-list", "--count", "--no-merges", head, *others))
    return Candidate(base, result, tree, head if own_commits <= 1 else None)


def commit_beside_checkout(working_copy: WorkingCopy, paths: list[str], message: str) -> Candidate:
    """Commits the paths with a HEAD and an index of its own, so that what the hooks made of them
    can be checked before the branch has it."""
    base, folder = base_tip(working_copy), working_copy.folder
    with tempfile.TemporaryDirectory(dir=working_copy.scratch) as git_dir:
        Path(git_dir, "HEAD").write_text(f"{base}\n")
        Path(git_dir, "commondir").write_bytes(os.fsencode(working_copy.common_dir))
        with spare_index(
            Git(folder, hooks_option(working_copy.common_dir), {}), Path(git_dir)
        ) as spare:
            spare.run("read-tree", "--reset", base)
            git = spare.using(GIT_DIR=git_dir, GIT_WORK_TREE=folder)
            _commit(git, paths, message)
            return Candidate(base, git.run("rev-parse", "HEAD"), tree_of(git, "HEAD"))


def land(working_copy: WorkingCopy, candidate: Candidate, hooks: bool) -> bool:
    """False if the base branch has moved on. Git, too, refuses in that case."""
    place, commit = working_copy.place, candidate.commit
    if base_tip(working_copy) != candidate.base:
        return False
    if place.branch is None:
        _land_in_checkout(working_copy, candidate)
    elif checkout := _checkout_of_base(working_copy):
        _require_checkout_can_take(working_copy, working_copy.git(), candidate.base, commit)
        careful = ("--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")
        git = Git.acting(checkout) if hooks else commits.without_hooks(checkout)
        git.run("merge", "--quiet", *careful, commit)
    else:
        common_dir = working_copy.common_dir
        git = (
            repository_git(common_dir, acting=True) if hooks else commits.without_hooks(common_dir)
        )
        only = ("--no-write-fetch-head", "--no-recurse-submodules", "--no-tags", "--no-prune")
        git.run("fetch", "--quiet", *only, ".", f"{commit}:refs/heads/{place.base}")
    return True


def _land_in_checkout(working_copy: WorkingCopy, candidate: Candidate) -> None:
    """The files are there already. Whatever else is changed or staged stays so."""
    git, branch = Git.acting(working_copy.folder), working_copy.place.base
    if git.current_branch() != branch:
        raise OarlockError("branch_switched", branch=branch)
    paths = os.fsencode("\0".join(changed_paths(git, candidate.base, candidate.commit)))
    from_input = ("--pathspec-from-file=-", "--pathspec-file-nul")
    literal = git.using(GIT_LITERAL_PATHSPECS=1)
    literal.run("reset", "--quiet", candidate.commit, *from_input, stdin=paths)
    reason = f"commit: {git.run('log', '-1', '--format=%s', candidate.commit)}"
    git.run("update-ref", "-m", reason, "HEAD", candidate.commit, candidate.base)


def last_commit_of(working_copy: WorkingCopy, base: str, paths: list[str]) -> str:
    """The latest on the base branch that changed any of the paths."""
    git = Git(working_copy.folder).using(GIT_LITERAL_PATHSPECS=1)
    listed = "\n".join([base, "--", *(path for path in paths if "\n" not in path), ""])
    return git.run("rev-list", "-1", "--stdin", stdin=os.fsencode(listed)) or base


def bring_in_base(working_copy: WorkingCopy, message: str) -> list[str]:
    """Leaves a merge of the base open in the worktree, and returns the files in conflict."""
    seen, git = scan(working_copy), commits.without_hooks(working_copy.folder)
    if seen.unresolved:
        return seen.unresolved
    refuse_unfinished(working_copy, seen)
    _commit(git, seen.pending, message, len(seen.parents) > 1)
    base = working_copy.with_inherited(git, base_tip(working_copy), ["HEAD"])
    trouble = checkpoints.open_merge(working_copy.folder, base)
    if not (paths := conflicts.unmerged(git)) and trouble:
        raise OarlockError("git_failed", command="merge", detail=trouble)
    if working_copy.checkout:  # Left at their old commits, they would undo the base's change.
        submodules.fill(working_copy.folder, working_copy.checkout)
    if missed := [] if paths else seen.conflicts:
        conflicts.mark_unmerged(git, missed)
    return paths or missed
