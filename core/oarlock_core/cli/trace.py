"""`oarlock trace`."""

import sys
from collections.abc import Iterator
from datetime import datetime

from ..client import CoreClient
from ..protocol.reports import ExportOtlp, GetRequestBody, GetSessionRuns
from ..protocol.stamps import now_ms
from ..protocol.traces import CacheMiss, ExplainCache, RunDetail, Span
from .headless import DONE, find_session, with_core
from .terminal import dollars, note, one_line, say, wording

BAR_WIDTH = 24
MISSES = {
    "model": "the model changed",
    "tools": "the tools changed",
    "system": "the system prompt changed",
    "setting": "{} changed",
    "message": "message {} changed",
    "expired": "nothing changed, but the cache had time to expire",
    "unchanged": "nothing changed",
}


def print_request(folder: str, session_id: str | None, which: str) -> int:
    def work(core: CoreClient) -> int:
        found = find_session(core, folder, session_id).id
        body = core.insist(GetRequestBody(found, None if which == "last" else int(which)))
        if sys.stdout.isatty():
            say(body.decode())
        else:
            sys.stdout.buffer.write(body)
        return DONE

    return with_core(work)


def print_runs(folder: str, session_id: str | None, otlp: bool) -> int:
    def work(core: CoreClient) -> int:
        found = find_session(core, folder, session_id).id
        if otlp:
            spans = core.insist(ExportOtlp(found))
            if sys.stdout.isatty():
                say(spans)
            else:
                sys.stdout.buffer.write(spans.encode() + b"\n")
            return DONE
        traced = core.insist(GetSessionRuns(found))
        numbers = {span_id: number for number, span_id in enumerate(traced.requests, 1)}
        for detail in traced.runs:
            _print_waterfall(core, detail, numbers)
        if not traced.runs:
            note("This session has no traces.")
        return DONE

    return with_core(work)


def _print_waterfall(core: CoreClient, detail: RunDetail, numbers: dict[str, int]) -> None:
    run, complete = detail.run, detail.completeness
    length = max((run.ended_at or now_ms()) - run.started_at, 0.001)
    facts = [
        run.lead_id and f"Sub-agent {one_line(run.title, 40)} (session {run.session_id})",
        f"Turn {run.turn}" if run.turn else run.kind.replace("_", " ").capitalize(),
        f"{datetime.fromtimestamp(run.started_at / 1000):%Y-%m-%d %H:%M:%S}",
        run.status,
        _time(length),
        run.tokens and f"{run.tokens:,} tokens",
        run.cost and dollars(run.cost, run.cost_is_partial, 4),
    ]
    say(" · ".join(str(fact) for fact in facts if fact))
    for depth, span in _tree(detail.spans):
        start, end = span.started_at, span.ended_at or run.started_at + length
        first = min(BAR_WIDTH - 1, max(0, int((start - run.started_at) / length * BAR_WIDTH)))
        width = min(BAR_WIDTH - first, max(1, round((end - start) / length * BAR_WIDTH)))
        bar = (" " * first + "█" * width).ljust(BAR_WIDTH)
        miss = core.call(ExplainCache(run.id, span.id)) if span.missed_cache else None
        label = _label(span, numbers.get(span.id), miss)
        say(f"  |{bar}| {_time(end - start):>8}  {'  ' * depth}{label}")
    if run.problem:
        say(f"  {wording(run.problem)}")
    steps = f" · {complete.recorded} of {complete.expected} steps traced" if complete else ""
    say(f"  trace {run.id}{steps}\n")


def _tree(spans: list[Span]) -> Iterator[tuple[int, Span]]:
    """Children under their parents, and orphans last."""
    children: dict[str | None, list[Span]] = {}
    known = {span.id for span in spans}
    orphans = []
    for span in sorted(spans, key=lambda span: span.started_at):
        if span.parent_id in known or (span.parent_id is None and span.kind != "tool"):
            children.setdefault(span.parent_id, []).append(span)
        else:
            orphans.append(span)
    for root in (*children.get(None, []), *orphans):
        yield 0, root
        yield from ((1, child) for child in children.get(root.id, []))


def _label(span: Span, request: int | None, miss: CacheMiss | None) -> str:
    usage, attributes = span.usage, span.attributes
    subject = one_line(str(attributes.get("subject", "")), 50)
    stopped = span.permission in ("denied", "refused")
    facts = [
        f"request {request} {span.name}" if request else f"{span.name} {subject}".strip(),
        span.status != "completed" and not stopped and span.status,
        attributes.get("attempts", 1) != 1 and f"{attributes['attempts']} attempts",
        span.first_token_ms and f"first token {_time(span.first_token_ms)}",
        usage and f"in {usage.input + usage.cache_write:,} + {usage.cache_read:,} cached",
        usage and f"out {usage.output:,}",
        span.permission != "allowed" and span.permission,
        attributes.get("sandboxed") and "sandboxed",
        span.missed_cache and "missed the cache",
        miss and MISSES[miss.cause].format(miss.subject),
    ]
    return ", ".join(str(fact) for fact in facts if fact)


def _time(milliseconds: float) -> str:
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f} s"
