"""One session's journal, and the few values beside it that are not finished facts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Literal, TypeVar

import msgspec

from ..protocol.changes import FileChange
from ..protocol.entries import (
    AgentReport,
    Entry,
    Fact,
    HookRun,
    Revert,
    Rewind,
    ToolResult,
    UnknownEntry,
)
from ..protocol.feed import Totals
from .database import Database, Value
from .search import SearchIndex

F = TypeVar("F", bound=Fact)
T = TypeVar("T")
END = 2**62
Changer = ToolResult | HookRun | AgentReport
_decode_entry: Callable[[bytes], Entry] = msgspec.json.Decoder(Entry).decode

# prefix: the frozen system prompt and tools. draft: the answer being streamed.
# queue: messages not yet sent. writing: the files being changed, to roll back after a crash.
# profile: a sub-agent's, as it was when the agent began.
# external: what an external agent calls this session.
# progress: how to go on with the open turn after a restart.
# unseen: in a fork, the path of each change that its source had made beyond the fork's start.
Slot = Literal[
    "caps", "prefix", "draft", "queue", "writing", "external", "profile", "progress", "unseen"
]
FAMILY = "(SELECT family FROM sessions WHERE id = ?1)"


def decode_entry(body: bytes, position: int, entry_id: str, kind: str) -> Entry:
    try:
        return _decode_entry(body)
    except msgspec.DecodeError:
        return UnknownEntry(kind, id=entry_id, position=position)


def changes_in(entries: Iterable[Entry]) -> list[FileChange]:
    """In the order in which they were made: a sub-agent's or a job's are reported later."""
    changers = [entry for entry in entries if isinstance(entry, Changer) and entry.changes]
    changes = [change for entry in changers for change in entry.changes]
    return sorted(changes, key=lambda change: change.at_us)


class JournalTable:
    """`visible` reads follow rewinds; the others see every entry."""

    def __init__(self, database: Database, search: SearchIndex, session_id: str) -> None:
        self._database = database
        self._search = search
        self.session_id = session_id

    def transaction(self) -> AbstractContextManager[None]:
        return self._database.transaction()

    def append(self, entry: Entry) -> None:
        number = self.copy(entry)
        if isinstance(entry, Revert | Rewind):
            undone, redone = (msgspec.json.encode(e).decode() for e in (entry.undone, entry.redone))
            sql = f"REPLACE INTO undone SELECT {FAMILY}, value, ?3 FROM json_each(?2)"
            self._database.run(sql, self.session_id, undone, number)
            sql = f"family = {FAMILY} AND change_id IN (SELECT value FROM json_each(?2))"
            self._database.run(f"DELETE FROM undone WHERE {sql}", self.session_id, redone)

    def undone(self) -> dict[str, int]:
        """The changes that are off the disk, by id, each with a number that rises with time.

        Every undo, redo and rewind of the family counts, whether or not a conversation shows it.
        """
        sql = f"SELECT change_id, number FROM undone WHERE family = {FAMILY}"
        return dict(self._database.run(sql, self.session_id))

    def copy(self, entry: Entry) -> int:
        """Stores an entry without doing again what it tells of. Returns its row's number."""
        number = self._database.insert(
            "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            self.session_id,
            entry.position,
            entry.id,
            entry.__struct_config__.tag,
            getattr(entry, "request_id", None),
            isinstance(entry, Changer) and bool(entry.changes),
            msgspec.json.encode(entry),
        )
        self._search.add(number, entry)
        return number

    def _select(self, condition: str, *values: Value, index: str = "") -> list[Entry]:
        rows = self._database.run(
            f"SELECT body, position, id, kind FROM entries {index}"
            f" WHERE session_id = ? AND {condition}",
            self.session_id,
            *values,
        )
        return [decode_entry(*row) for row in rows]

    def head(self) -> int:
        sql = "SELECT max(position) FROM entries WHERE session_id = ?"
        return self._database.value(sql, self.session_id) or 0

    def after(self, position: int) -> list[Entry]:
        return self._select("position > ? ORDER BY position", position)

    def between(self, first: int, last: int) -> list[Entry]:
        return self._select("position BETWEEN ? AND ? ORDER BY position", first, last)

    def steps_of_turn(self, start: int) -> list[str]:
        """The id of each answer, and of each call with a result, in the run that began there."""
        return self._database.column(
            "SELECT iif(kind = 'assistant', id, CAST(body AS TEXT) ->> 'call_id') FROM entries"
            " WHERE session_id = ?1 AND kind IN ('assistant', 'tool_result') AND position BETWEEN"
            " ?2 AND (SELECT coalesce(min(position), ?3) FROM entries"
            " WHERE session_id = ?1 AND kind IN ('turn_ended', 'resumed') AND position > ?2)",
            self.session_id,
            start,
            END,
        )

    def of_kind(self, kind: type[F], limit: int = -1) -> list[F]:
        """Latest first."""
        tag = kind.__struct_config__.tag
        found = self._select("kind = ? ORDER BY position DESC LIMIT ?", tag, limit)
        return [entry for entry in found if isinstance(entry, kind)]

    def with_changes(self) -> list[Changer]:
        found = self._select(
            "has_changes ORDER BY position", index="INDEXED BY entries_with_changes"
        )
        return [entry for entry in found if isinstance(entry, Changer)]

    def reported_turns(self) -> set[tuple[str, int | None]]:
        """The sub-agents' turns that this session has heard of."""
        rows = self._database.run(
            "SELECT CAST(body AS TEXT) ->> 'session_id', CAST(body AS TEXT) ->> 'agent_turn'"
            " FROM entries WHERE session_id = ? AND kind = 'agent_report'",
            self.session_id,
        )
        return set(rows)

    def has_request(self, request_id: str) -> bool:
        return bool(self._select("request_id = ? LIMIT 1", request_id))

    def visible_ranges(self) -> list[tuple[int, int]]:
        """The first and last positions of each stretch that rewinds have left, latest first."""
        ranges, last = [], END
        for rewind in self.of_kind(Rewind):
            if rewind.resume_from is not None and rewind.position <= last:
                ranges.append((rewind.position, last))
                last = rewind.resume_from
        return [*ranges, (1, last)]

    def is_visible(self, position: int) -> bool:
        return any(first <= position <= last for first, last in self.visible_ranges())

    def visible(
        self,
        after: int = 0,
        before: int = END,
        *,
        first: int | None = None,
        last: int | None = None,
        kind: type[Fact] | None = None,
    ) -> list[Entry]:
        """In order: all between the two positions, or only the `first` or `last` so many."""
        limit = first or last or END
        ranges = self.visible_ranges()
        of_kind = f"kind = '{kind.__struct_config__.tag}' AND" if kind else ""
        found: list[Entry] = []
        for start, end in ranges if last else reversed(ranges):
            found += self._select(
                f"{of_kind} position BETWEEN ? AND ?"
                f" ORDER BY position {'DESC' if last else ''} LIMIT ?",
                max(start, after + 1),
                min(end, before - 1),
                limit - len(found),
            )
        return found[::-1] if last else found

    def visible_of_kind(self, kind: type[F], last: int | None = None) -> list[F]:
        return [entry for entry in self.visible(kind=kind, last=last) if isinstance(entry, kind)]

    def find_visible(self, entry_id: str, kinds: Sequence[type[Fact]]) -> Entry | None:
        matches: Iterator[Entry] = (
            entry
            for kind in kinds
            for entry in self._select("kind = ? AND id = ?", kind.__struct_config__.tag, entry_id)
        )
        return next((entry for entry in matches if self.is_visible(entry.position)), None)

    def progress(self) -> tuple[int | None, Totals]:
        """The turn that is open, and the running totals."""
        rows = self._database.run(
            "SELECT open_turn, totals FROM sessions WHERE id = ?", self.session_id
        )
        open_turn, totals = rows[0]
        return open_turn, msgspec.json.decode(totals, type=Totals)

    def slot(self, name: Slot, kind: type[T]) -> T | None:
        value = self._database.value(
            "SELECT value FROM session_slots WHERE session_id = ? AND name = ?",
            self.session_id,
            name,
        )
        return None if value is None else msgspec.json.decode(value, type=kind)

    def set_slot(self, name: Slot, value: object) -> None:
        if value:
            sql = "REPLACE INTO session_slots VALUES (?, ?, ?)"
            self._database.run(sql, self.session_id, name, msgspec.json.encode(value))
        else:
            sql = "DELETE FROM session_slots WHERE session_id = ? AND name = ?"
            self._database.run(sql, self.session_id, name)
