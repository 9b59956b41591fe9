"""One core for a data folder: starting it, sharing it, and what can go wrong with that."""

import contextlib
import os
import socket
import subprocess
import time
from pathlib import Path

import pytest
from tests.support.driver import CoreProcess, CoreThread, Refusal, until
from tests.support.processes import command_line
from tests.support.resident import core_pid, resident_pids
from trio.testing import MockClock

from oarlock_core.client import CoreClient, Link
from oarlock_core.protocol.errors import OarlockError
from oarlock_core.scripted import Call, Reply
from oarlock_core.server import connection, resident


def test_ten_clients_at_once_share_one_core_despite_a_stale_socket(
    resident_env, model, spawn, monkeypatch
):
    (data := Path(resident_env["OARLOCK_HOME"])).mkdir()
    with socket.socket(socket.AF_UNIX) as stale:
        monkeypatch.chdir(data)
        stale.bind("core.sock")
    model.responder = lambda request: Reply("Hello.")
    runs = [spawn("run", f"Number {number}") for number in range(10)]
    assert [run.communicate()[0] for run in runs] == ["Hello.\n"] * 10
    until(lambda: len(resident_pids(resident_env)) == 2, "the supervisors that lost to exit")
    assert (data / "core.sock").stat().st_mode & 0o077 == 0
    assert (data / "logs/core.log").read_text() == ""


def test_a_long_data_path_works(env, model, oarlock, tmp_path):
    env["OARLOCK_HOME"] = str(tmp_path / ("很长的名字 " * 12) / ("x" * 200))
    model.add(Reply("Hello."))
    assert oarlock("run", "Hi").stdout == "Hello.\n"


def test_a_read_only_data_path_is_named(env, model, project):
    (data := Path(env["OARLOCK_HOME"])).mkdir()
    mount = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o ro none "$0" && exec "$@"', data]
    ran = subprocess.run(
        [*mount, "oarlock", "run", "Hi"], env=env, cwd=project, capture_output=True
    )
    assert ran.returncode == 1
    assert all(part in ran.stderr.decode() for part in ("Read-only file system", str(data)))
    with (
        CoreProcess(model, env, [*mount, "oarlock", "core"]) as core,
        pytest.raises(Refusal, match="Read-only file system"),
    ):
        core.call("app.hello")


@pytest.mark.parametrize("namespace", ["--mount", "--net"])
def test_a_client_in_another_namespace_is_refused_while_the_core_is_in_use(env, model, namespace):
    command = ["unshare", "--user", "--map-current-user", namespace, "oarlock", "status"]
    with CoreProcess(model, env) as core:
        core.call("app.hello")
        refused = subprocess.run(command, env=env, capture_output=True, text=True)
        assert (refused.returncode, "set OARLOCK_HOME" in refused.stderr) == (1, True)
        assert core.call("app.hello")["protocol"] == 1


def test_an_idle_core_makes_way_for_a_client_in_another_namespace(resident_env, oarlock):
    oarlock("status")
    before = core_pid(resident_env)
    command = ["unshare", "-Urm", "oarlock", "status"]
    assert subprocess.run(command, env=resident_env, capture_output=True).returncode == 0
    assert core_pid(resident_env) not in (before, None)


def test_another_users_core_gets_no_greeting(core, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(OarlockError, match="core_foreign_user"):
        CoreClient("script")


def test_a_core_on_another_host_is_named(env, oarlock):
    (data := Path(env["OARLOCK_HOME"])).mkdir()
    holding = ["flock", data / "core.lock", "sh", "-c", 'printf far-away > "$0"; echo; cat']
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*holding, data / "core.lock"], **pipes) as holder:
        holder.stdout.readline()
        refused = oarlock("status")
    assert (refused.returncode, "another container, sandbox or computer" in refused.stderr) == (
        1,
        True,
    )


def test_a_client_of_an_older_protocol_is_told_so(core, monkeypatch):
    monkeypatch.setattr("oarlock_core.client.local.PROTOCOL_VERSION", 0)
    with pytest.raises(OarlockError, match="core_too_new"):
        CoreClient("script")


def test_a_client_that_stops_reading_stalls_nothing_and_sees_a_gap(core, session, release):
    frames = []

    def receive(line):
        release.wait()
        frames.append(line)

    link = Link("program", receive, frames.append)
    link.send(
        b'{"id": 1, "method": "session.snapshot", "params": {"session_id": "%s"}}\n'
        % session.id.encode()
    )
    clients = core.core.services.clients.connected
    until(lambda: all(session.id in client.followed for client in list(clients.values())))
    answer = "word " * 100_000
    turns = connection.MAX_BACKLOG_BYTES // len(answer) // 2 + 4
    for _ in range(turns):
        assert session.turn("More", Reply(answer, chunk=100_000))["outcome"] == "completed"
        first = session.entries("user")[-1]["id"]
        session.call("session.rewind", entry_id=first, conversation=True, files=False)
    release.set()

    def has_the_last_update():
        mark = '"epoch":"{epoch}","sequence":{sequence},'.format(**session.updates()[-1]).encode()
        return any(mark in frame for frame in frames)

    until(has_the_last_update)
    link.close()
    assert any(b'"app.stale"' in frame and b'"sessions"' in frame for frame in frames)
    assert sum(b'"session.update"' in frame for frame in frames) < len(session.updates())


def test_a_client_hears_only_the_sessions_that_it_follows(core, session, model, own_env):
    with CoreProcess(model, own_env) as other:
        other.call("app.hello")
        session.turn("One", Reply("Unheard"))
        other.attach(session.id).snapshot()
        session.turn("Two", Reply("Heard"))
        other.call("app.hello")
    heard = str(other.attach(session.id).updates())
    assert ("Unheard" in heard, "Heard" in heard) == (False, True)


def test_one_client_answers_and_stops_what_another_started(env, model, project, oarlock):
    with CoreProcess(model, env) as core:
        session = core.session(project, mode="ask")
        model.add(Reply(calls=[Call("bash", command="touch made; sleep 600")]))
        session.send("Work")
        session.prompt()
        assert "middle of a turn" in oarlock("run", "--continue", "--mode", "auto", "Hi").stderr
        assert oarlock("answer", "allow").returncode == 0
        until((project / "made").exists)
        assert oarlock("stop").returncode == 0
        assert (session.wait()["outcome"], session.snapshot()["session"]["mode"]) == (
            "cancelled",
            "ask",
        )
    assert oarlock("attach").returncode == 130


def test_a_job_that_outlives_its_turn_is_listed_and_stopped_with_all(session, oarlock):
    session.run(Call("bash", command="sleep 600", background=True))
    listed = oarlock("status").stdout.splitlines()[0].split()
    assert listed == ["background", session.id, "sleep", "600", "(project)"]
    assert oarlock("stop", "--all").stderr == "Stopped 1.\n"
    until(lambda: not session.status()["jobs"])
    assert oarlock("status").stdout.startswith("Nothing is running.")


def test_the_core_exits_after_ten_idle_minutes_but_not_with_a_question_open(
    own_env, model, project, oarlock
):
    with CoreThread(model, clock := MockClock(rate=1), idle_exit_s=resident.IDLE_EXIT_S) as core:
        session = core.session(project, mode="ask")
        model.add(Reply(calls=[Call("bash", command="touch made")]), Reply("Done."))
        session.call("turn.start", message={"request_id": "r", "text": "Go"}, detached=True)
        session.prompt()
        core.in_core(clock.jump, 3600)
        session.approve()
        session.wait()
        until(lambda: not core.in_core(lambda: core.core.is_busy))
        core.in_core(clock.jump, 590)
        assert core.call("app.hello")
        core.in_core(clock.jump, 11)
        core.closed.result(90)


def test_an_idle_core_wakes_for_nothing(resident_env, model, oarlock):
    model.add(Reply(calls=[Call("bash", command="echo hi > a.txt")]), Reply("Done."))
    oarlock("run", "Go")

    def switches():
        tasks = [
            t for pid in resident_pids(resident_env) for t in Path(f"/proc/{pid}/task").iterdir()
        ]
        return [line for task in tasks for line in (task / "status").open() if "ctxt" in line]

    def sleeps_through_a_while():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # A thread woke, to end.
            before = switches()
            time.sleep(3.5)
            return switches() == before

    until(sleeps_through_a_while, "the core to fall asleep")


def test_quit_ends_the_core_and_its_clients(resident_env, model, oarlock, spawn):
    assert "not running" in oarlock("quit").stderr
    model.add(Reply("Cut", silent=True))
    running, program = spawn("run", "--json", "Work"), CoreProcess(model, resident_env)
    program.call("app.hello")
    assert running.stdout.readline()  # It follows the turn, and has no request left to fail.
    until(lambda: model.requests)
    assert oarlock("quit").returncode == 0
    assert (running.wait(), program.process.wait()) == (130, 3)
    program.close()
    until(lambda: not resident_pids(resident_env))


def test_the_machine_is_kept_awake_only_while_detached_work_runs(
    env, model, oarlock, tmp_path, release
):
    (inhibitor := tmp_path / "bin/gnome-session-inhibit").parent.mkdir()
    inhibitor.write_text(f'#!/bin/sh\necho $$ "$@" > {tmp_path}/held\ncat\n')
    inhibitor.chmod(0o755)
    env |= {"PATH": f"{inhibitor.parent}:{env['PATH']}", "XDG_CURRENT_DESKTOP": "ubuntu:GNOME"}
    model.add(Reply("Working", [Call("ask_user", questions=[{"question": "Well?"}])], hold=release))
    oarlock("run", "--detach", "Work")
    held = tmp_path / "held"
    pid, arguments = until(lambda: held.exists() and held.read_text()).split(maxsplit=1)
    assert "--inhibit suspend" in arguments
    assert command_line(pid)
    release.set()
    until(lambda: not command_line(pid), "the question to let the machine sleep")
