"""Fills the trace store with many runs, or one long one, without running them."""

from pathlib import Path

import msgspec

from oarlock_core.protocol.entries import Usage
from oarlock_core.protocol.traces import Run, Span
from oarlock_core.traces.recorder import now
from oarlock_core.traces.storage import Tables

MODEL = "claude-sonnet-5-6"
APART_MS = 600_000


def seed_runs(data, count, steps=0):
    """`Run 0` is the latest, and has a model call and a tool call for each of the `steps`."""
    Path(data).mkdir(exist_ok=True)
    tables, latest = Tables(Path(data, "traces.db")), now() - steps * 1000
    with tables.database.transaction():
        for number in reversed(range(count)):
            start = latest - number * APART_MS
            run = Run(f"{number:032x}", "turn", "seeded", "/seeded", f"Run {number}", MODEL, start)
            run.status, run.turn, run.tokens, run.cost = "completed", 1, 900 + number % 977, 0.02
            run.model_calls = run.tool_calls = steps if number == 0 and steps else 3
            run.ended_at = start + run.model_calls * 1000
            tables.runs.put(run)
        for step in range(1, steps + 1):
            at = latest + (step - 1) * 1000
            call = Span(f"call{step}", "model", MODEL, at, None, at + 700, "completed", step)
            call.usage = Usage(input=10, output=5)
            tool = Span(f"tool{step}", "tool", "read", at + 700, call.id, at + 1000, "completed")
            tool.attributes["subject"] = f"file{step}.txt"
            for span in (call, tool):
                tables.runs.put_span(f"{0:032x}", span.id, msgspec.json.encode(span))
    tables.database.close()
