"""Records one run: its spans, as they open and close, and the requests that it sends."""

import contextlib
import os
from collections.abc import Iterator

import msgspec
import trio
from msgspec.structs import replace

from ..protocol.entries import (
    Approval,
    AssistantMessage,
    Compaction,
    Entry,
    HookRun,
    Outcome,
    Resumed,
    Rewind,
    ToolCall,
    ToolResult,
    TurnStarted,
    UserMessage,
)
from ..protocol.errors import OarlockError, Problem
from ..protocol.feed import SessionInfo
from ..protocol.stamps import new_id, now_us
from ..protocol.traces import Run, RunKind, RunStatus, Span, SpanKind
from ..providers import Completion
from ..store import SentRequest
from .charges import Charge
from .storage import Tables, TraceStorage, TraceWrite

TOOL_STATUS: dict[str, RunStatus] = {
    "ok": "completed",
    "interrupted": "cancelled",
    "denied": "cancelled",
}


def now() -> float:
    return now_us() / 1000


class Recorder:
    """Spans are plain values: change one, then call `note`."""

    def __init__(self, storage: TraceStorage, session: SessionInfo, kind: RunKind) -> None:
        self._storage = storage
        self.run = Run(
            os.urandom(16).hex(),
            kind,
            session.id,
            session.project,
            session.title,
            session.model,
            now(),
            lead_id=session.parent.lead_id if session.parent else None,
        )
        self._unwritten: dict[str, Span] = {}
        self._requests: list[SentRequest] = []
        self._responses: dict[str, bytes] = {}
        self._chain = storage.chain_of(session.id)
        self._awaiting_entry: dict[str, Span] = {}
        self._asked: dict[str, tuple[ToolCall, Span]] = {}
        self._compaction: Span | None = None
        self._unknown = 0
        storage.changed(self)

    def resume(self, started: TurnStarted | None = None) -> None:
        """Makes this run the rest of a turn that an earlier core began."""
        if started:
            self.run.turn, self.run.turn_id = started.turn, started.id

    def note(self, span: Span) -> None:
        self._unwritten[span.id] = span
        self._storage.changed(self)

    def _open(self, kind: SpanKind, name: str, parent: Span | None, target: str | None) -> Span:
        span = Span(new_id(), kind, name, now(), parent.id if parent else None, target_id=target)
        if kind == "model":
            span.number = self.run.model_calls = self.run.model_calls + 1
        if target:
            self._awaiting_entry[target] = span
        self.note(span)
        return span

    @contextlib.contextmanager
    def _timing(self, span: Span) -> Iterator[Span]:
        try:
            yield span
            span.status = "completed"
        except BaseException as error:
            span.status, span.problem = _ending(
                "cancelled" if isinstance(error, trio.Cancelled) else "failed",
                error.problem if isinstance(error, OarlockError) else None,
            )
            raise
        finally:
            span.ended_at = now()
            self.note(span)

    def model_call(
        self, model: str, pieces: list[bytes], message_id: str | None
    ) -> contextlib.AbstractContextManager[Span]:
        """A call with no message to become is a compaction's summary."""
        span = self._open("model", model, self._compaction, message_id)
        span.attributes["model"] = self.run.model = model
        run, is_summary = self.run, message_id is None
        self._requests.append(
            SentRequest(run.session_id, run.id, span.id, span.started_at, is_summary, pieces)
        )
        return self._timing(span)

    def answered(self, span: Span, completion: Completion) -> None:
        span.attributes["stop_reason"] = completion.stop_reason
        if completion.request_id:
            span.attributes["request_id"] = completion.request_id
        if span.target_id is None:
            self._responses[span.id] = msgspec.json.encode(completion.blocks)

    def count(self, span: Span, charge: Charge) -> None:
        run = self.run
        self._unknown += charge.unknown
        span.cost, run.cost = charge.added_to(span.cost), charge.added_to(run.cost)
        span.cost_is_partial |= charge.stage == "partial"
        run.tokens, run.cost_is_partial = run.tokens + charge.tokens, self._unknown > 0
        self.note(span)

    @contextlib.contextmanager
    def compaction(self, trigger: str) -> Iterator[None]:
        self._compaction = self._open("compaction", "compaction", None, None)
        self._compaction.attributes["trigger"] = trigger
        try:
            with self._timing(self._compaction):
                yield
        finally:
            self._compaction = None

    def tool_call(self, call_id: str, name: str) -> Span:
        """Opens the call's span unless it is open. Its result closes it."""
        if span := self._awaiting_entry.get(call_id):
            return span
        call, asker = self._asked.pop(call_id, (None, None))
        span = self._open("tool", name, asker, call_id)
        self.run.tool_calls += 1
        span.attributes["call_id"] = call_id
        if call and (subject := call.subject):
            span.attributes["subject"] = subject
        return span

    def observe(self, entry: Entry) -> None:
        """What had no span yet, such as an external agent's work, gets one here."""
        run = self.run
        match entry:
            case TurnStarted():
                run.turn, run.turn_id, run.position = entry.turn, entry.id, entry.position
            case Resumed():
                run.position = entry.position
            case UserMessage() if not run.prompt:
                run.prompt = " ".join(entry.text[:400].split())[:200]
                run.origin = entry.origin
            case AssistantMessage():
                self._answer(entry)
            case Approval() if span := self._awaiting_entry.get(entry.call_id):
                self.note(span)  # So that the decision shows while the call still runs.
            case ToolResult():
                self._result(entry)
            case HookRun():
                self._hook(entry)
            case Compaction() if span := self._compaction:
                span.target_id, span.position = entry.id, entry.position
                span.attributes["method"] = "prune" if entry.summary is None else "summary"
                span.attributes["tokens_before"] = entry.tokens_before
                span.attributes["tokens_after"] = entry.tokens_after
            case Rewind():
                with self._timing(self._open("rewind", "rewind", None, entry.id)) as span:
                    span.started_at, span.position = run.started_at, entry.position
                    span.attributes["files_changed"] = len(entry.paths)

    def _answer(self, message: AssistantMessage) -> None:
        if message.id not in self._awaiting_entry:
            with self._timing(self._open("model", message.model, None, message.id)) as span:
                self.count(span, Charge("begun"))
                self.count(span, Charge("partial"))
        span = self._awaiting_entry.pop(message.id)
        span.position = message.position
        self._asked |= {b.id: (b, span) for b in message.blocks if isinstance(b, ToolCall)}
        self.note(span)

    def _result(self, result: ToolResult) -> None:
        span = self.tool_call(result.call_id, result.tool)
        del self._awaiting_entry[result.call_id]
        span.ended_at, span.position = now(), result.position
        span.started_at = min(span.started_at, span.ended_at - (result.duration_ms or 0))
        span.status = TOOL_STATUS.get(result.status, "failed")
        if span.status == "failed":
            span.problem = Problem("tool_failed", {"detail": result.text.strip()[-300:]})
        if result.duration_ms is None:  # It never ran, in a sandbox or out of one.
            span.attributes.pop("sandboxed", None)
        span.attributes["output_chars"] = len(result.text)
        if result.exit_code is not None:
            span.attributes["exit_code"] = result.exit_code
        if files := sum(not change.path.endswith("/") for change in result.changes):
            span.attributes["files_changed"] = files
        self.note(span)

    def _hook(self, hook: HookRun) -> None:
        with self._timing(self._open("hook", hook.event, None, hook.id)) as span:
            span.started_at, span.position = span.started_at - hook.duration_ms, hook.position
            span.attributes["subject"] = " ".join(hook.command[:400].split())[:200]
            if hook.exit_code is not None:
                span.attributes["exit_code"] = hook.exit_code
            if files := sum(not change.path.endswith("/") for change in hook.changes):
                span.attributes["files_changed"] = files
        if hook.outcome not in ("ok", "blocked"):
            span.status = "cancelled" if hook.outcome == "interrupted" else "failed"

    def end(self, outcome: Outcome, problem: Problem | None) -> None:
        self.run.status, self.run.problem = _ending(outcome, problem)
        self.run.ended_at = now()
        self._storage.changed(self)

    def take_writes(self) -> TraceWrite:
        """Copies what has changed, since it is written from another thread."""
        run, requests, responses = replace(self.run), self._requests, self._responses
        spans = {id: msgspec.json.encode(span) for id, span in self._unwritten.items()}
        self._unwritten, self._requests, self._responses = {}, [], {}

        def write(tables: Tables) -> None:
            tables.runs.put(run)
            for span_id, encoded in spans.items():
                tables.runs.put_span(run.id, span_id, encoded)
            for request in requests:
                tables.requests.add(request, self._chain)
            for span_id, response in responses.items():
                tables.requests.set_response(run.id, span_id, response)

        return write


def _ending(outcome: Outcome, problem: Problem | None) -> tuple[Outcome, Problem | None]:
    """Finding nothing to compact is an answer to the user, and no failure of the run."""
    if problem and problem.code == "nothing_to_compact":
        return "completed", None
    return outcome, problem
