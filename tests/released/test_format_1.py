"""A data folder that the first release wrote opens whole."""

import contextlib
import subprocess
from pathlib import Path

import apsw
import pytest
from tests.support.board import BoardClient
from tests.support.calls import bash, undo
from tests.support.driver import CoreProcess
from tests.support.environment import clean_environment

from oarlock_core.protocol.stamps import now_ms
from oarlock_core.scripted import Reply

PROJECT = "/mnt/project"


@pytest.fixture
def core(tmp_path, model):
    """The folder names absolute paths, so it is mounted where it was written."""
    archive = Path(__file__).with_name("format-1.tar.gz")
    subprocess.run(["tar", "-xzf", archive, "--no-same-owner"], cwd=tmp_path, check=True)
    # Requests expire, so they are dated today. The log stays unmerged, as the release left it.
    with contextlib.closing(apsw.Connection(str(tmp_path / "data/traces.db"))) as traces:
        traces.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        traces.execute("UPDATE requests SET at = ?", (now_ms(),))
    env = clean_environment(tmp_path, model) | {"OARLOCK_HOME": "/mnt/data"}
    mounted = ["bwrap", "--dev-bind", "/", "/", "--bind", tmp_path, "/mnt", "oarlock", "core"]
    with CoreProcess(model, env, mounted) as client:
        yield client


def session_titled(core, title):
    listed = core.call("session.list", project=PROJECT)
    return core.attach(next(info["id"] for info in listed if info["title"] == title))


def test_sessions_settings_and_traces_are_there(core):
    settings = core.call("app.hello")["settings"]
    assert (settings["theme"], settings["language"]) == ("dark", "zh-CN")
    session = session_titled(core, "Change both 文件")
    assert [e["text"] for e in session.entries("user")] == [
        "Change both 文件",
        "Go on.",
        "Delegate",
    ]
    assert [agent["task_name"] for agent in session.status()["agents"]] == ["scout"]
    assert [hit["session_id"] for hit in core.call("session.search", query="文件")] == [session.id]
    run = core.call("run.list", day_start=0)["runs"][-1]
    span = core.call("run.get", run_id=run["id"])["spans"][0]
    payload = core.call("run.payload", run_id=run["id"], span_id=span["id"], part="messages")
    assert "Change both 文件" in str(payload["sections"])


def test_an_edit_and_a_command_can_be_undone(core, tmp_path):
    session = session_titled(core, "Change both 文件")
    undo(session, *session.entries("tool_result"))
    assert (tmp_path / "project/a.txt").read_text() == "one\n"
    assert (tmp_path / "project/b.txt").read_text() == "你好\n"


def test_a_session_goes_on_under_its_grants(core):
    session = session_titled(core, "Change both 文件")
    result = session.run(bash("echo online", access={"network": True, "reason": "Again"}))
    assert (result["status"], result["text"]) == ("ok", "online")


def test_a_turn_that_was_cut_short_is_closed_and_not_resumed(core, model):
    session = session_titled(core, "Killed in mid-answer")
    assert session.wait()["outcome"] == "interrupted"
    assert session.entries("assistant")[-1]["blocks"][0]["text"] == "Half an answ"
    assert model.bodies == []
    assert session.turn("Again", Reply("Whole."))["outcome"] == "completed"


def test_tasks_are_there_and_a_verified_one_merges(core, tmp_path):
    board = BoardClient(core, PROJECT)
    done, later = (board.task(card["id"]) for card in board.call("board.cards"))
    if done.title == "Later":
        done, later = later, done
    assert (later.labels, later.description) == (["docs"], "Not begun.")
    assert (done.state, done.verified) == ("ready", True)
    done.call("task.merge")
    assert (tmp_path / "project/c.txt").read_text() == "c\n"
