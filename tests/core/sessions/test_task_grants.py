from pathlib import Path

from tests.support.repositories import git, make_repository

from oarlock_core.scripted import Call


def test_a_project_grant_made_in_one_tasks_worktree_holds_in_the_next(core, project, env):
    make_repository(project, {"a": ""})
    folders = [Path(env["OARLOCK_HOME"], "worktrees", name) for name in ("one", "two")]
    for folder in folders:
        git(project, "worktree", "add", "-q", folder)
    first, second = (core.session(folder, mode="ask") for folder in folders)
    build = Call("bash", command="python3 -c pass")
    first.begin(build)
    first.approve("project")
    first.wait()
    assert second.run(build)["status"] == "ok"
    assert len(core.call("grant.list", project=project)) == 1
