import subprocess

import pytest
from tests.support.forges import GITHUB, Forge, add_remote
from tests.support.repositories import git, write_files

from oarlock_core.panes.forges import site_of
from oarlock_core.scripted import Reply


def on_a_branch(repository):
    repository.call("switch", branch="basket", create=True)
    repository.change_two_places()
    repository.call("commit", message="Add a basket\n\nPeople asked.")


@pytest.fixture
def programs(tmp_path, own_env, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path / 'programs'}:{own_env['PATH']}")
    return tmp_path / "programs"


def test_a_commit_runs_the_users_hooks_and_a_failing_one_loses_nothing(repository, project):
    assert repository.refusal("commit", message="x").code == "nothing_to_commit"
    changed = repository.change_two_places()
    assert repository.refusal("commit", message=" \n").code == "commit_message_empty"
    repository.hook("pre-commit", "echo lint failed; exit 1")
    refusal = repository.refusal("commit", message="Spell")
    assert (refusal.code, refusal.params["detail"]) == ("commit_failed", "lint failed")
    assert (repository.listed(), repository.file.read_text()) == ([("a.txt", "unstaged")], changed)

    repository.hook("pre-commit", "true")
    repository.hook("commit-msg", 'printf "\\nHooked: yes" >> "$1"')
    repository.apply("stage", hunk=0)
    assert repository.call("commit", message="#12 拼写\n\n") == git(project, "rev-parse", "HEAD")
    assert git(project, "log", "-1", "--format=%B").split() == ["#12", "拼写", "Hooked:", "yes"]
    assert repository.listed() == [("a.txt", "unstaged")]


def test_a_commit_is_signed_with_the_users_key(repository, project, tmp_path):
    signer = tmp_path / "signer"
    signer.write_text(
        "#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED ' >&2; echo sig\n"
    )
    signer.chmod(0o755)
    git(project, "config", "gpg.program", signer)
    git(project, "config", "commit.gpgSign", "true")
    repository.change_two_places()
    assert "gpgsig sig" in git(
        project, "cat-file", "commit", repository.call("commit", message="x")
    )


def test_the_model_drafts_a_message_and_sees_no_secret(repository, project, model):
    repository.change_two_places()
    write_files(project, {".env": "TOKEN=hunter2hunter2hunter2\n"})
    model.add(Reply("```\nSpell two numbers\n```"), Reply("Again"))
    chosen = repository.core.call("app.hello")["settings"]["model"]
    assert repository.call("draft_message", model=chosen) == "Spell two numbers"
    git(project, "add", "-A")
    repository.call("draft_message", model=chosen)
    for body in map(str, model.bodies):
        assert ("+thirty" in body, "hunter2" in body) == (True, False)
    assert repository.core.call("session.list", project=project) == []


def test_a_draft_adds_to_its_sessions_cost(repository, project, model):
    repository.change_two_places()
    model.add(Reply("Spell"))
    session = repository.core.session(project)
    repository.call("draft_message", model="claude-sonnet-5-6", session_id=session.id)
    totals = session.status()["totals"]
    assert totals["cost"] == repository.core.call("inbox.list")["day_cost"] > 0
    assert not totals["cost_is_partial"]


@pytest.mark.parametrize("stages_first", [False, True])
def test_a_secret_is_committed_only_when_staged_by_itself(repository, project, stages_first):
    secrets = {
        ".env": "TOKEN=hunter2hunter2\n",
        "new [1]/密钥.json": '{"api_key": "k3Y9x0Qz71LmPw42"}',
    }
    write_files(project, secrets | {"new [1]/plain.json": "{}", "new 1/密钥.json": "{}"})
    listed = repository.call("changes", scope="uncommitted")["files"]
    assert [file["path"] for file in listed if file["secret"]] == [*secrets]
    if stages_first:
        repository.call("stage_all")
    repository.call("commit", message="All")
    assert repository.listed() == [(path, "untracked") for path in secrets]
    assert repository.refusal("commit", message="Again").code == "nothing_to_commit"
    repository.call("apply", action="stage", file=listed[0])
    repository.call("commit", message="On purpose")
    assert git(project, "show", "HEAD:.env") == secrets[".env"].strip()


def test_a_push_needs_a_remote_and_never_forces(repository, project, tmp_path):
    assert repository.refusal("push").code == "no_remote"
    bare = add_remote(project)
    on_a_branch(repository)
    repository.hook("pre-push", "echo not today >&2; exit 1")
    assert "not today" in repository.refusal("push").params["detail"]
    repository.hook("pre-push", "true")
    repository.call("push")
    pushed = git(project, "rev-parse", "HEAD")
    assert (git(bare, "rev-parse", "basket"), repository.call("state")["ahead"]) == (pushed, 0)
    git(project, "commit", "--amend", "-qm", "Rewritten")
    state = repository.call("state")
    assert (state["upstream"], state["ahead"], state["behind"]) == ("origin/basket", 1, 1)
    assert repository.refusal("push").code == "push_rejected"
    assert git(bare, "rev-parse", "basket") == pushed


def test_a_rebase_in_progress_is_named_and_left_as_it_is(repository, project):
    on_a_branch(repository)
    repository.call("switch", branch="main")
    repository.file.write_text("other\n")
    repository.call("commit", message="Other")
    with pytest.raises(subprocess.CalledProcessError):
        git(project, "rebase", "main", "basket")
    assert repository.call("state")["operation"] == "rebase"
    for method, params in {
        "commit": {"message": "x"},
        "push": {},
        "switch": {"branch": "main"},
    }.items():
        assert repository.refusal(method, **params).params == {"operation": "rebase"}
    assert repository.refusal("stage_all").code == "unmerged_files"
    assert repository.listed() == [("a.txt", "conflicted")]


def test_a_switch_overwrites_nothing(repository):
    on_a_branch(repository)
    repository.file.write_text("unsaved\n")
    assert "a.txt" in repository.refusal("switch", branch="main").params["detail"]
    for name in ("a b", "--force", "x..y"):
        assert repository.refusal("switch", branch=name, create=True).code == "branch_name_invalid"
    assert (sorted(repository.call("branches")), repository.file.read_text()) == (
        ["basket", "main"],
        "unsaved\n",
    )


def test_without_git_that_is_said(repository, monkeypatch):
    monkeypatch.setattr("oarlock_core.panes.checkout.find_program", lambda name: None)
    assert repository.refusal("state").code == "git_missing"


@pytest.mark.parametrize(
    ("remote", "page"),
    [
        ("git@github.com:a/b.git", "https://github.com/a/b/compare/main...x/y?expand=1"),
        ("https://me:token@host.invalid/a/b/", "https://host.invalid/a/b/compare/main...x/y"),
        (
            "ssh://git@gitlab.invalid:22/a/c/b.git",
            "https://gitlab.invalid/a/c/b/-/merge_requests/new?",
        ),
    ],
)
def test_a_remote_has_a_compare_page(remote, page):
    assert site_of(remote).compare_page("main", "x/y").startswith(page)


def test_a_pull_request_is_opened_and_its_feedback_worded(programs, repository, project):
    bare = add_remote(project, "git@github.invalid:acme/shop.git")
    assert repository.refusal("push", pull_request=True).code == "on_base_branch"
    on_a_branch(repository)
    gh = Forge(programs, "gh")
    (programs / "answers").write_text("{}")  # Not signed in.
    pushed = repository.call("push", pull_request=True)
    assert (pushed["opened"], "/compare/main...basket" in pushed["url"]) == (False, True)
    assert git(bare, "log", "-1", "--format=%s", "basket") == "Add a basket"

    gh.answer({"pr create": GITHUB["pr view"]["url"]})
    assert repository.call("push", pull_request=True)["opened"]
    assert gh.calls()[-1][2:] == ["--base=main", "--title=Add a basket", "--body=People asked."]
    gh.answer(GITHUB)
    request = repository.call("pull_request")
    assert [check["outcome"] for check in request["checks"]] == ["passed", "failed", "pending"]
    assert "3 != 4" in repository.call("feedback", feedback_id=request["checks"][1]["id"])
    (comment,) = request["comments"]
    assert "on a.txt:3:\nRound it." in repository.call("feedback", feedback_id=comment["id"])
    gh.answer({"pr view": "<html>"})
    assert repository.refusal("pull_request").code == "forge_failed"


def test_a_merge_request_is_read_through_glab(programs, repository, project):
    add_remote(project, "git@gitlab.invalid:acme/shop.git")
    on_a_branch(repository)
    glab, url = Forge(programs, "glab"), "https://gitlab.invalid/acme/shop/-/merge_requests/2"
    glab.answer({"mr create --source-branch=basket": f"!2 Add a basket\n{url}"})
    assert repository.call("push", pull_request=True)["url"] == url
    about = {"iid": 2, "project_id": 9, "title": "Add", "web_url": url, "state": "opened"}
    glab.answer(
        {
            "mr view": about | {"head_pipeline": {"id": 4, "project_id": 9}},
            "api pipelines/4/jobs": [{"id": 8, "name": "test", "status": "failed", "web_url": url}],
            "api notes": [{"system": True}],
            "api jobs/8/trace": "3 != 4",
        }
    )
    (check,) = repository.call("pull_request")["checks"]
    assert "3 != 4" in repository.call("feedback", feedback_id=check["id"])
