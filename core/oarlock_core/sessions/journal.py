"""Commits facts, and only then tells the feed and the model's history of them."""

from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import json
from msgspec.structs import replace

from ..context import History, current_prefix
from ..protocol.app import Model
from ..protocol.entries import (
    AssistantMessage,
    Compaction,
    Entry,
    Plan,
    Revert,
    Rewind,
    ToolResult,
    TurnEnded,
    TurnStarted,
    UserMessage,
)
from ..protocol.feed import EntryPage, Message, Totals
from ..protocol.stamps import new_id, now_ms
from ..providers import Prefix
from ..store import Changer, Store, Value
from ..traces import Charge
from .disk import Disk
from .feed import Feed, for_clients

PAGE_SIZE = 200
MAX_PAGE_SIZE = 1000
TITLE_CHARS = 80


class Journal:
    """A session's entries. `history` is loaded by a turn and kept for the next. `last_change` is
    the position of the latest entry that was seen to change files."""

    def __init__(self, store: Store, session_id: str, feed: Feed) -> None:
        self._store = store
        self._feed = feed
        self.table = store.journal(session_id)
        self.disk = Disk(self.table)
        self.head = self.table.head()
        self.open_turn, self.totals = self.table.progress()
        self.history: History | None = None
        self.last_change = 0
        self._open_requests = 0

    def count_usage(self, charge: Charge) -> None:
        old = self.totals
        self._open_requests += (charge.stage == "begun") - (charge.stage in ("whole", "partial"))
        self.totals = replace(
            old,
            tokens=old.tokens + charge.tokens,
            cost=charge.added_to(old.cost),
            cost_is_partial=old.costs_more or charge.stage == "partial",
        )

    def save_totals(self, also: Callable[[], None]) -> None:
        with self.table.transaction():
            self._store.sessions.update(self.table.session_id, totals=self._stored(self.totals))
            also()

    def _stored(self, totals: Totals) -> bytes:
        """If the core dies in mid-answer, the rest of that answer's cost is never learned."""
        return json.encode(replace(totals, cost_is_partial=True) if self._open_requests else totals)

    def commit(
        self,
        entries: Sequence[Entry],
        queue: list[Message] | None,
        also: Callable[[], None] = lambda: None,
    ) -> None:
        """All or nothing, so a message leaves the `queue` in the step that journals it. What
        `also` writes is part of that step."""
        turn, totals, at = self.open_turn, self.totals, now_ms()
        # The time is indexed, so it costs a page. An answer or the turn's end follows each result.
        only_results = all(isinstance(entry, ToolResult) for entry in entries)
        row: dict[str, Value] = {} if only_results else {"updated_at": at}
        with self.table.transaction():
            for position, entry in enumerate(entries, self.head + 1):
                turn = entry.turn if isinstance(entry, TurnStarted) else turn
                entry.id = entry.id or new_id()
                entry.position, entry.at, entry.turn = position, at, turn
                totals = self._count(totals, entry)
                self.table.append(entry)
                self._settle(entry, row)
                turn = None if isinstance(entry, TurnEnded) else turn
            row["totals"] = self._stored(totals)
            if turn != self.open_turn:
                row["open_turn"] = turn
            self._store.sessions.update(self.table.session_id, **row)
            if queue is not None:
                self.table.set_slot("queue", queue)
            also()
        self.open_turn, self.totals = turn, totals
        self._publish(entries)

    def _settle(self, entry: Entry, row: dict[str, Value]) -> None:
        """What else is true, or no longer pending, once the entry is in the journal."""
        match entry:
            case AssistantMessage():
                self.table.set_slot("draft", None)
            case ToolResult() | Revert() | Rewind():
                self.table.set_slot("writing", None)
            case TurnEnded():
                self.table.set_slot("draft", None)
                row["outcome"] = entry.outcome
                if entry.outcome == "interrupted":
                    del row["updated_at"]  # A repair must not change which session is the latest.
            case UserMessage() if not self._store.sessions.get(self.table.session_id).title:
                row.setdefault("title", title_of(entry.text))

    def _count(self, totals: Totals, entry: Entry) -> Totals:
        match entry:
            case AssistantMessage(cost=None):
                return replace(totals, steps=totals.steps + 1, cost_is_partial=True)
            case AssistantMessage() | ToolResult():
                return replace(totals, steps=totals.steps + 1)
            case TurnEnded():
                # After a crash, the turn's work ended with its last entry, not with the repair.
                (started,) = self.table.of_kind(TurnStarted, limit=1)
                last = (
                    self.table.after(self.head - 1)[0] if entry.outcome == "interrupted" else entry
                )
                return replace(totals, work_ms=totals.work_ms + max(0, last.at - started.at))
        return totals

    def _publish(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            self.head = entry.position
            if isinstance(entry, Changer) and entry.changes:
                self.last_change = entry.position
            if isinstance(entry, Revert | Rewind):
                self.disk.mark_moved()
            if isinstance(entry, Rewind) and entry.resume_from is not None:
                self.history = None
                self._feed.begin_epoch()
            else:
                if self.history:
                    self.history.add(entry)
                self._feed.commit(entry)

    def load_history(self, model: Model) -> History:
        takes_images = model.images is not False
        history = self.history
        if history and (history.model, history.takes_images) == (model.id, takes_images):
            return history
        summaries = [c for c in self.table.visible_of_kind(Compaction) if c.summary is not None]
        entries = self.table.visible(after=summaries[-1].through if summaries else 0)
        prefix = self.table.slot("prefix", Prefix) or current_prefix()
        return History(prefix, entries, model.id, takes_images)

    def page(
        self, position: int, direction: Literal["before", "after"], limit: int = PAGE_SIZE
    ) -> EntryPage:
        limit, table, end = max(1, min(limit, MAX_PAGE_SIZE)), self.table, self.head + 1
        if direction == "before":
            found = table.visible(before=min(position, end), last=limit + 1)
            entries = found[-limit:]
            more = len(found) > limit, bool(table.visible(position - 1, end, first=1))
        else:
            found = table.visible(position, end, first=limit + 1)
            entries = found[:limit]
            more = bool(table.visible(before=position + 1, first=1)), len(found) > limit
        return EntryPage([for_clients(entry) for entry in entries], *more)

    def plan(self) -> Plan | None:
        return next(iter(self.table.visible_of_kind(Plan, last=1)), None)


def title_of(text: str, most: int = TITLE_CHARS) -> str:
    line = " ".join(text.strip().partition("\n")[0].split()) or "…"
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"
