"""Tool calls in short, and what tests of the fence and of undo ask about them."""

import os
import stat
import sys

from oarlock_core.scripted import Call
from tests.support.driver import until

PYTHON = sys.executable


def bash(command, **more):
    return Call("bash", command=command, **more)


def read(path, **more):
    return Call("read", path=str(path), **more)


def write(path, content):
    return Call("write", path=str(path), content=content)


def edit(path, old, new, **more):
    return Call("edit", path=str(path), old_string=old, new_string=new, **more)


def run_all(session, *calls):
    """One turn that asks nothing."""
    session.begin(*calls)
    return session.results()


def answer(session, call, choice="once"):
    """One call that must ask. Returns the card and the result."""
    session.begin(call)
    return session.approve(choice), session.results()[0]


def asked(card):
    return {(r["effect"]["kind"], r["label"]) for r in card["rulings"] if r["decision"] == "ask"}


def changed(*results):
    return [change["path"] for result in results for change in result["changes"]]


def notes(result):
    return {(note["reason"], note["subject"]) for note in result["uncaptured"]}


def undo(session, *results, direction="undo", only=None):
    changes = (change for result in results for change in result["changes"])
    ids = [change["id"] for change in changes if only in (None, change["path"])]
    session.call("changes.revert", change_ids=ids, direction=direction)


def redo(session, *results, only=None):
    undo(session, *results, direction="redo", only=only)


def picture(folder):
    """The mode and the content of everything below a folder."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (folder / parent / name for name in (*folders, *files)):
            mode = path.lstat().st_mode
            content = path.read_bytes() if stat.S_ISREG(mode) else None
            target = os.readlink(path) if stat.S_ISLNK(mode) else None
            found[path.relative_to(folder).as_posix()] = (oct(mode), content, target)
    return found


def gate(name):
    """Shell text that waits until a test calls `open_gate`. Nothing in the project changes."""
    return f'echo > "$TMPDIR/at-{name}"; until [ -e "$TMPDIR/{name}" ]; do sleep 0.01; done'


def scratch_of(session):
    return session.client.core.services.store.folder.scratch / session.id / "tmp"


def wait_at_gate(session, name):
    until((scratch_of(session) / f"at-{name}").exists, "the command to reach its gate")


def open_gate(session, name):
    (scratch_of(session) / name).touch()
