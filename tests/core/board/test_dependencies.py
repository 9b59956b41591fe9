"""Cards that wait for others."""

from tests.support.board import BoardClient, shell
from tests.support.driver import until
from tests.support.repositories import git, make_repository

from oarlock_core.scripted import Failure


def paths(task):
    return [file["path"] for file in task.call("task.review")["files"]]


def test_a_task_starts_from_the_results_before_it_and_merges_after_them(board, repository, refusal):
    root = board.add("Root", *shell("echo v2 > app.txt"), checks=["grep v2 app.txt"])
    left = board.add("Left", *shell("cp app.txt left; echo v3 > app.txt"), after=[root.id])
    right = board.add("Right", *shell("cp app.txt right"), after=[f"#{root.id}"])
    last = board.add("Last", *shell("cat left right app.txt > all"), after=[left.id, right.id])
    board.start(last, right, left, root)
    assert (last.settle(), root.verified) == ("ready", True)
    assert (last.folder / "all").read_text().split() == ["v2", "v2", "v3"]
    assert (paths(left), paths(last)) == (["app.txt", "left"], ["all"])
    for method in ("task.draft_merge", "task.merge"):
        assert refusal(left.call, method).params == {"tasks": f"#{root.id}"}

    for task in (root, right, left, last):
        task.call("task.merge")
    subjects = git(repository, "log", "--format=%s").split()
    assert subjects == ["Last", "Left", "Right", "Root", "Start"]
    assert git(repository, "show", "--format=", "--name-only") == "all"
    assert (repository / "app.txt").read_text() == "v3\n"
    assert git(repository, "branch", "--format=%(refname:short)") == "main"


def test_a_failure_holds_back_only_what_depends_on_it(core, board, refusal):
    core.call("board.set_limit", limit=1)
    broken = board.add("Broken", Failure(400, "no way"), *shell("touch a"))
    child = board.add("Child", *shell("cp a b"), after=[broken.id])
    grandchild = board.add("Heir", *shell("cp b c"), after=[child.id])
    apart = board.add("Apart", *shell("touch d"))
    board.start(broken, child, grandchild, apart)
    assert (broken.settle(), apart.settle()) == ("failed", "ready")
    until(lambda: grandchild.held_by == child.held_by == [broken.id], "the cards to say so")
    assert (grandchild.state, grandchild.waits_for) == ("queued", [child.id])
    assert refusal(broken.call, "task.delete").code == "task_awaited"
    board.start(broken)
    assert (grandchild.settle(), paths(grandchild)) == ("ready", ["c"])


def test_cycles_and_unknown_tasks_are_refused(core, board, tmp_path, refusal):
    first = board.add("First")
    second = board.add("Second", after=[first.id])
    third = board.add("Third", after=[second.id])
    cycle = refusal(first.call, "task.edit", after=[third.id], title="Changed")
    assert (cycle.code, cycle.params["tasks"]) == ("after_cycle", "#1 → #3 → #2 → #1")
    assert refusal(first.call, "task.edit", after=[first.id]).code == "after_cycle"
    assert refusal(board.add, "Fourth", after=["99"]).code == "task_not_found"
    other = BoardClient(core, make_repository(tmp_path / "other", {}))
    assert refusal(other.add, "Stranger", after=[first.id]).code == "after_other_project"
    assert (first.title, first.after, len(board.call("board.cards"))) == ("First", [], 3)
