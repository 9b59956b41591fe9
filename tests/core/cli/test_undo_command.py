import os

from tests.support.calls import bash, edit, write
from tests.support.repositories import make_repository, write_files
from tests.support.terminal import Terminal

from oarlock_core.scripted import Reply


def test_undo_and_redo_by_turn(session, oarlock, project):
    session.run(write("a", "one\n"))
    session.run(bash("touch b c; mkdir node_modules"))
    session.run(bash("ls"))

    def after(*arguments):
        done = oarlock(*arguments)
        assert done.returncode == 0, done.stderr
        return done, sorted(set(os.listdir(project)) - {"node_modules"})

    done, left = after("undo", "--keep", "./c")
    assert (done.stdout, left) == ("Undid turn 2:\n  b\n", ["a", "c"])
    assert "while a command ran" in done.stderr
    assert after("undo", "--turn", 1)[1] == ["c"]
    assert after("redo")[1] == ["a", "c"]
    assert after("redo")[1] == ["a", "b", "c"]
    assert oarlock("redo").returncode == 1
    assert "nothing to undo" in oarlock("undo", "--turn", 3).stderr
    assert "no turn 4. Its latest is turn 3" in oarlock("undo", "--turn", 4).stderr


def test_deletes_are_named_and_build_output_is_one_line(model, oarlock, project):
    write_files(project, {".gitignore": "dist/", "notes": "mine"})
    model.add(Reply(calls=[bash("rm notes; mkdir dist; touch dist/{a,b,c}")]), Reply("Done."))
    assert "Deleted notes." in oarlock("run", "Build").stderr
    assert oarlock("undo").stdout == "Undid turn 1:\n  notes\n  3 ignored files in dist/\n"
    assert sorted(os.listdir(project)) == [".gitignore", "notes"]


def test_a_move_is_no_delete_and_a_new_pipe_is_named(model, oarlock, project):
    write_files(project, {"a": "text", "empty": "", "log": "old"})
    calls = [bash("mv a b; rm empty log; touch other; mkfifo pipe log"), bash("mv b c")]
    model.add(Reply(calls=calls), Reply("Done."))
    assert "Moved a to c.\nDeleted empty.\n" in oarlock("run", "Tidy").stderr
    assert "the new pipe or socket pipe," in oarlock("undo").stderr
    assert sorted(os.listdir(project)) == ["a", "empty", "log", "pipe"]
    assert (project / "log").is_file()


def test_an_unsure_change_is_undone_only_when_asked_for(session, oarlock, project):
    session.run(bash("sh -c 'sleep 600'", background=True))
    write_files(project, {"mine": "saved between turns"})
    session.run(bash("touch made"))
    assert "--unsure" in oarlock("undo").stderr
    assert os.listdir(project) == ["mine"]
    oarlock("undo", "--unsure")
    assert os.listdir(project) == []


def test_a_conflict_is_named_and_changes_nothing(session, oarlock, project):
    write_files(project, {"notes.txt": "one\n"})
    session.run(edit("notes.txt", "one", "two"))
    write_files(project, {"notes.txt": "mine\n"})
    refused = oarlock("undo")
    assert (refused.returncode, "notes.txt" in refused.stderr) == (1, True)
    assert "--keep PATH" in refused.stderr
    assert "Turn 1 did not change other." in oarlock("undo", "--keep", "other").stderr
    assert (project / "notes.txt").read_text() == "mine\n"


def test_the_suggested_undo_takes_back_that_run_whatever_came_later(model, oarlock, project):
    make_repository(project, {"tracked": ""})
    write_files(project, {"draft/notes": "mine"})
    for command in ("git clean -fd", "touch later"):
        model.add(Reply(calls=[bash(command)]), Reply("Done."))
    suggested = oarlock("run", "Clean").stderr.split("`")[1]
    assert not (project / "draft").exists()
    oarlock("run", "Other work")
    oarlock(*suggested.split()[1:])
    assert (project / "draft/notes").read_text() == "mine"
    assert (project / "later").exists()


def test_on_a_terminal_the_user_can_leave_a_file_out(session, env, project):
    session.run(bash("touch a b"))
    with Terminal(env, project, "undo") as terminal:
        assert "2. b" in terminal.answer("Numbers to leave", "7")
        terminal.answer("Numbers to leave", "2")
        assert terminal.exit_code() == 0
    assert os.listdir(project) == ["b"]


def test_in_a_subfolder_a_kept_path_may_be_from_there(session, oarlock, project):
    make_repository(project, {"a": "old", "b": "old", "sub/a": "old", "sub/c": "old"})
    session.run(bash("echo -n new | tee a b sub/a sub/c"))
    undone = oarlock("undo", "--keep", "a", "--keep", "c", cwd=project / "sub")
    assert undone.stdout == "Undid turn 1:\n  b\n"
    assert [(project / name).read_text() for name in ("a", "sub/a", "sub/c")] == ["new"] * 3
