from tests.support.board import Agents, BoardClient, held, shell
from tests.support.driver import CoreProcess, CoreThread, until
from tests.support.repositories import git

from oarlock_core.scripted import Reply


def test_after_a_kill_the_queue_goes_on_and_nothing_runs_twice(own_env, model, repository):
    agents, (release, steps) = Agents(model), held("echo v2 > app.txt")
    killed = CoreProcess(model, own_env)
    try:
        board = BoardClient(killed, repository, agents)
        killed.call("board.set_limit", limit=3)
        working = board.add("Working", *steps, Reply("Finished now."))
        checking = board.add("Checking", Reply("Done."), checks=["test -f go || sleep 600"])
        preparing, queued = board.add("Preparing", Reply("Ok.")), board.add("Later", Reply("Ok."))
        board.start(working, checking)
        checking.reach("checking")
        until(lambda: len(agents.requests("Working")) == 2, "the agent")
        board.call("board.configure_project", setup="touch begun; test -f go || sleep 600")
        board.start(preparing, queued)
        until(lambda: preparing.place and (preparing.folder / "begun").exists(), "the set-up")
        board.call("board.configure_project", setup="true")
        go = checking.folder / "go"
        assert queued.state == "queued"
    finally:
        killed.kill()
        release.set()
    go.touch()

    with CoreThread(model) as core:
        board = BoardClient(core, repository, agents)
        working, *others = (board.task(each.id) for each in (working, checking, preparing, queued))
        for task in others:
            task.reach("ready")
        assert others[0].verified
        assert [len(agents.requests(task.title)) for task in others] == [1, 1, 1]
        assert (working.state, len(agents.requests("Working"))) == ("interrupted", 2)
        assert (working.folder / "app.txt").read_text() == "v2\n"
        board.start(working)
        assert (working.settle(), len(working.sessions)) == ("ready", 1)


def test_two_cores_share_the_queue_and_its_limit(core, board, repository, model, refusal):
    core.call("board.set_limit", limit=2)
    holds = [held("true") for _ in range(4)]
    tasks = [board.add(f"Shared {number}", *steps) for number, (_, steps) in enumerate(holds)]
    board.start(*tasks)  # First, or the other core could be the one to take up the first task.
    with CoreThread(model) as other:
        until(lambda: len(model.requests) == 4, "two agents")
        assert refusal(other.call, "task.start", task_ids=[tasks[0].id]).code == "task_busy"
        assert refusal(other.call, "task.stop", task_id=tasks[0].id).code == "task_elsewhere"
        other.call("board.set_limit", limit=3)
        assert [task.state == "queued" for task in tasks] == [False, False, False, True]
        for release, _ in holds:
            release.set()
        assert [task.settle() for task in tasks] == ["ready"] * 4
    assert [len(board.agents.requests(task.title)) for task in tasks] == [2] * 4


def test_a_merge_that_reached_the_branch_before_a_crash_is_not_made_twice(board, repository):
    task = board.add("Bump", *shell("echo v2 > app.txt"))
    board.start(task)
    task.settle()
    git(task.folder, "commit", "-qam", "Bump")
    git(repository, "merge", "-q", "--squash", task.place["branch"])
    git(repository, "commit", "-qm", "Bump, squashed")
    assert task.call("task.merge") == git(repository, "rev-parse", "main")
    assert (git(repository, "rev-list", "--count", "main"), task.column) == ("2", "done")
