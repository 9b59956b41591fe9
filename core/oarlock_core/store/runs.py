"""Runs and spans, in the trace database."""

import msgspec

from ..protocol.errors import OarlockError
from ..protocol.traces import ListRuns, Run, RunStats, Span
from .database import Database, Value

MAX_PAGE = 1000
MAX_WORDS = 20


class RunTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, run: Run) -> None:
        """Leaves the title alone, since the session may have been renamed meanwhile."""
        words = (run.id, run.session_id, run.turn_id or "", run.project, run.model, run.prompt)
        self._database.run(
            "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
            " status = excluded.status, duration = excluded.duration, tokens = excluded.tokens,"
            " cost = excluded.cost, words = excluded.words, body = excluded.body,"
            " cost_is_partial = excluded.cost_is_partial",
            run.id,
            run.session_id,
            run.started_at,
            run.status,
            run.ended_at and run.ended_at - run.started_at,
            run.tokens,
            run.cost,
            run.title,
            "\n".join(words),
            msgspec.json.encode(run),
            run.cost_is_partial,
        )

    def put_span(self, run_id: str, span_id: str, encoded: bytes) -> None:
        sql = "INSERT INTO spans VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body"
        self._database.run(sql, run_id, span_id, encoded)

    def rename(self, session_id: str, title: str) -> None:
        self._database.run("UPDATE runs SET title = ? WHERE session_id = ?", title, session_id)

    def delete(self, session_id: str) -> None:
        self._database.run("DELETE FROM runs WHERE session_id = ?", session_id)

    def _select(self, condition: str, *values: Value) -> list[Run]:
        rows = self._database.run(f"SELECT body, title FROM runs WHERE {condition}", *values)
        decode, replace = msgspec.json.decode, msgspec.structs.replace
        return [replace(decode(body, type=Run), title=title) for body, title in rows]

    def get(self, run_id: str) -> Run:
        if found := self._select("id = ?", run_id):
            return found[0]
        raise OarlockError("run_not_found")

    def of_session(self, session_id: str) -> list[Run]:
        return self._select("session_id = ? ORDER BY started_at", session_id)

    def running(self) -> list[Run]:
        return self._select("status = 'running'")

    def spans(self, run_id: str, skip: int = 0, limit: int = -1) -> list[Span]:
        sql = "SELECT body FROM spans WHERE run_id = ? ORDER BY rowid LIMIT ? OFFSET ?"
        bodies = self._database.column(sql, run_id, limit, skip)
        return [msgspec.json.decode(body, type=Span) for body in bodies]

    def targets(self, run_id: str) -> set[str | None]:
        """The id of each message, call or entry that has a span."""
        sql = "SELECT CAST(body AS TEXT) ->> 'target_id' FROM spans WHERE run_id = ?"
        return set(self._database.column(sql, run_id))

    def span(self, run_id: str, span_id: str) -> Span:
        sql = "SELECT body FROM spans WHERE run_id = ? AND id = ?"
        if (body := self._database.value(sql, run_id, span_id)) is None:
            raise OarlockError("run_not_found")
        return msgspec.json.decode(body, type=Span)

    def page(self, wanted: ListRuns) -> tuple[list[Run], bool]:
        limit = max(1, min(wanted.limit, MAX_PAGE))
        contains = "instr(lower(title || ' ' || words), lower(?))"
        filters: list[tuple[str, Value]] = [
            ("started_at < ?", wanted.before),
            ("status = ?", wanted.status),
            *((contains, word) for word in wanted.query.split()[:MAX_WORDS]),
        ]
        given = [(sql, value) for sql, value in filters if value is not None]
        condition = " AND ".join(sql for sql, _ in given) or "1"
        values = [value for _, value in given]
        runs = self._select(f"{condition} ORDER BY started_at DESC LIMIT ?", *values, limit + 1)
        return runs[:limit], len(runs) > limit

    def stats(self, since: float) -> RunStats:
        ((runs, ended, completed, median, tokens, cost, unpriced),) = self._database.run(
            "SELECT count(*), count(duration), total(status = 'completed'), median(duration),"
            " total(tokens), sum(cost), total(cost_is_partial)"
            " FROM runs WHERE started_at >= ?",
            since,
        )
        ended -= self._count_resumed(since)
        rate = completed / ended if ended else None
        return RunStats(runs, rate, median, int(tokens), cost, int(unpriced))

    def _count_resumed(self, since: float) -> int:
        """How many interrupted runs have a turn that went on in a later run."""
        count: int = self._database.value(
            "SELECT count(*) FROM runs AS cut WHERE status = 'interrupted' AND started_at >= ?"
            " AND EXISTS (SELECT 1 FROM runs"
            " WHERE session_id = cut.session_id AND started_at > cut.started_at"
            " AND CAST(body AS TEXT) ->> 'turn_id' = CAST(cut.body AS TEXT) ->> 'turn_id')",
            since,
        )
        return count
