"""What the user clicks: staging, discarding, commits, branches and pushes. Everything blocks."""

import os

from ..git import complaint, named
from ..protocol.errors import OarlockError
from ..protocol.source_control import ApplyToFile, Pushed
from ..system import printable
from .checkout import Checkout
from .discards import Discards
from .git_changes import patch_of, untracked_secrets

MAX_BRANCHES = 5000
AREAS = {
    "stage": ("unstaged", "untracked", "conflicted"),
    "unstage": ("staged",),
    "discard": ("unstaged", "untracked"),
}
HUNK_OPTIONS = {"stage": ["--cached"], "unstage": ["--cached", "-R"], "discard": ["-R"]}


def apply(checkout: Checkout, wanted: ApplyToFile, discards: Discards) -> None:
    file, action, hunk = wanted.file, wanted.action, wanted.hunk
    if file.area not in AREAS[action]:
        raise OarlockError("bad_params", detail=f"cannot {action} a file that is {file.area}")
    path, git = checkout.path_of(file.path), checkout.acting.using(GIT_LITERAL_PATHSPECS=1)
    full, patch = checkout.root / path, patch_of(checkout, file)
    outdated = wanted.version not in (None, patch.version)
    if outdated or (hunk is not None and not (wanted.version and 0 <= hunk < len(patch.hunks))):
        raise OarlockError("file_changed", path=file.path)

    def act() -> None:
        if hunk is not None and file.kind == "modified":
            options = ("--whitespace=nowarn", *HUNK_OPTIONS[action])
            git.run("apply", *options, "-", stdin=patch.only(hunk))
        elif action == "stage":
            git.run("add", "-A", "--", path)
        elif action == "unstage":
            git.run("reset", "-q", "--", path)
        elif file.area == "untracked":
            full.unlink(missing_ok=True)
        else:
            git.run("checkout-index", "-f", "-u", "--", path)

    if action != "discard":
        return act()
    if (full.is_dir() and not full.is_symlink()) or full.parent.resolve() != full.parent:
        raise OarlockError("cannot_discard", path=file.path)
    # Git would also replace a file that stands where one of its folders was.
    if any(os.path.lexists(above) and not above.is_dir() for above in full.parents):
        raise OarlockError("cannot_discard", path=file.path)
    with discards.keeping(path):
        return act()


def _refuse_conflicts(checkout: Checkout) -> None:
    entries = checkout.git.paths("ls-files", "--unmerged")
    if paths := {checkout.shown(entry.partition("\t")[2]) for entry in entries}:
        raise OarlockError("unmerged_files", files=named(paths))


def stage_all(checkout: Checkout, staged: bool) -> None:
    _refuse_conflicts(checkout)
    if staged:
        _add_all_but_secrets(checkout)
    else:  # With a path, `reset` leaves a merge in progress alone.
        checkout.acting.run("reset", "-q", "--", ".")


def _add_all_but_secrets(checkout: Checkout) -> None:
    paths = b"".join(
        b":(exclude,literal)%b\0" % os.fsencode(p) for p in untracked_secrets(checkout)
    )
    checkout.acting.run("add", "-A", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=paths)


def has_staged(checkout: Checkout) -> bool:
    return not checkout.git.succeeds(
        "diff", "--cached", "--quiet", "--no-ext-diff", "--no-textconv"
    )


def commit(checkout: Checkout, message: str) -> str:
    if not (message := message.replace("\0", "").strip()):
        raise OarlockError("commit_message_empty")
    checkout.refuse_during("rebase")
    _refuse_conflicts(checkout)
    git, takes_all = checkout.acting, not has_staged(checkout)
    if takes_all and checkout.operation != "merge":
        _add_all_but_secrets(checkout)
        if not has_staged(checkout):
            raise OarlockError("nothing_to_commit")
    result = git.attempt("commit", "-q", "--cleanup=whitespace", "-F", "-", stdin=message.encode())
    if result.returncode:
        if takes_all:  # Or the next try would leave out the fix for what the hook refused.
            git.attempt("reset", "-q", "--", ".")
        raise OarlockError("commit_failed", detail=complaint(result))
    return git.run("rev-parse", "HEAD")


def branches(checkout: Checkout) -> list[str]:
    def names(depth: int, place: str) -> list[str]:
        listing = ("--sort=-committerdate", f"--format=%(refname:lstrip={depth})", place)
        return checkout.git.run("for-each-ref", *listing).split("\n")

    found = dict.fromkeys([*names(2, "refs/heads"), *names(3, "refs/remotes")])
    return [printable(name) for name in found if name not in ("", "HEAD")][:MAX_BRANCHES]


def _refuse_bad_name(checkout: Checkout, branch: str) -> None:
    if (
        "\0" in branch
        or branch.startswith("-")
        or not checkout.git.succeeds("check-ref-format", f"refs/heads/{branch}")
    ):
        raise OarlockError("branch_name_invalid", branch=branch)


def paths_to_switch(checkout: Checkout, branch: str) -> list[str]:
    """The files that differ on that branch, which may so far be only a remote's."""
    _refuse_bad_name(checkout, branch)
    git, places = checkout.git, (f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
    target = git.run("for-each-ref", "--count=1", "--format=%(objectname)", *places)
    if not (target and git.commit_at("HEAD")):
        return []
    return git.paths("diff-tree", "-r", "--name-only", "HEAD", target)


def switch(checkout: Checkout, branch: str, create: bool) -> None:
    """Uncommitted changes come along. Git refuses where they would be overwritten."""
    checkout.refuse_during("merge", "rebase", "cherry-pick", "revert")
    _refuse_bad_name(checkout, branch)
    how = ("--no-track", "-c") if create else ("--no-overwrite-ignore",)
    checkout.acting.run("switch", "-q", *how, branch)


def push(checkout: Checkout, branch: str | None = None) -> Pushed:
    """To the branch of the same name, whichever it tracks."""
    checkout.refuse_during("rebase")
    if not (branch := branch or checkout.git.current_branch()):
        raise OarlockError("head_detached", name=checkout.root.name)
    if not checkout.git.tip(branch):
        raise OarlockError("repository_empty", name=checkout.root.name)
    if not (remote := checkout.remote_for(branch)):
        raise OarlockError("no_remote")
    reference = f"refs/heads/{branch}"
    tracks_it = checkout.setting(f"branch.{branch}.merge") == reference
    options = ("--porcelain", *(() if tracks_it else ("--set-upstream",)))
    git = checkout.pushing_to(remote)
    result = git.attempt("push", *options, "--", remote, f"{reference}:{reference}")
    if b"\t[rejected]" in result.stdout:
        raise OarlockError("push_rejected", remote=remote, branch=branch)
    if result.returncode:
        raise OarlockError("push_failed", remote=remote, detail=complaint(result))
    return Pushed(printable(remote), printable(branch))
