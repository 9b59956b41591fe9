"""`oarlock undo` and `oarlock redo`."""

from collections.abc import Sequence
from typing import Literal

from ..client import CoreClient
from ..protocol.changes import ChangedFile
from ..protocol.commands import RevertChanges
from ..protocol.errors import OarlockError
from ..protocol.reports import GetTurnChanges
from .events import Events
from .headless import DONE, FAILED, find_session, with_core
from .progress import describe_uncaptured
from .terminal import complain, is_attended, note, one_line, program, say

FOLDED_FROM = 3


def revert_turn(
    folder: str,
    session_id: str | None,
    turn: int | None,
    keep: Sequence[str],
    unsure: bool,
    undo: bool,
) -> int:
    direction: Literal["undo", "redo"] = "undo" if undo else "redo"

    def work(core: CoreClient) -> int:
        session = find_session(core, folder, session_id)
        if not session_id:
            named_turn = f", turn {turn}" if turn else ""
            note(f"Session {session.id}, {one_line(session.title, 60)}{named_turn}")
        found = core.insist(GetTurnChanges(session.id, direction, turn, folder, list(keep), unsure))
        left = {file.path for file in found.files if file.unsure and undo and not unsure}
        if named := sorted(path for path in left if not path.endswith("/")):
            note("Left, as they may be another session's or yours; --unsure undoes them:", "yellow")
            note("\n".join(f"  {path}" for path in named), "yellow")
        files = [f for f in found.files if f.path not in left and not f.path.endswith("/")]
        if (kept := _review(core, files) if undo and is_attended() else set()) is None:
            return FAILED
        kept |= left
        ids = [each for path, ids in found.changes.items() if path not in kept for each in ids]
        try:
            core.call(RevertChanges(session.id, ids, direction))
        except OarlockError as error:
            if error.problem.code != "undo_conflict":
                raise
            complain(error.problem)
            note(f"To {direction} the rest, add `--keep PATH` for each of those.")
            return FAILED
        say(f"{'Undid' if undo else 'Redid'} turn {found.turn}:")
        done = [file for file in files if file.path not in kept and file.path not in found.in_use]
        for name in _lines(done):
            say(f"  {name}")
        if undo and not is_attended() and any(file.by_command for file in done):
            redo = f"{program()} redo --session {session.id}"
            note("A save of yours while a command ran would be among these.", "yellow")
            note(f"To leave a file as it was, run `{redo}`, then undo with `--keep PATH`.")
        for path in found.in_use:
            note(f"{path} was left, because a running program has it open.", "yellow")
        for uncaptured in found.uncaptured if undo else ():
            note(describe_uncaptured(uncaptured), "yellow")
        return DONE

    return with_core(work)


def _lines(files: list[ChangedFile]) -> dict[str, list[str]]:
    """Each line's paths. Build output folds into one, as on the window's card."""
    output = [file.path for file in files if file.output]
    if len(output) < FOLDED_FROM:
        return {file.path: [file.path] for file in files}
    folders = sorted({path.partition("/")[0] + "/" if "/" in path else "./" for path in output})
    folded = one_line(f"{len(output):,} ignored files in {', '.join(folders)}")
    return {file.path: [file.path] for file in files if not file.output} | {folded: output}


def _review(core: CoreClient, files: list[ChangedFile]) -> set[str] | None:
    """The paths to leave out, or None to cancel."""
    doubtful = _lines([file for file in files if file.by_command])
    if not doubtful:
        return set()
    note("These changed while a command ran, so a save of yours could be among them:", "yellow")
    for number, path in enumerate(doubtful, 1):
        note(f"  {number}. {path}", "yellow")
    choices = {str(number): paths for number, paths in enumerate(doubtful.values(), 1)}
    events = Events(core)
    while (
        answer := events.read_line("Numbers to leave as they are (Enter: none, q: cancel): ")
    ) not in (None, "q"):
        numbers = str(answer).replace(",", " ").split()
        if all(number in choices for number in numbers):
            return {path for number in numbers for path in choices[number]}
    return None
