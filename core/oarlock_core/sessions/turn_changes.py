"""What undoing or redoing a whole turn would touch."""

import os
from pathlib import Path

import trio

from ..protocol.changes import FileChange
from ..protocol.entries import TurnEnded, TurnStarted
from ..protocol.errors import OarlockError
from ..protocol.reports import GetTurnChanges, TurnChanges
from ..store import changes_in
from .changes import changed_files, own_part
from .state import SessionState


async def turn_changes(state: SessionState, wanted: GetTurnChanges) -> TurnChanges:
    number, changes = _changes_of(state, wanted.turn, wanted.direction == "undo")
    changed, kept, policy = {change.path for change in changes}, set[str](), state.workspace.policy
    # A path may lead from either. Where both fit, keeping both loses nothing.
    bases = Path(wanted.folder or policy.project).resolve(), policy.project
    for path in wanted.keep:
        if not (meant := {policy.label(os.path.normpath(base / path)) for base in bases} & changed):
            raise OarlockError("not_in_turn", turn=number, path=path)
        kept |= meant
    changes = [change for change in changes if change.path not in kept]
    if wanted.direction == "undo" and not wanted.with_unsure:
        changes = own_part(changes)
    by_path: dict[str, list[str]] = {}
    for change in changes:
        by_path.setdefault(change.path, []).append(change.id)
    endings = state.journal.table.of_kind(TurnEnded)
    uncaptured = next((ending.uncaptured for ending in endings if ending.turn == number), [])
    files = await changed_files(state.workspace, changes)
    in_use = await trio.to_thread.run_sync(state.workspace.transaction.databases_in_use, changes)
    return TurnChanges(number, by_path, files, uncaptured, in_use)


def _changes_of(state: SessionState, turn: int | None, undo: bool) -> tuple[int, list[FileChange]]:
    """By default, undo takes the latest turn with changes, and redo the one undone last."""
    table, undone = state.journal.table, state.journal.disk.undone()
    turns: dict[int, list[FileChange]] = {}
    entries = table.with_changes()
    turn_of = {change.id: entry.turn or 0 for entry in entries for change in entry.changes}
    for change in changes_in(entries):
        if (change.id in undone) != undo:
            turns.setdefault(turn_of[change.id], []).append(change)
    if turn is None and turns:
        last_undone = {n: max(undone.get(c.id, 0) for c in turns[n]) for n in turns}
        turn = max(turns) if undo else max(turns, key=last_undone.__getitem__)
    if turn is None or turn not in turns:
        latest = next((each.turn for each in table.of_kind(TurnStarted, limit=1)), None)
        if turn and latest and turn > latest:
            raise OarlockError("turn_not_found", turn=turn, latest=latest)
        raise OarlockError("nothing_to_undo" if undo else "nothing_to_redo")
    return turn, turns[turn]
