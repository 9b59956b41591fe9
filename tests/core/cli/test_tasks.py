import signal
import subprocess

from tests.support.board import Agents, BoardClient, held, shell
from tests.support.driver import PATIENCE_S, CoreThread, until
from tests.support.repositories import git, make_repository
from tests.support.terminal import Terminal

from oarlock_core.scripted import Call, Reply


def test_add_run_list_and_merge(oarlock, project, model):
    refused = oarlock("task", "add", "Too early")
    assert (refused.returncode, "is not in a git repository" in refused.stderr) == (1, True)
    make_repository(project, {"app.txt": "v1\n", "sub/file": ""})
    agents = Agents(model)
    agents.script("升级 $(it)", *shell("true"), *shell("echo v2 > app.txt"))
    agents.script("Hopeless", *[Reply("It all passes.")] * 4)
    good = oarlock("task", "add", "升级 $(it)", "--check", "grep v2 app.txt", cwd=project / "sub")
    bad = oarlock("task", "add", "Hopeless", "--check", "echo nope; false")
    assert ("cd sub && " in good.stderr, bad.stderr) == (True, "")
    good, bad = good.stdout.split()[0], bad.stdout.split()[0]

    both = oarlock("task", "run", good, bad)
    assert both.returncode == 1
    assert "$ echo nope; false\nnope\n" in both.stderr
    assert oarlock("task", "run", good).returncode == 0
    assert len(agents.requests("升级 $(it)")) == 4
    assert "ready, verified, +1 −1" in oarlock("task", "list").stdout
    assert oarlock("task", "merge", good).returncode == 0
    assert git(project, "log", "-1", "--format=%s") == "升级 $(it)"
    assert (project / "app.txt").read_text() == "v2\n"


def test_the_window_sees_a_run_and_leaves_its_tasks_alone(core, env, project, model):
    board = BoardClient(core, make_repository(project, {"app.txt": "v1\n"}))
    core.call("board.set_limit", limit=1)
    release, steps = held("echo v2 > app.txt")
    first, second = board.add("First", *steps), board.add("Second", Reply("Never."))
    command = ["oarlock", "task", "run", first.id, second.id]
    with subprocess.Popen(command, cwd=project, env=env, stderr=subprocess.DEVNULL) as run:
        try:
            until(lambda: len(model.requests) == 2, "the agent")
            until(lambda: [e for e in core.events if e["method"] == "app.stale"], "the notice")
            assert (first.state, second.state) == ("running", "queued")
        finally:
            run.send_signal(signal.SIGINT)
        assert run.wait(PATIENCE_S) == 130
    release.set()
    assert (first.state, first.added, second.state) == ("stopped", 1, "stopped")
    assert len(model.requests) == 2


def test_a_task_left_in_the_queue_is_taken_over_and_asks_at_the_terminal(own_env, project, model):
    with CoreThread(model) as core:
        board = BoardClient(core, make_repository(project, {"app.txt": "v1\n"}))
        core.call("board.set_limit", limit=1)
        release, steps = held("true")
        write = Reply(calls=[Call("write", path="new.txt", content="x")])
        left = board.add("Left", write, Reply("Done."), checks=["test -f new.txt"])
        board.start(board.add("Blocker", *steps), left)
        until(lambda: len(model.requests) == 2, "the agent")
    release.set()
    with Terminal(own_env, project, "task", "run", left.id, "--mode", "ask") as terminal:
        assert f"Task {left.id}, Left:" in terminal.answer("Allow?", "y")
        assert terminal.exit_code() == 0
    assert len(board.agents.requests("Blocker")) == 2


def test_a_conflict_is_resolved_with_the_model_and_mode_given(core, oarlock, project, model):
    board = BoardClient(core, make_repository(project, {"app.txt": "v1\n"}))
    task = board.finished("Ours", "echo ours > app.txt")
    board.finished("Theirs", "echo theirs > app.txt").call("task.merge")
    for options in (["--model", "claude-opus-5-6", "--mode", "ask"], []):
        assert "oarlock task run" in oarlock("task", "merge", task.id).stderr
        board.agents.script("Ours", *shell("echo both > app.txt"))
        oarlock("task", "run", task.id, *options)
        assert model.requests[-1]["model"] == "claude-opus-5-6"
        assert "nobody is there to ask" in str(model.requests[-1]["messages"][-1])
    assert len(board.agents.requests("Ours")) == 6


def test_a_merge_that_fails_its_checks_needs_force(core, oarlock, project):
    board = BoardClient(core, make_repository(project, {"app.txt": "v1\n"}))
    check = "if test -f a && test -f b; then echo both are there; false; fi"
    one, other = (board.finished(f"Add {n}", f"touch {n}", checks=[check]) for n in "ab")
    assert oarlock("task", "merge", one.id).returncode == 0
    refused = oarlock("task", "merge", other.id)
    assert (refused.returncode, (project / "b").exists()) == (1, False)
    assert "\nboth are there\n" in refused.stderr
    assert "add --force" in refused.stderr
    assert "ready, fails when merged" in oarlock("task", "list").stdout
    forced = oarlock("task", "merge", other.id, "--force")
    assert (forced.returncode, (project / "b").exists()) == (0, True)
    assert "had not passed the task's checks" in forced.stderr


def test_tasks_come_after_others_and_repeat(core, oarlock, project, model):
    files = {"package.json": '{"scripts": {"test": "vitest"}}', "package-lock.json": "{}"}
    board = BoardClient(core, make_repository(project, files))
    board.agents.script("First", Reply("I changed nothing."), *shell("echo 1 > a"))
    board.agents.script("Second", *shell("cp a b"))
    hints = oarlock("task", "add", "Nightly", "--every", "0 3 1 1 *").stderr
    assert "--check 'npm test'" in hints
    assert "oarlock task setup 'npm ci'" in hints
    oarlock("task", "add", "First", "--check", "true")
    oarlock("task", "add", "Second", "--after", "2", "--check", "grep 1 b")
    for option, value, cause in (("--after", "9", "9"), ("--every", "often", "often")):
        refused = oarlock("task", "add", "Never", option, value)
        assert (refused.returncode, cause in refused.stderr) == (1, True)
    nightly, _, second = oarlock("task", "list").stdout.splitlines()
    assert ("-01-01 03:00)" in nightly, second.endswith("(after 2)")) == (True, True)
    assert "no schedule" in oarlock("task", "every", "1", "never").stdout

    alone = oarlock("task", "run", "3")
    assert (alone.returncode, "until these have a result: 2" in alone.stderr) == (1, True)
    assert "(ready, no changes" in oarlock("task", "run", "2").stdout
    assert oarlock("task", "run", "3", "2").returncode == 0
    assert "#2" in oarlock("task", "merge", "3").stderr


def test_a_turn_from_a_terminal_that_completes_leaves_its_task_ready(core, project, oarlock):
    board = BoardClient(core, make_repository(project, {"a": "a\n"}))
    task = board.finished("Work", "touch b", checks=["! test -f c || sleep 600"])
    board.agents.script("Work", *shell("touch c"))
    assert oarlock("run", "--continue", "More", cwd=task.folder).returncode == 0
    assert (task.settle(), task.verified) == ("ready", False)
    until(lambda: task.tree and task.files == 2, "a look at its files")
    assert not task.verified
