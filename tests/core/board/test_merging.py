import os
import random
import shutil

import pytest
from tests.support.board import BoardClient, shell
from tests.support.disks import SmallDisk
from tests.support.driver import CoreProcess, Refusal
from tests.support.repositories import git, make_repository, write_files

from oarlock_core.scripted import Reply


def everything(folder):
    """All that a refused merge must leave as it was."""
    files = {p.name: p.read_bytes() for p in folder.iterdir() if p.is_file()}
    return files, git(folder, "status", "--porcelain"), git(folder, "show-ref", "--head")


def add_hook(repository, name, script):
    hook = repository / ".git/hooks" / name
    hook.write_text(f"#!/bin/sh\n{script}\n")
    hook.chmod(0o755)


def test_a_squash_keeps_the_users_files_and_removes_the_clean_worktree(board, repository):
    task = board.finished("Bump", "echo v2 > app.txt; echo n > new.txt", description="# Why")
    folder = task.folder
    write_files(repository, {"later.txt": "committed meanwhile"})
    git(repository, "add", "-A")
    git(repository, "commit", "-qm", "Later")
    write_files(repository, {"notes.txt": "edited", "staged.txt": "s", "untracked.txt": "u"})
    git(repository, "add", "staged.txt")
    status = git(repository, "status", "--porcelain")

    commit = task.call("task.merge", tree=task.call("task.review")["tree"])
    assert git(repository, "log", "--format=%s").split() == ["Bump", "Later", "Start"]
    assert git(repository, "log", "-1", "--format=%H %b") == f"{commit} # Why"
    assert (repository / "app.txt").read_text() == "v2\n"
    assert git(repository, "status", "--porcelain") == status
    assert (task.column, task.state, task.place, folder.exists()) == ("done", "merged", None, False)
    assert git(repository, "branch", "--format=%(refname:short)") == "main"
    assert [file["path"] for file in task.call("task.review")["files"]] == ["app.txt", "new.txt"]
    assert task.said() == ["Bump\n\n# Why"]
    edit = task.session.entries("turn_ended")[0]["files"][0]
    (shown,) = task.session.call("changes.diff", change_ids=edit["change_ids"])
    assert shown["hunks"][0]["lines"] == ["-v1", "+v2"]
    assert task.call("task.merge") == commit

    task.call("task.move", column="todo")
    board.agents.script("Bump", *shell("echo v3 > app.txt"))
    board.start(task)
    assert (task.settle(), task.added, len(task.sessions)) == ("ready", 1, 1)


@pytest.mark.parametrize("squash", [True, False])
def test_the_tasks_own_commits_stay_reachable(board, repository, squash):
    task = board.finished("Two steps", "echo v2 > app.txt")
    git(task.folder, "commit", "-qam", "By hand")
    (task.folder / "app.txt").write_text("v3\n")
    git(repository, "switch", "-qc", "elsewhere")
    task.call("task.merge", squash=squash, message="Chosen words")
    assert git(repository, "show", "main:app.txt") == "v3"
    assert git(repository, "log", "-1", "--format=%s", "main") == "Chosen words"
    assert ("By hand" in git(repository, "log", "--format=%s", "main")) != squash
    assert "By hand" in git(repository, "log", "--format=%s", "--branches")
    assert (repository / "app.txt").read_text() == "v1\n"
    assert (task.added, task.removed) == (1, 1)


def test_a_conflict_changes_nothing_and_the_agent_can_resolve_it(board, repository, refusal):
    task = board.finished("Ours", "echo ours > app.txt", checks=["true"])
    board.finished("Theirs", "echo theirs > app.txt; echo t > theirs.txt").call("task.merge")
    before = everything(repository), everything(task.folder)
    conflict = refusal(task.call, "task.merge")
    assert (conflict.code, conflict.params["files"]) == ("merge_conflict", "app.txt")
    assert (everything(repository), everything(task.folder)) == before
    assert (task.column, task.problem["code"]) == ("review", "merge_conflict")

    board.agents.script("Ours", Reply("Resolved, I claim."), *shell("echo both > app.txt"))
    for resolved in (False, True):
        task.call("task.resolve")
        assert task.settle() == "ready"
        assert "- app.txt" in task.said()[-1]
        if not resolved:
            assert refusal(task.call, "task.merge").code == "merge_conflict"
    assert [file["path"] for file in task.call("task.review")["files"]] == ["app.txt"]
    task.call("task.merge")
    assert (repository / "app.txt").read_text() == "both\n"
    assert git(repository, "log", "--format=%s").split() == ["Ours", "Theirs", "Start"]
    assert task.place is None


def test_uncommitted_and_ignored_files_are_never_overwritten(board, repository, refusal):
    task = board.finished("Clash", "echo v2 > app.txt; echo task > new.txt; echo task > local")
    write_files(repository, {"app.txt": "mine", "new.txt": "mine", "local": "mine"})
    (repository / ".gitignore").write_text("local\n")
    before = everything(repository), everything(task.folder)
    blocked = refusal(task.call, "task.merge")
    assert (blocked.code, blocked.params["files"]) == ("merge_blocked", "app.txt, local, new.txt")
    assert (everything(repository), everything(task.folder)) == before


def test_a_merge_that_would_fill_the_disk_changes_nothing(model, env, project):
    with (
        SmallDisk(project, 32) as disk,
        CoreProcess(model, env, [*disk.entry, "oarlock", "core"]) as core,
    ):
        # This process makes it under the mount, where only it can look.
        shutil.copytree(make_repository(project, {}), disk.view, dirs_exist_ok=True)
        task = BoardClient(core, project).finished("Grow", "yes | head -c 2000000 > big.txt")
        disk.fill()
        os.truncate(disk.view / "filler", (disk.view / "filler").stat().st_size - 500_000)
        with pytest.raises(Refusal, match="disk_full"):
            task.call("task.merge")
        assert not (disk.view / "big.txt").exists()
        disk.free()
        task.call("task.merge")
        assert (disk.view / "big.txt").stat().st_size == 2_000_000


def test_only_what_was_reviewed_and_whole_is_merged(board, refusal):
    task = board.finished("Idle", "true")
    assert refusal(task.call, "task.merge").code == "nothing_to_merge"
    reviewed = task.call("task.review")["tree"]
    write_files(task.folder, {"inner/file": "x"})
    assert refusal(task.call, "task.merge", tree=reviewed).code == "task_changed"
    git(task.folder / "inner", "init", "-q")
    assert refusal(task.call, "task.merge").code == "nested_repository"
    assert refusal(task.call, "task.delete").code == "worktree_unsaved"


def test_hooks_and_filters_run_for_a_merge_but_never_for_a_look(
    board, repository, tmp_path, refusal
):
    log = tmp_path / "filtered"
    git(repository, "config", "filter.rot.clean", f"echo >> {log}; tr a-z n-za-m")
    git(repository, "config", "filter.rot.smudge", "tr a-z n-za-m")
    write_files(repository, {".gitattributes": "*.rot filter=rot", "old.rot": "abc\n"})
    git(repository, "add", "-A")
    git(repository, "commit", "-qm", "Filter")
    task = board.finished("Secret", "echo abc > new.rot")
    log.unlink()
    objects = git(repository, "count-objects")
    (task.folder / "app.txt").write_text("v2\n")
    assert [file["path"] for file in task.call("task.review")["files"]] == ["app.txt", "new.rot"]
    assert (log.exists(), git(repository, "count-objects")) == (False, objects)

    add_hook(repository, "pre-commit", "echo not today; exit 1")
    assert refusal(task.call, "task.merge").params["detail"] == "not today"
    add_hook(repository, "pre-commit", "echo left > behind.txt")
    task.call("task.merge")
    assert git(repository, "show", "main:new.rot") == "nop"
    assert (task.column, task.problem["code"]) == ("done", "worktree_unsaved")
    assert (task.folder / "behind.txt").exists()


def test_hooks_among_the_files_are_the_checkouts_not_the_agents(board, repository, tmp_path):
    git(repository, "config", "core.hooksPath", ".hooks")
    task = board.finished("Bump", "echo v2 > app.txt")
    for folder, whose in ((repository, "users"), (task.folder, "agents")):
        write_files(
            folder, {".hooks/.gitignore": "*", ".hooks/pre-commit": f"> {tmp_path}/{whose}"}
        )
        (folder / ".hooks/pre-commit").chmod(0o755)
    task.call("task.merge")
    assert ((tmp_path / "users").exists(), (tmp_path / "agents").exists()) == (True, False)


def test_the_tree_that_is_reviewed_and_merged_is_the_one_git_would_commit(board, repository):
    task, chance = board.finished("Churn", "true"), random.Random(6)
    folder = task.folder
    git(folder, "rm", "-q", "--cached", "notes.txt")
    (folder / ".gitignore").write_text("notes.txt\n")
    for step in range(24):
        path = folder / chance.choice(["app.txt", "a b", "目录", "-x\t*"])
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(True)
        match chance.choice(["file", "folder", "link", "nothing"]):
            case "file":
                path.write_text(f"v{step % 10}\n")
                path.chmod(chance.choice([0o644, 0o755]))
            case "folder":
                write_files(path, {"inner/file": str(step)})
            case "link":
                path.symlink_to(".")
        seen = task.call("task.review")["tree"]
        if step < 23:
            git(folder, "add", "-A")
            assert seen == git(folder, "write-tree")
    task.call("task.merge", tree=seen)
    assert git(repository, "rev-parse", "main^{tree}") == seen


def test_unsaved_work_is_removed_only_when_asked_and_commits_never(board, repository, refusal):
    task = board.finished("Draft", "echo v2 > app.txt")
    folder, branch, session = task.folder, task.place["branch"], task.session
    for method in ("task.delete", "task.remove_worktree"):
        assert refusal(task.call, method).params == {"files": "app.txt"}
    git(folder, "commit", "-qam", "Saved")
    git(folder, "switch", "-q", "--detach")
    git(folder, "commit", "-q", "--allow-empty", "-m", "Adrift")
    assert refusal(task.call, "task.delete").code == "worktree_unsaved"
    task.call("task.delete", discard=True)
    assert (folder.exists(), board.call("board.cards")) == (False, [])
    assert git(repository, "show", f"{branch}:app.txt") == "v2"
    assert refusal(session.snapshot).code == "session_not_found"


def test_a_worktree_deleted_by_hand_returns_from_its_branch(board, repository, tmp_path, refusal):
    task = board.finished("Bump", "echo v2 > app.txt", checks=["true"])
    git(task.folder, "commit", "-qam", "Saved")
    git(repository, "worktree", "add", "-q", tmp_path / "unplugged")
    shutil.rmtree(tmp_path / "unplugged")
    shutil.rmtree(task.folder)
    assert refusal(task.call, "task.merge").code == "worktree_missing"
    assert (task.problem["code"], task.verified) == ("worktree_missing", False)

    board.agents.script("Bump", *shell("echo n > new.txt"))
    board.start(task)
    assert (task.settle(), task.verified, task.added) == ("ready", True, 2)
    assert "unplugged" in git(repository, "worktree", "list")

    (task.folder / ".git").unlink()
    board.start(task)
    assert (task.settle(), task.problem["code"]) == ("failed", "worktree_broken")
    assert (task.folder / "new.txt").exists()


@pytest.mark.parametrize(
    ("title", "taken", "branch"),
    [
        ("修复 登录页面", "oarlock/1-修复-登录页面", "oarlock/1-修复-登录页面-2"),
        ("--$(touch x); `a` '\"|* ~^:..@{.lock", "oarlock", "oarlock-1-touch-x-a-lock"),
        ("???", "oarlock/1/deeper", "oarlock/1-2"),
    ],
)
def test_any_title_and_a_taken_branch_name_work(board, repository, title, taken, branch):
    git(repository, "branch", taken)
    start = git(repository, "rev-parse", taken)
    task = board.finished(title, "echo v2 > app.txt")
    assert task.place["branch"] == branch
    task.call("task.merge")
    assert git(repository, "log", "-1", "--format=%s") == title
    assert git(repository, "rev-parse", taken) == start
    assert git(repository, "status", "--porcelain") == ""


def test_in_the_checkout_only_the_tasks_files_are_committed(board, repository, refusal):
    write_files(repository, {"notes.txt": "mine\n", "staged.txt": "mine\n"})
    git(repository, "add", "staged.txt")
    task = board.finished("Here", "rm app.txt; echo n > 'new *.txt'", in_checkout=True)
    write_files(repository, {"new later.txt": "mine\n"})
    assert task.sessions[0]["project"] == str(repository)
    assert [file["path"] for file in task.call("task.review")["files"]] == ["app.txt", "new *.txt"]
    assert refusal(task.call, "task.edit", in_checkout=False).code == "task_started"
    task.call("task.merge")
    assert git(repository, "show", "--format=", "--name-only") == "app.txt\nnew *.txt"
    assert git(repository, "status", "-s") == 'M notes.txt\nA  staged.txt\n?? "new later.txt"'

    mixed = board.finished("Mixed", "echo more >> notes.txt", in_checkout=True)
    assert refusal(mixed.call, "task.merge").code == "checkout_mixed"
    mixed.call("task.delete")
    assert (repository / "notes.txt").read_text() == "mine\nmore\n"


def test_tool_caches_are_no_part_of_the_work_even_if_git_does_not_ignore_them(board, repository):
    task = board.finished("Run", "echo > new.py; python3 -c 'import new'; ls __pycache__")
    assert list(task.folder.glob("__pycache__/*.pyc"))
    task.call("task.merge")
    assert git(repository, "show", "--name-only", "--format=") == "new.py"
