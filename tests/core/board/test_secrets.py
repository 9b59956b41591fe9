"""A secret in a task's folder is no part of its work."""

import pytest
from tests.support.board import shell
from tests.support.driver import until
from tests.support.repositories import commit, git, write_files

from oarlock_core.sandbox import FinishedCommand
from oarlock_core.sandbox.record import FactFile
from oarlock_core.sandbox.secrets import SecretFiles
from oarlock_core.scripted import Call, Reply

TOKEN = "API_TOKEN=dummy-zzz-12345\n"


def writing(files):
    calls = [Call("write", path=path, content=content) for path, content in files.items()]
    return [Reply(calls=calls), Reply("Done.")]


def test_a_copied_secret_is_neither_pushed_nor_merged(board, repository, oarlock, tmp_path):
    git(tmp_path, "init", "--bare", "origin.git")
    git(repository, "remote", "add", "origin", str(tmp_path / "origin.git"))
    task = board.finished("Work", "echo new > app.txt", checks=["true"])
    for folder in (repository, task.folder):
        (folder / "prod.env").write_text(TOKEN)

    review = task.call("task.review")
    assert ([file["path"] for file in review["files"]], review["secrets"]) == (
        ["app.txt"],
        ["prod.env"],
    )
    assert task.verified
    assert "look like secrets: prod.env" in oarlock("task", "push", task.id, cwd=repository).stderr
    pushed = git(tmp_path, "--git-dir=origin.git", "ls-tree", "--name-only", task.place["branch"])
    assert pushed.split() == [".gitignore", "app.txt", "notes.txt"]
    assert "look like secrets: prod.env" in oarlock("task", "merge", task.id, cwd=repository).stderr
    assert git(repository, "log", "--all", "--", "prod.env") == ""
    assert (task.state, task.place) == ("merged", None)  # The checkout has the same file.


def test_what_the_agent_wrote_is_its_work_until_the_user_puts_a_key_in_it(board, repository):
    files = {"fixture.key": "made up\n", "local.env": "API_TOKEN=\n"}
    task = board.add("Work", writing(files)[0], *shell("echo made up too > other.key"))
    board.start(task)
    assert task.settle() == "ready"
    (secret := task.folder / "local.env").write_text(TOKEN)

    task.call("task.merge")
    merged = git(repository, "show", "--name-only", "--format=", "main")
    assert merged.split() == ["fixture.key", "other.key"]
    assert (task.problem["params"]["files"], secret.read_text()) == ("local.env", TOKEN)


def test_a_task_in_the_checkout_commits_no_key_of_the_users(board, repository):
    files = {"new.txt": "new\n", "local.env": "API_TOKEN=\n"}
    task = board.add("Work", *writing(files), in_checkout=True)
    board.start(task)
    assert task.settle() == "ready"
    for name in ("local.env", "unrelated.env"):
        (repository / name).write_text(TOKEN)

    assert task.call("task.review")["secrets"] == ["local.env"]
    task.call("task.merge")
    assert git(repository, "show", "--name-only", "--format=", "main") == "new.txt"


def test_a_secret_that_the_user_stages_is_merged(board, repository):
    task = board.finished("Work", "echo new > app.txt")
    (task.folder / "test.env").write_text(TOKEN)
    assert task.call("task.review")["secrets"] == ["test.env"]
    git(task.folder, "add", "test.env")
    task.call("task.merge")
    assert (repository / "test.env").read_text() == TOKEN


def test_a_placeholder_that_oarlock_committed_takes_no_key_along(board, repository, model):
    task = board.add(
        "Work", writing({"local.env": "API_TOKEN=\n"})[0], *shell("echo task > app.txt")
    )
    board.start(task)
    assert task.settle() == "ready"
    commit(repository, {"app.txt": "base\n"})
    board.agents.script("Work", Reply("I leave it."))
    task.call("task.resolve")
    assert (task.settle(), git(task.folder, "ls-files", "*.env")) == ("ready", "local.env")
    (task.folder / "local.env").write_text(TOKEN)

    board.agents.script("Work", *shell("git diff; cat local.env; echo both > app.txt"))
    task.call("task.resolve")
    assert task.settle() == "ready"
    board.agents.script("Work", *shell("git add -A && git commit -qm Mine"))
    board.start(task)
    assert (task.settle(), git(task.folder, "log", "-1", "--format=%s")) == ("ready", "Mine")
    assert b"sandbox hides this file" in model.bodies[-1]
    assert b"dummy-zzz" not in b"".join(model.bodies)
    task.call("task.merge")
    assert git(repository, "show", "main:local.env") == "API_TOKEN="
    assert (task.folder / "local.env").read_text() == TOKEN


def committing_a_key(board, repository, then):
    """A task whose command commits, and does more, after the user has saved a key."""
    commit(repository, {"tracked.key": "old\n"})
    waiting = "touch started; until [ -e done ]; do sleep 0.01; done"
    committing = "git add -A && git commit -qm Mine"
    task = board.add(
        "Work",
        writing({"live.yaml": "api_key: HERE\n", "fixture.key": "made up\n"})[0],
        shell(f"{waiting}; echo new | tee t*.key; {committing} && {then}")[0],
        *shell(f"{committing}; git show; cat live.yaml"),
    )
    board.start(task, allow=["Bash"])
    until(lambda: task.place and (task.folder / "started").exists())
    write_files(task.folder, {"live.yaml": "api_key: dummy-zzz-12345\n"})
    write_files(task.folder, {"done": ""})
    assert task.settle() == "ready"
    return task


@pytest.mark.parametrize("then", ["git tag v1", "git checkout -qb side"])
def test_a_key_that_other_git_commands_keep_is_not_merged(board, repository, model, refusal, then):
    task = committing_a_key(board, repository, then)
    assert b"dummy-zzz" not in b"".join(model.bodies)
    assert refusal(task.call, "task.merge").code == "secret_committed"
    git(task.folder, "rm", "--cached", "live.yaml")
    git(task.folder, "commit", "-m", "It is still in the history")
    assert refusal(task.call, "task.merge").code == "secret_committed"
    git(task.folder, "reset", "main")
    task.call("task.merge")
    assert git(repository, "ls-files", "live.yaml", "fixture.key") == "fixture.key"


def test_a_key_that_a_command_commits_and_then_removes_is_taken_back(board, repository, model):
    task = committing_a_key(board, repository, "rm l*.yaml && git commit -qam Gone && git log -p")
    assert b"dummy-zzz" not in b"".join(model.bodies)
    assert git(task.folder, "log", "--format=%s", "main..") == "Mine"
    assert git(task.folder, "log", "--", "live.yaml") == ""


def test_a_secret_that_equals_its_committed_template_stops_no_merge(board, repository):
    task = board.finished("Work", "echo A= > .env.example; git add -A; git commit -qm Template")
    (task.folder / "local.env").write_text("A=\n")
    task.call("task.merge")
    assert git(repository, "ls-files", "*.env*") == ".env.example"


def test_a_commit_of_a_key_that_was_saved_meanwhile_is_taken_back(board, repository, model):
    task = committing_a_key(board, repository, "true")
    assert b"staged or committed was taken back" in model.bodies[-1]
    assert b"dummy-zzz" not in b"".join(model.bodies)
    committed = git(task.folder, "log", "--name-only", "--format=%s", "main..").split()
    assert committed == ["Mine", "done", "fixture.key", "started", "tracked.key"]


def test_a_fixture_that_was_made_and_committed_at_once_stays_the_agents(board):
    making = "echo 'api_key: Fake11Fake22Fake33' > a.yaml; git add -A; git commit -qm One"
    task = board.add("Work", shell(making)[0], *shell("echo 'x: 1' | tee -a *.yaml"))
    board.start(task)
    assert (task.settle(), task.call("task.review")["secrets"]) == ("ready", [])
    assert git(task.folder, "log", "-1", "--format=%s") == "One"


def test_a_check_that_fails_on_a_hidden_file_says_so(board):
    task = board.finished("Work", "echo new > app.txt")
    (task.folder / "prod.env").write_text(TOKEN)
    task.call("task.edit", checks=["grep API_TOKEN prod.env"])
    task.call("task.check")
    assert "looks like a secret: prod.env" in until(lambda: task.results)[0]["output"]


def test_of_what_the_user_tracks_only_an_edited_env_file_is_a_secret(board, repository):
    crlf = {".gitattributes": "*.env text eol=crlf\n", "same.env": "PORT=1\n"}
    commit(repository, {"test.key": "old\n", "local.env": "API_TOKEN=\n", **crlf})
    task = board.finished("Work", "cat same.env > app.txt", checks=["grep PORT=1 app.txt"])
    write_files(task.folder, {"test.key": "new\n", "local.env": TOKEN})
    review = task.call("task.review")
    assert [file["path"] for file in review["files"]] == ["app.txt", "test.key"]
    assert review["secrets"] == ["local.env"]


@pytest.mark.parametrize("mode", ["auto", "unrestricted"])
def test_a_fixture_stays_the_agents_when_a_command_rewrites_it(board, mode):
    task = board.add("Work", writing({"fixture.key": "old\n"})[0], *shell("sed -i s/old/new/ f*"))
    board.start(task, mode=mode)
    assert (task.settle(), (task.folder / "fixture.key").read_text()) == ("ready", "new\n")
    assert [file["path"] for file in task.call("task.review")["files"]] == ["fixture.key"]


def test_without_a_sandbox_fixtures_are_work_and_copies_are_not(board, repository):
    for name in ("prod.env", "server.key"):
        (repository / name).write_text(TOKEN)
    copying = f"cp {repository}/server.key .; cp {repository}/prod.env other.env"
    task = board.add("Work", *shell(f"{copying}; echo made up > fixture.key"))
    board.start(task, mode="unrestricted")
    assert task.settle() == "ready"
    review = task.call("task.review")
    assert [file["path"] for file in review["files"]] == ["fixture.key"]
    assert review["secrets"] == ["other.env", "server.key"]


def test_a_fixture_in_conflict_is_no_secret(board, repository):
    git(repository, "branch", "side")
    one, other = (
        board.finished(name, f"echo {name} > fixture.key", base="side") for name in ("One", "Two")
    )
    one.call("task.merge")
    board.agents.script("Two", *shell("cp fixture.key seen.md"))
    other.call("task.resolve")
    assert (other.settle(), other.conflicts) == ("ready", ["fixture.key"])
    assert "One" in (other.folder / "seen.md").read_text()


@pytest.mark.parametrize("change", ["edited", "deleted", "deleted in a commit"])
def test_a_committed_key_is_not_pushed_whatever_becomes_of_its_file(
    board, repository, refusal, tmp_path, change
):
    git(tmp_path, "init", "--bare", "origin.git")
    git(repository, "remote", "add", "origin", str(tmp_path / "origin.git"))
    task = committing_a_key(board, repository, "git tag v1")
    if change == "edited":
        write_files(task.folder, {"live.yaml": "api_key: dummy-zzz-12345\nport: 1\n"})
    else:
        (task.folder / "live.yaml").unlink()
    if change == "deleted in a commit":
        git(task.folder, "commit", "-am", "Gone")
    for command in ("task.push", "task.merge"):
        assert refusal(task.call, command).code == "secret_committed"


def test_a_key_that_other_git_commands_keep_and_then_remove_is_not_merged(
    board, repository, model, refusal
):
    removing = "git tag v1 && git rm -q l*.yaml && git commit -qm Gone && git log -p"
    task = committing_a_key(board, repository, removing)
    assert b"[masked api_key]" in b"".join(model.bodies)
    assert b"dummy-zzz" not in b"".join(model.bodies)
    assert refusal(task.call, "task.merge").code == "secret_committed"


def test_the_note_in_a_secrets_place_is_not_committed(board, repository, model):
    task = board.finished("Work", "echo new > app.txt")
    (task.folder / "prod.env").write_text(TOKEN)
    board.agents.script("Work", *shell("git add -f prod.env && git commit -qm Forced"))
    board.start(task)
    assert task.settle() == "ready"
    assert b"staged or committed was taken back" in model.bodies[-1]
    task.call("task.merge")
    assert git(repository, "log", "--all", "--", "prod.env") == ""


def test_no_task_starts_from_a_committed_key(board, repository, model):
    task = committing_a_key(board, repository, "git tag v1")
    heir = board.add("Heir", *shell("cat live.yaml; git log -p"), after=[task.id])
    board.start(heir)
    assert (heir.settle(), heir.problem["code"]) == ("failed", "after_secret")
    git(task.folder, "reset", "main")
    board.start(heir)
    assert heir.settle() == "ready"
    assert b"dummy-zzz" not in b"".join(model.bodies)


@pytest.mark.parametrize("then", ["git tag v1", "git tag v1 && git rm -q l*.yaml"])
def test_a_committed_key_is_masked_for_other_tasks(board, repository, model, then):
    committing_a_key(board, repository, then)
    board.finished("Other", "git log -p --all -- live.yaml; touch other")
    assert b"[masked api_key]" in model.bodies[-1]
    assert b"dummy-zzz" not in b"".join(model.bodies)


@pytest.mark.parametrize(
    ("text", "seconds", "value", "is_users"),
    [
        ("gen > a.yaml; git commit -a; rm a.yaml", 0.5, "Fake11Fake22Fake33", False),
        ("gen > a.yaml; git commit -a; rm a.yaml", 30, "Fake11Fake22Fake33", True),
        ("gen > a.yaml; git commit -a; rm a.yaml", 0.5, "ghp_" + "a1" * 18, True),
        ("git commit -a; rm a.yaml", 0.5, "Fake11Fake22Fake33", True),
    ],
)
def test_whose_a_key_was_that_is_gone_from_its_file(tmp_path, text, seconds, value, is_users):
    command = FinishedCommand(text, tmp_path, SecretFiles(tmp_path, FactFile(None)), 0, seconds)
    assert bool(command.users_keys_in_replaced(tmp_path / "a.yaml", {value: "api_key"})) == is_users


def test_a_key_is_masked_when_the_command_ends_on_a_branch_without_commits(
    board, repository, model
):
    committing_a_key(board, repository, "git checkout -q --orphan new && cat l*.yaml")
    assert b"could not be checked" not in b"".join(model.bodies)
    assert b"dummy-zzz" not in b"".join(model.bodies)
