"""From its second command on, a turn's sandboxes are started ahead. Nothing else may differ."""

import os
import shutil

import pytest
from tests.support.calls import bash, run_all
from tests.support.driver import until
from tests.support.processes import descendants
from tests.support.repositories import make_repository

from oarlock_core.sandbox import bubblewrap
from oarlock_core.scripted import Reply

SECRET = "hunter2-made-by-this-test"
# The sandbox's first process keeps the arguments that it was started with.
STARTED_AHEAD = "grep -c -a -e '--nor[c]' /proc/1/cmdline"


def standbys():
    return [line for line in descendants(os.getpid()).values() if "--norc" in line]


def test_a_command_finds_the_same_sandbox_either_way(session, project):
    (project / "odd \\ 名").mkdir()
    (project / "odd \\ 名/.env").write_text(f"API_TOKEN={SECRET}")  # A mount with an escaped name.
    look = bash(
        f"{STARTED_AHEAD}; echo $0 $- 汉字; env | grep -v OARLOCK_COMMAND | sort; ls /proc/$$/fd;"
        " readlink /proc/$$/fd/0; ulimit -u; touch made; exit 3"
    )
    first, second = run_all(session, look, look)
    assert (first["text"][0], second["text"][0], second["exit_code"]) == ("0", "1", 3)
    assert first["text"][1:] == second["text"][1:]
    until(lambda: not standbys(), "the turn's last sandbox to go")


def test_commands_in_quick_succession_each_run_once_and_leave_nothing(session, model, project):
    (project / ".env").write_text(f"API_TOKEN={SECRET}")
    (project / "script.sh").write_text("rm .env; cat .env")
    calls = [bash(f"echo {n} >> log; sh script.sh") for n in range(12)]
    model.add(Reply(calls=calls), Reply("Done."))
    session.send("Go")
    assert ["sandbox hides" in result["text"] for result in session.results()] == [True] * 12
    assert (project / "log").read_text().split() == [str(n) for n in range(12)]
    assert (project / ".env").read_text() == f"API_TOKEN={SECRET}"
    until(lambda: not standbys(), "the turn's last sandboxes to go")


@pytest.mark.parametrize("when", ["*--norc*", "*touch*"], ids=["ahead", "for its command"])
def test_a_file_that_is_deleted_as_a_sandbox_starts_stays_deleted(
    session, model, project, tmp_path, monkeypatch, release, when
):
    (project / ".env").write_text(f"API_TOKEN={SECRET}")
    (tmp_path / "bwrap").write_text(
        f'#!/bin/sh\ncase "$*" in {when}) rm {project}/.env;; esac\n'
        f'exec {shutil.which("bwrap")} "$@"'
    )
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setattr(bubblewrap, "find_program", lambda name: str(tmp_path / name))
    model.add(Reply(calls=[bash("touch made; sleep 0.3")]), Reply("Done.", hold=release))
    session.send("Go")
    until(lambda: len(model.requests) == 2)
    until(lambda: os.listdir(project) == ["made"], "the file to be gone while the turn goes on")
    release.set()
    session.wait()
    assert os.listdir(project) == ["made"]


@pytest.mark.parametrize(
    ("path", "text", "command", "expected"),
    [
        (".env", f"API_TOKEN={SECRET}", "cat .env", "sandbox hides"),
        (".envrc", f"API_TOKEN={SECRET}", "echo > .envrc", "Read-only"),
        (".mcp.json", "{}", "echo > .mcp.json", "Read-only"),  # No secret, so no stand-in.
    ],
)
def test_a_file_that_the_user_saves_anew_stays_protected(
    session, model, project, release, path, text, command, expected
):
    make_repository(project, {"app.py": ""})
    (project / path).write_text(text)
    (project / "script.sh").write_text(command)
    model.add(Reply(calls=[bash("touch made")]))
    model.add(Reply("Next", [bash("sh script.sh")], hold=release), Reply("Done."))
    session.send("Go")
    until(lambda: any(line.split()[1] == "--norc" for line in standbys()))
    (project / "saving").write_text(f"{text}\n")
    (project / "saving").replace(project / path)  # As editors do.
    release.set()
    assert expected in session.results()[1]["text"]
    assert (project / path).read_text() == f"{text}\n"
