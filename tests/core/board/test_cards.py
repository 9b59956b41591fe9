import random
import shutil

from tests.support.board import BoardClient, shell
from tests.support.repositories import git, make_repository


def test_a_subfolder_a_linked_worktree_and_a_symlink_are_one_repository(
    core, board, repository, tmp_path
):
    (repository / "sub").mkdir()
    git(repository, "worktree", "add", "-q", tmp_path / "linked")
    (tmp_path / "link").symlink_to(repository)
    for path in (repository / "sub", tmp_path / "linked", tmp_path / "link", repository / ".git"):
        assert core.call("board.open_project", path=path)["id"] == board.id
        board.call("board.add_repository", path=path)
    (project,) = core.call("board.overview")["projects"]
    assert [each["checkout"] for each in project["repositories"]] == [str(repository)]


def test_a_project_has_repositories_and_the_first_is_preselected(core, board, tmp_path, refusal):
    second = make_repository(tmp_path / "second", {"a": "a"})
    board.call("board.add_repository", path=second)
    first, added = core.call("board.overview")["projects"][0]["repositories"]
    assert board.add("Default").repository_id == first["id"]
    task = board.finished("Elsewhere", "echo b > b", repository_id=added["id"])
    assert (task.folder / "a").exists()

    removal = refusal(board.call, "board.remove_repository", repository_id=added["id"])
    assert removal.code == "repository_in_use"
    assert refusal(board.call, "board.delete_project").code == "project_in_use"
    other = BoardClient(core, make_repository(tmp_path / "third", {}), board.agents)
    assert refusal(other.call, "board.add_repository", path=second).code == "repository_taken"

    task.call("task.delete", discard=True)
    board.call("board.remove_repository", repository_id=added["id"])
    board.call("board.delete_project")
    assert [each["id"] for each in core.call("board.overview")["projects"]] == [other.id]


def test_a_bare_repository_has_no_checkout_but_takes_a_merge(core, repository, tmp_path, refusal):
    bare = tmp_path / "bare.git"
    git(tmp_path, "clone", "-q", "--bare", repository, bare)
    git(bare, "config", "user.name", "Test")
    git(bare, "config", "user.email", "test@example.invalid")
    board = BoardClient(core, bare)
    (found,) = core.call("board.overview")["projects"][0]["repositories"]
    assert (found["name"], found["checkout"]) == ("bare", None)
    assert refusal(board.add, "Here", in_checkout=True).code == "repository_bare"
    board.finished("Bump", "echo v2 > app.txt").call("task.merge")
    assert git(bare, "show", "main:app.txt") == "v2"


def test_a_submodule_in_an_odd_folder_is_a_repository_of_its_own(core, repository, tmp_path):
    outer = make_repository(tmp_path / '我的 "work": $x', {"a": "a"})
    git(outer, "-c", "protocol.file.allow=always", "submodule", "add", "-q", repository, "inner")
    git(outer, "commit", "-qm", "Add it")
    for name, value in (("user.name", "Test"), ("user.email", "test@example.invalid")):
        git(outer / "inner", "config", name, value)
    board = BoardClient(core, outer)
    inner = BoardClient(core, outer / "inner", board.agents)
    inner.finished("Inside", "echo v2 > app.txt").call("task.merge")
    board.finished("Outside", "echo b > a").call("task.merge")
    assert [(outer / name).read_text() for name in ("a", "inner/app.txt")] == ["b\n", "v2\n"]
    assert git(outer, "status", "--porcelain") == "M inner"


def test_no_repository_and_no_commit_get_clear_errors(core, project, refusal):
    assert refusal(BoardClient, core, project).code == "not_a_repository"
    assert refusal(BoardClient, core, project / "gone").code == "folder_missing"
    git(project, "init", "-q", "-b", "main")
    board = BoardClient(core, project)
    task = board.add("Early", *shell("echo a > a"))
    board.start(task)
    assert (task.settle(), task.problem["code"]) == ("failed", "repository_empty")
    git(project, "commit", "-q", "--allow-empty", "-m", "Start")
    board.start(task)
    assert (task.settle(), task.added) == ("ready", 1)


def test_a_moved_repository_is_found_again_with_its_work(
    core, board, repository, tmp_path, refusal
):
    task = board.finished("Bump", "echo v2 > app.txt", checks=["true"])
    git(tmp_path, "clone", "-q", repository, tmp_path / "clone")
    moved = shutil.move(repository, tmp_path / "moved")
    board.call("board.survey")
    assert (task.problem["code"], task.verified) == ("repository_missing", False)
    assert refusal(task.call, "task.merge").code == "repository_missing"

    relocate = {"repository_id": task.repository_id, "path": tmp_path / "clone"}
    assert refusal(board.call, "board.relocate_repository", **relocate).code == "repository_differs"
    assert core.call("board.open_project", path=moved)["id"] == board.id
    board.call("board.survey")
    assert (task.problem, task.verified) == (None, True)
    task.call("task.merge")
    assert (moved / "app.txt").read_text() == "v2\n"


def test_fields_are_tidied_and_limited(board, refusal):
    task = board.add("\ufeff Fix\r\n it ", labels=["ui", " ui", ""], description="a\r\nNeedle")
    assert (task.title, task.labels, task.description) == ("Fix it", ["ui"], "a\nNeedle")
    assert board.call("board.find", text="needle") == [task.id]
    assert board.call("board.find", text="%") == []
    assert refusal(board.add, " ").code == "title_empty"
    assert refusal(task.call, "task.edit", description="x" * 100_001).code == "text_too_long"
    assert refusal(task.call, "task.edit", checks=["true"] * 51).code == "list_too_long"
    assert refusal(board.task("1 OR 1").call, "task.get").code == "task_not_found"
    assert refusal(board.call, "board.configure_project", copy=["../x"]).code == "copy_outside"
    task.call("task.edit", priority="high")
    assert [(c["title"], c["priority"]) for c in board.call("board.cards")] == [("Fix it", "high")]


def test_deltas_rebuild_the_board_and_moves_keep_their_order(core, board):
    chance = random.Random(6)
    columns = {"todo": [board.add(f"Task {number}").id for number in range(6)], "done": []}

    def move(task_id, column, index):
        for ids in columns.values():
            ids[:] = [each for each in ids if each != task_id]
        before = next(iter(columns[column][index:]), None)
        columns[column].insert(index, task_id)
        board.task(task_id).call("task.move", column=column, before=before)

    for _ in range(60):  # Halves one gap until the ranks must be spread out again.
        move(columns["todo"][-1], "todo", 1)
    for _ in range(60):
        move(str(chance.randint(1, 6)), chance.choice(list(columns)), chance.randint(0, 5))
    board.task("3").call("task.delete")

    cards = {}
    for delta in (event["params"] for event in core.events if event["method"] == "board.changed"):
        cards |= {card["id"]: card for card in delta["cards"]}
        cards = {id: card for id, card in cards.items() if id not in delta["deleted"]}
    assert cards == {card["id"]: card for card in board.call("board.cards")}
    ranked = sorted(cards.values(), key=lambda card: card["rank"])
    for column, ids in columns.items():
        assert [c["id"] for c in ranked if c["column"] == column] == [i for i in ids if i != "3"]
