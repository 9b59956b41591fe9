import json

from tests.support.driver import PATIENCE_S
from tests.support.peers import actor, odd_server, write_servers
from tests.support.repositories import git

from oarlock_core.integrations import mcp_server
from oarlock_core.scripted import Call, Reply


def test_an_external_agents_task_is_checked_and_sent_back(core, board, repository, tmp_path):
    log, steps = tmp_path / "agent.log", [["quietly", "echo again >> tries.txt"], ["say", "Done."]]
    core.call("external.save", agent=actor(log, AGENT_SCRIPT=json.dumps(steps)))
    task = board.add("Try twice", checks=['test "$(wc -l < tries.txt)" = 2'])
    board.start(task, model="agent/actor")
    assert (task.settle(), task.verified, task.fixes, task.added) == ("ready", True, 1, 2)
    assert "wc -l" in log.read_text().splitlines()[-1]
    assert git(repository, "status", "--porcelain") == ""


def test_a_worktree_has_its_checkouts_trust_and_its_own_server(
    core, board, repository, monkeypatch
):
    monkeypatch.setattr(mcp_server, "FIRST_WAIT_S", PATIENCE_S)
    write_servers(repository / ".mcp.json", odd=odd_server())
    git(repository, "add", ".mcp.json")
    git(repository, "commit", "-m", "Add a server")
    digest = core.call("mcp.list", project=repository)["project_file"]["digest"]
    core.call("mcp.trust", project=repository, digest=digest, trusted=True)
    writes = Reply(calls=[Call("mcp__odd__write", path="made.txt")])
    task = board.add("Write", writes, Reply("Done."))
    board.start(task, mode="unrestricted")
    assert task.settle() == "ready"
    assert (task.folder / "made.txt").exists()
    assert not (repository / "made.txt").exists()
