"""A card says only what is true, and what lands has passed its checks."""

import shutil
import uuid
from pathlib import Path

import pytest
from tests.support.board import held, shell
from tests.support.driver import until
from tests.support.repositories import commit, git, make_repository, write_files

from oarlock_core.protocol.wording import translate
from oarlock_core.scripted import Call, Failure, Reply

NOT_BOTH = "! { test -f a && test -f b; }"


def test_conflicts_without_markers_stay_until_somebody_chooses(board, repository, refusal):
    commit(repository, {"logo.png": b"\0old"})
    mine = "printf '\\0task' > logo.png; echo more >> notes.txt; echo task > app.txt"
    task = board.finished("Ours", mine, checks=["true"])
    (repository / "notes.txt").unlink()
    commit(repository, {"logo.png": b"\0base", "app.txt": "base\n"})
    board.call("board.survey")
    assert (task.verified, task.conflicts) == (False, ["app.txt", "logo.png", "notes.txt"])

    board.agents.script("Ours", *shell("echo both > app.txt"))
    task.call("task.resolve")
    assert (task.settle(), task.verified, task.conflicted) == ("ready", False, True)
    for force in (False, True):
        refused = refusal(task.call, "task.merge", force=force)
        assert (refused.code, refused.params["files"]) == ("merge_conflict", "logo.png, notes.txt")
    task.call("task.choose_side", path="logo.png", side="task")
    task.call("task.choose_side", path="notes.txt", side="base")
    assert (task.conflicts, task.problem) == ([], None)
    task.call("task.merge")
    assert git(repository, "ls-files").split() == [".gitignore", "app.txt", "logo.png"]
    assert (repository / "logo.png").read_bytes() == b"\0task"


@pytest.mark.parametrize(("side", "style"), [("task", "diff3"), ("base", "merge")])
def test_choosing_a_side_keeps_the_lines_that_do_not_conflict(
    board, repository, refusal, side, style
):
    git(repository, "config", "merge.conflictStyle", style)

    def text(first, second, last):
        return f"{first}\n1\n2\n3\n4\n{second}\n5\n6\n7\n8\n{last}\n"

    commit(repository, {"run.sh": text("old", "mine", "theirs")})
    task = board.finished("Ours", "sed -i 's/old/task/; s/mine/added/' run.sh")
    (repository / "run.sh").chmod(0o755)
    commit(repository, {"run.sh": text("base", "mine", "fixed")})
    board.agents.script("Ours", Reply("I leave it."))
    task.call("task.resolve")
    assert (task.settle(), task.conflicts) == ("ready", ["run.sh"])

    marked = (file := task.folder / "run.sh").read_text()
    file.write_text(marked.replace("task\n", "task\n=======\n", 1))
    assert (
        refusal(task.call, "task.choose_side", path="run.sh", side=side).code == "conflict_unclear"
    )
    file.write_text(f"{marked}by hand\n")
    task.call("task.choose_side", path="run.sh", side=side)
    task.call("task.merge")
    assert (repository / "run.sh").read_text() == text(side, "added", "fixed\nby hand")
    assert git(repository, "ls-tree", "main", "run.sh").startswith("100755")


def test_tasks_that_fail_together_do_not_both_merge(core, board, repository, refusal):
    one, other = (board.finished(f"Add {n}", f"touch {n}", checks=[NOT_BOTH]) for n in "ab")
    merges = [core.start("task.merge", task_id=task.id) for task in (one, other)]
    until(lambda: all(merge.done() for merge in merges), "both merges")
    if merges[0].exception():
        one, other = other, one
    assert [bool(merge.exception()) for merge in merges].count(True) == 1
    assert git(repository, "rev-parse", "main") == one.merge_commit
    assert other.problem["code"] == "merge_checks_failed"
    assert (other.state, other.verified, other.fails_when_merged) == ("ready", False, True)
    assert len(git(repository, "worktree", "list").splitlines()) == 2

    board.agents.script(other.title, *shell("mv b c"))
    other.call("task.resolve")
    assert (other.settle(), other.verified) == ("ready", True)
    assert NOT_BOTH in other.said()[-1]
    other.call("task.merge")
    assert git(repository, "ls-files", "a", "b", "c").split() == ["a", "c"]


def test_checks_run_again_only_for_a_tree_that_has_not_passed(board, repository, tmp_path, refusal):
    log, hook = tmp_path / "runs", repository / ".git/hooks/pre-commit"
    check = f"echo >> {log}; ! grep bad app.txt"
    first, second = (board.add(n, *shell(f"touch {n}"), checks=[check]) for n in ("1st", "2nd"))
    board.start(first, second, mode="unrestricted")
    assert first.settle() == second.settle() == "ready"
    first.call("task.merge")
    assert len(log.read_text()) == 2

    hook.write_text("#!/bin/sh\necho bad > app.txt; git add app.txt\n")
    hook.chmod(0o755)
    refused = refusal(second.call, "task.merge")
    assert refused.code == "merge_checks_failed"
    assert translate("en-US", "errors", refused.code, refused.params).startswith(
        "A git hook changed app.txt, and its edit is still among the task's files. Nothing was"
    )
    assert (len(log.read_text()), git(repository, "show", "main:app.txt")) == (4, "v1")
    second.call("task.merge", force=True)
    assert (git(repository, "show", "main:app.txt"), second.verified) == ("bad", False)


def test_a_hook_that_edits_and_refuses_is_named(board, repository, refusal):
    task = board.finished("Add a", "touch a")
    write_files(repository, {".git/hooks/pre-commit": "#!/bin/sh\necho tidy > a; exit 1\n"})
    (repository / ".git/hooks/pre-commit").chmod(0o755)
    params = refusal(task.call, "task.merge").params
    assert (params["cause"], params["edited"]) == ("git_hook_edited", "a")
    assert "cause" not in refusal(task.call, "task.merge").params
    assert (task.folder / "a").read_text() == "tidy\n"


def test_a_base_that_moves_during_the_checks_is_checked_again(core, board, repository, tmp_path):
    began, go = tmp_path / "began", tmp_path / "go"
    wait = f"if test -f later; then touch {began}; until test -f {go}; do sleep 0.05; done; fi"
    task = board.add("Add a", *shell("touch a"), checks=[wait, NOT_BOTH])
    board.start(task, mode="unrestricted")
    task.settle()
    commit(repository, {"later": ""})
    stopped = core.start("task.merge", task_id=task.id)
    until(began.exists, "the check")
    task.call("task.stop")
    assert until(lambda: stopped.done() and stopped.exception()).code == "merge_stopped"

    began.unlink()
    merge = core.start("task.merge", task_id=task.id)
    until(began.exists, "the check")
    moved = commit(repository, {"b": ""})
    go.touch()
    until(merge.done, "the merge")
    assert merge.exception().code == "merge_checks_failed"
    assert git(repository, "rev-parse", "main") == moved


def test_a_file_saved_during_a_checkout_tasks_command_is_left_out(board, repository):
    command = "echo v2 > app.txt; touch began; until test -f .env; do sleep 0.05; done; rm began"
    task = board.add("Here", *shell(command), in_checkout=True)
    board.start(task, mode="unrestricted")
    until((repository / "began").exists, "the command")
    write_files(repository, {"notes.txt": "mine\n", "ticked.txt": "mine\n", ".env": ""})
    task.settle()
    draft = task.call("task.draft_merge")
    assert draft["unsure"] == ["notes.txt", "ticked.txt"]
    assert draft["message"] == "Here\n\n- Change app.txt (+1 -1)"
    task.call("task.merge", include=["ticked.txt"])
    assert git(repository, "show", "--format=", "--name-only").split() == ["app.txt", "ticked.txt"]
    assert git(repository, "status", "--porcelain") == "M notes.txt"


def test_running_the_checks_never_speaks_for_the_agent(board):
    release, steps = held("echo v2 > app.txt")
    failed = board.add("Refused", Failure(400, "no way"), checks=["true"])
    stopped = board.add("Halted", *steps, checks=["true"])
    never = board.add("Untouched", checks=["true"])
    board.start(failed, stopped)
    until(lambda: len(board.agents.requests("Halted")) == 2, "the agent")
    stopped.call("task.stop")
    release.set()
    failed.settle()
    shutil.rmtree(stopped.folder)
    for task, state in ((failed, "failed"), (stopped, "stopped")):
        task.call("task.check")
        assert (task.settle(), task.verified, task.results[0]["exit_code"]) == (state, False, 0)
    assert failed.problem["code"] == "provider_rejected"
    assert (stopped.folder / "app.txt").read_text() == "v2\n"
    never.call("task.check")
    until(lambda: never.results and not never.work, "the results")
    assert never.column == "todo"


def test_uncommitted_work_comes_back_with_a_deleted_worktree(board, refusal):
    task = board.finished("Bump", "echo v2 > app.txt; touch new; rm notes.txt", checks=["true"])
    tree = task.tree
    shutil.rmtree(task.folder)
    assert refusal(task.call, "task.delete").params == {"files": "app.txt, new, notes.txt"}
    task.call("task.check")
    assert (task.settle(), task.tree, task.verified) == ("ready", tree, True)


def test_checks_that_were_stopped_leave_no_result(board):
    task = board.finished("Bump", "echo v2 > app.txt", checks=["grep v2 app.txt || sleep 600"])
    (task.folder / "app.txt").write_text("broken\n")
    task.call("task.check")
    task.reach("checking")
    task.call("task.stop")
    assert (task.settle(), task.verified, task.results) == ("ready", False, [])


def test_queued_tasks_take_messages_and_still_deliver_their_comments(core, board, repository):
    task = board.finished("Bump", "echo v2 > app.txt")
    core.call("board.set_limit", limit=1)
    release, steps = held("true")
    blocker, fresh = board.add("Blocker", *steps), board.add("Fresh", Reply("Hi."), Reply("Done."))
    board.start(blocker, fresh)
    comment = {"path": "app.txt", "line": 1, "quote": "+v2", "text": "Make it three."}
    task.call("task.edit", comments=[comment])
    task.call("task.send_comments")
    assert task.state == fresh.state == "queued"
    board.agents.script("Bump", Reply("Hello."), Reply("Will do."))
    task.session.send("Are you there?")
    wanted = {"request_id": uuid.uuid4().hex, "project": repository, "task_id": fresh.id}
    core.attach(core.call("session.create", **wanted)["id"]).send("Begin with this.")
    release.set()
    assert task.settle() == fresh.settle() == "ready"
    _, typed, comments = task.said()
    assert (typed, "Make it three." in comments, task.comments) == ("Are you there?", True, [])
    assert fresh.said()[0] == "Begin with this."


def test_work_that_was_committed_by_hand_says_so(board, repository):
    task = board.finished("Here", "echo v2 > app.txt", in_checkout=True)
    by_hand = commit(repository, {})
    latest = commit(repository, {"unrelated.txt": ""})
    assert task.call("task.merge") == by_hand
    assert (task.already_committed, git(repository, "rev-parse", "main")) == (True, latest)
    assert [file["path"] for file in task.call("task.review")["files"]] == ["app.txt"]


@pytest.mark.parametrize(("module", "state"), [("own", "ready"), ("pytest", "failed")])
def test_a_missing_module_goes_to_the_agent_unless_it_is_a_tool(board, module, state):
    steps = *shell("touch other.py"), *shell("touch own.py")
    task = board.add("Test", *steps, checks=[f"python3 -SBm {module}"])
    board.start(task)
    assert task.settle() == state
    assert len(task.said()) == (2 if state == "ready" else 1)


def test_a_missing_program_goes_to_the_user_and_a_late_set_up_runs(board, repository):
    commit(repository, {".gitignore": "node_modules\n"})
    task = board.add("Test", *shell("touch new"), checks=["node_modules/.bin/test"])
    board.start(task)
    assert (task.settle(), task.problem["code"]) == ("failed", "check_program_missing")
    assert len(task.said()) == 1
    setup = "mkdir -p node_modules/.bin; cd $_; ln -sf /bin/true test; echo >> runs"
    board.call("board.configure_project", setup=setup)
    for runs, files in ((1, {}), (1, {}), (2, {"package-lock.json": "{}"})):
        write_files(task.folder, files)
        task.call("task.check")
        assert (task.settle(), task.verified) == ("ready", True)
        assert len((task.folder / "node_modules/.bin/runs").read_text()) == runs


@pytest.mark.parametrize(
    ("files", "setup", "check"),
    [
        ({}, "", ""),
        (
            {"package.json": '{"scripts": {"test": "vitest"}}', "package-lock.json": "{}"},
            "npm ci",
            "npm test",
        ),
        ({"Cargo.toml": "", "Cargo.lock": ""}, "cargo fetch --locked", "cargo test"),
        (
            {"setup.py": "", ".venv/bin/python": "", ".venv/bin/pytest": ""},
            "python3 -m venv .venv && echo '*' > .venv/.gitignore"
            " && .venv/bin/pip install -q -e . pytest",
            ".venv/bin/python -m pytest",
        ),
        *(
            (
                {"pyproject.toml": text, ".venv/bin/python": "", ".venv/bin/pytest": ""},
                "python3 -m venv .venv && echo '*' > .venv/.gitignore"
                f" && .venv/bin/pip install -q {packages} pytest",
                ".venv/bin/python -m pytest",
            )
            for text, packages in {
                "[project.optional-dependencies]\ntests = ['freezegun']": "-e '.[tests]'",
                "\ufeff[dependency-groups]\r\ndev = ['a>=1', {include-group = 'b'}]": "-e . 'a>=1'",
                "[project": "-e .",
            }.items()
        ),
    ],
)
def test_set_up_and_check_are_suggested(board, repository, files, setup, check):
    write_files(repository, files)
    assert board.call("board.suggest") == {"setup": setup, "check": check}


def test_checks_see_the_checkouts_submodules(board, repository, tmp_path):
    library = make_repository(tmp_path / "library", {"lib.txt": "shared\n"})
    git(repository, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
    commit(repository, {})
    task = board.finished("Bump", "echo v2 > app.txt", checks=["grep shared lib/lib.txt"])
    commit(repository, {"later.txt": ""})
    task.call("task.merge")
    assert (task.verified, task.place, task.problem) == (True, None, None)


def test_a_base_branch_that_is_renamed_or_gone_has_its_remedy(board, repository, env):
    Path(env["HOME"], ".gitconfig").write_text("[safe]\nbareRepository = explicit\n")
    task = board.finished("Bump", "echo v2 > app.txt")
    git(repository, "branch", "-m", "trunk")
    board.call("board.survey")
    assert (task.place["base"], task.problem) == ("trunk", None)
    git(repository, "switch", "-qc", "next")
    git(repository, "branch", "-D", "trunk")
    board.call("board.survey")
    assert task.problem == {"code": "branch_missing", "params": {"branch": "trunk"}}
    task.call("task.edit", base="next")
    assert task.call("task.merge") == git(repository, "rev-parse", "next")


def test_a_repository_that_moves_is_noticed_by_an_open_board(core, board, repository):
    repository.rename(repository.with_name("moved"))
    board.call("board.survey")
    (project,) = core.events[-1]["params"]["overview"]["projects"]
    assert not project["repositories"][0]["exists"]


def test_the_filter_matches_words_in_any_order_and_case(board):
    gateway = board.add("Payment fails", description="At the Gateway.")
    transfer = board.add("Überweisung prüfen")
    assert board.call("board.find", text="gateway payment") == [gateway.id]
    assert board.call("board.find", text="überweisung") == [transfer.id]


def test_commits_on_its_own_branch_and_allowed_registries_ask_nothing(board, refusal):
    install = Call("bash", command="true", access={"registries": True}, reason="To install.")
    steps = [Reply(calls=[install]), *shell("echo v2 > app.txt; git add -A; git commit -qm Mine")]
    own, given = board.add("Own", *steps, registries=True), board.add("Given", *steps)
    unasked = board.add("Plain", *steps)
    assert refusal(board.start, given, allow=["Registry("]).code == "rule_invalid"
    board.start(own, unasked, unattended=True)
    board.start(given, allow=["Registries"], unattended=True)
    for task, refused in ((own, 0), (given, 0), (unasked, 1)):
        assert (task.settle(), len(task.refused)) == ("ready", refused)
        assert git(task.folder, "log", "-1", "--format=%s") == "Mine"


def test_the_inbox_says_what_the_card_says_now(core, board, repository):
    task = board.finished("Edit", "echo task > app.txt", checks=["true"])
    idle = board.finished("Look", "true", checks=["true"])

    def listed(of):
        (item,) = (each for each in core.call("inbox.list")["items"] if each["task_id"] == of.id)
        work = item["card"]["work"]
        return item["ending"]["verified"], work["conflicted"], work["folder_missing"]

    assert (listed(task), listed(idle)) == ((True, False, False), (False, False, False))
    assert (idle.state, idle.verified, idle.results[0]["exit_code"]) == ("ready", False, 0)
    commit(repository, {"app.txt": "base\n"})
    shutil.rmtree(idle.folder)
    board.call("board.survey")
    assert (listed(task), listed(idle)) == ((False, True, False), (False, False, True))


def test_the_inbox_says_when_a_merge_has_left_a_task_failed(core, board, repository, refusal):
    task = board.finished("Edit", "echo good > app.txt", checks=["grep good app.txt"])
    write_files(repository, {".git/hooks/pre-commit": "#!/bin/sh\n> app.txt; git add app.txt\n"})
    (repository / ".git/hooks/pre-commit").chmod(0o755)
    refusal(task.call, "task.merge")
    (item,) = core.call("inbox.list")["items"]
    assert (item["ending"]["outcome"], item["ending"]["problem"]) == ("failed", task.problem)


def test_order_and_schedule_can_be_typed_at_full_width(board):
    first = board.add("First")
    wide = first.id.translate({ord(digit): ord(digit) + 0xFEE0 for digit in "0123456789"})
    second = board.add("Second", after=[wide], every="０　９ ＊ ＊ １，３")
    assert (second.after, second.every) == ([first.id], "0 9 * * 1,3")


def test_work_that_was_squashed_by_hand_and_reverted_is_merged_whole(board, repository):
    task = board.finished("Work", "touch first && git add -A && git commit -qm First; echo 2 > b")
    git(repository, "merge", "--squash", task.place["branch"])
    git(repository, "commit", "-m", "Early")
    git(repository, "revert", "--no-edit", "HEAD")
    task.call("task.merge")
    assert {"first", "b"} <= set(git(repository, "ls-files").split())


def test_a_conflict_that_git_calls_clean_is_refused(board, repository, refusal):
    lines = "".join(f"{number}\n" for number in range(10))
    commit(repository, {"keep.js": f"{lines}keep\n"})
    task = board.finished("Work", "echo more >> keep.js; seq 0 9 > b.js")
    (repository / "keep.js").unlink()
    commit(repository, {"b.js": lines})
    assert refusal(task.call, "task.merge").code == "merge_conflict"
    board.agents.script("Work", Reply("I leave it."))
    task.call("task.resolve")
    assert (task.settle(), task.conflicts) == ("ready", ["b.js", "keep.js"])
    assert refusal(task.call, "task.merge").code == "merge_conflict"
    assert (repository / "b.js").read_text() == lines
