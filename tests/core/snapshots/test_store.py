"""The snapshot store through damage, a rename, a crash and a full disk."""

import os
from pathlib import Path

import pytest
from msgspec.structs import replace
from tests.support.calls import answer, asked, bash, gate, notes, picture, undo
from tests.support.disks import SmallDisk
from tests.support.driver import CoreProcess, CoreThread, Refusal, until
from tests.support.repositories import write_files

from oarlock_core.scripted import Reply
from oarlock_core.store import Blobs, DataFolder, check_snapshots
from oarlock_core.workspace import Machine


def overwrite(start, length):
    def damage(store):
        with (store / "contents.db").open("r+b") as file:
            file.seek(start)
            file.write(b"\xff" * length)

    return damage


def close_stores(core):
    for snapshots in core.core.services.machine._snapshots.values():
        snapshots.close()


@pytest.mark.parametrize("damage", [overwrite(0, 100), overwrite(8192, 8192)])
@pytest.mark.parametrize("running", [False, True])
def test_a_damaged_store_is_set_aside_and_rebuilt(own_env, model, project, damage, running):
    folder = DataFolder.from_environment()
    write_files(project, {"a": "first", "b": "kept"})
    with CoreThread(model) as core:
        session = core.session(project)
        earlier = session.run(bash("echo second > a"))
        assert check_snapshots(folder, project) == "ok"
        close_stores(core)
        damage(folder.snapshots_of(project))
        assert check_snapshots(folder, project) == "damaged"
        if not running:
            core.core.services.machine._snapshots.clear()
        undo(session, session.run(bash("rm a b")))
        assert [(project / name).read_text() for name in "ab"] == ["second\n", "kept"]
        assert check_snapshots(folder, project) == "rebuilt"
        with pytest.raises(Refusal, match="snapshot_expired"):
            undo(session, earlier)


def test_a_damaged_content_is_never_restored(session, project):
    write_files(project, {"big": os.urandom(2**20), "twin": ""})
    result = session.run(bash("echo new | tee big twin"))
    (copy,) = (DataFolder.from_environment().snapshots_of(project) / "objects").iterdir()
    copy.write_bytes(bytes(2**20))
    before = picture(project)
    with pytest.raises(Refusal, match="snapshot_expired"):
        undo(session, result)
    assert picture(project) == before


@pytest.mark.parametrize("opened_already", [False, True])
async def test_the_store_follows_a_renamed_folder(own_env, project, nursery, opened_already):
    (folder := DataFolder.from_environment()).create()
    machine, renamed = Machine(folder, Blobs(folder.blobs), nursery), project.with_name("renamed")
    write_files(project, {"a": "old", "big": os.urandom(2**20)})
    before = picture(project)

    def workspace(path):
        return machine.workspace("session", path, lambda steps: None, lambda: None)

    _, recording = await workspace(project).before_command(None)
    write_files(project, {"a": "new", "big": "new"})
    changes, _ = await workspace(project).after_command(recording)
    project.rename(renamed)
    if opened_already:
        await workspace(renamed).prepare_snapshots()
    await machine.relocate(project, renamed)
    backwards = [replace(c, before=c.after, after=c.before) for c in changes]
    await workspace(renamed).write(workspace(renamed).transaction.prepare(backwards))
    assert picture(renamed) == before
    assert list(folder.snapshots.iterdir()) == [folder.snapshots_of(renamed)]


def undo_all(session):
    undo(session, *session.entries("tool_result"))


def test_a_command_that_a_crash_cut_short_is_undone(env, model, project, request):
    write_files(project, {"a": "old", "d/b": "old"})
    before = picture(project)
    with CoreProcess(model, env) as doomed:
        session = doomed.session(project)
        session.begin(bash(f"echo new > a; rm -r d; touch made; {gate('never')}"))
        until((project / "made").exists)
        doomed.kill()
    model.steps.clear()
    session = request.getfixturevalue("core").attach(session.id)
    assert [file["path"] for file in session.wait()["files"]] == ["a", "d/", "d/b", "made"]
    undo_all(session)
    assert picture(project) == before


@pytest.mark.parametrize("then_crash", [False, True])
def test_a_command_during_which_the_disk_fills_is_undone(env, model, project, then_crash):
    write_files(project, {"a": "old"})
    with SmallDisk(Path(env["OARLOCK_HOME"]), 8) as disk:
        core = CoreProcess(model, env, [*disk.entry, "oarlock", "core"])
        try:
            session = core.session(project)
            session.begin(bash("echo new > a; until [ -e go ]; do sleep 0.01; done; rm go"))
            until(lambda: (project / "a").read_text() == "new\n")
            disk.fill()
            (project / "go").touch()
            assert until(lambda: session.status()["unsaved"])["code"] == "disk_full"
            if then_crash:
                core.kill()
            disk.free()
            if then_crash:
                core = CoreProcess(model, env, [*disk.entry, "oarlock", "core"])
                session = core.attach(session.id)
            model.steps.clear()
            session.turn("Go on", Reply("Done."))
            undo_all(session)
        finally:
            core.close()
    assert {path.name: path.read_text() for path in project.iterdir()} == {"a": "old"}


def test_less_is_copied_on_a_tight_disk(env, model, project):
    write_files(project, {"data/a": os.urandom(6 * 2**20), "b": "source"})
    with (
        SmallDisk(Path(env["OARLOCK_HOME"]), 16) as disk,
        CoreProcess(model, env, [*disk.entry, "oarlock", "core"]) as core,
    ):
        card, _ = answer(core.session(project), bash("rm data/a b"), "deny")
    assert asked(card) == {("write_uncaptured", "data")}


def test_a_detached_command_waits_for_room_for_its_undo_and_asks_nothing(env, model, project):
    write_files(project, {"a": os.urandom(2**20)})
    with (
        SmallDisk(Path(env["OARLOCK_HOME"]), 16) as disk,
        CoreProcess(model, env, [*disk.entry, "oarlock", "core"]) as core,
    ):
        session = core.session(project)
        disk.fill()
        os.truncate(filler := disk.view / "filler", filler.stat().st_size - 2**20)
        model.add(Reply(calls=[bash("rm a")]), Reply("Done."))
        session.call("turn.start", message={"request_id": "1", "text": "Go"}, detached=True)
        assert until(lambda: session.status()["activity"]["wait"])["reason"] == "disk"
        disk.free()
        assert [file["path"] for file in session.wait()["files"]] == ["a"]
        undo_all(session)
    assert (project / "a").stat().st_size == 2**20


def test_detached_work_whose_command_finds_no_room_waits_before_it_goes_on(env, model, project):
    with (
        SmallDisk(Path(env["OARLOCK_HOME"]), 16) as disk,
        CoreProcess(model, env, [*disk.entry, "oarlock", "core"]) as core,
    ):
        session = core.session(project)
        session.run(bash("true"))
        disk.fill()
        os.truncate(filler := disk.view / "filler", filler.stat().st_size - 2**20)
        # It looks first: on a disk that it had filled, a write of the core's would interrupt it.
        has_room = "[ $(df -k --output=avail /tmp | tail -1) -gt 2048 ]"
        saving = Reply(calls=[bash(f"{has_room} && head -c 2M /dev/zero > /tmp/x")])
        model.add(saving, saving, Reply("Done."))
        session.call("turn.start", message={"request_id": "1", "text": "Go"}, detached=True)
        assert until(lambda: session.status()["activity"]["wait"])["reason"] == "disk"
        disk.free()
        assert [result["status"] for result in session.results()] == ["failed", "ok"]


def test_with_no_store_the_whole_project_is_guarded(session, project):
    write_files(project, {"a": "old"})
    DataFolder.from_environment().snapshots_of(project).write_text("in the way")
    assert session.run(bash("cat a"))["text"] == "old"
    card, result = answer(session, bash("sh -c 'echo new > b'"))
    assert asked(card) == {("write_uncaptured", ".")}
    assert (result["status"], notes(result)) == ("ok", {("no_snapshot", "storage_failed")})
