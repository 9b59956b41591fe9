"""What tracing costs in time and room, and the Runs page at many runs."""

import contextlib
import statistics
import time
from itertools import pairwise

from playwright.sync_api import sync_playwright
from tests.support.driver import CoreProcess, until
from tests.support.repositories import write_files
from tests.support.resident import core_pid
from tests.support.seed_runs import seed_runs

from oarlock_core.scripted import Call, Reply, ScriptedServer

from .desk import click_ms, cpu_seconds, in_turns, own_window
from .figures import Figure
from .pacer import Pacer, as_messages

# The product has no switch for tracing, so the recorder is swapped before anything imports it.
UNTRACED = """
import contextlib
import oarlock_core.traces
from oarlock_core.protocol.traces import Span

span = Span("", "model", "", 0)

class Untraced:
    def __init__(self, *_): pass
    note = count = answered = observe = end = __init__
    def tool_call(self, *_): return span
    def model_call(self, *_): return contextlib.nullcontext(span)

oarlock_core.traces.Recorder = Untraced
"""


def reads(steps):
    calls = [Reply(calls=[Call("read", path=f"{number}.txt")]) for number in range(steps)]
    return [*calls, Reply("Done.")]


@contextlib.contextmanager
def reading(bench, steps, traced=True):
    """A session that has had a first turn, and whose next one reads that many files."""
    with Pacer([*reads(1), *reads(steps)], as_messages) as model, bench.place(model) as place:
        write_files(place.project, {f"{n}.txt": f"line {n}\n" * 30 for n in range(steps)})
        if not traced:
            write_files(place.root, {"untraced/sitecustomize.py": UNTRACED})
            place.env["PYTHONPATH"] = str(place.root / "untraced")
        with CoreProcess(model, place.env) as core:
            session = core.session(place.project)
            session.send("Read one.")
            session.wait()
            yield session, model, place


def finish(session, model):
    """Waits on the model first, since asking for the status is work for the core."""
    session.send("Read them all.")
    while len(model.exchanges) < len(model.answers):
        time.sleep(0.05)
        session.client.events.clear()
    assert session.wait()["outcome"] == "completed"


def cpu_s(core, place):
    """Of all its threads, once it has written every trace."""
    core.call("run.list", day_start=0)
    return cpu_seconds([core_pid(place.env)])


def step_ms(bench, traced, steps):
    """The wait from an answer's start to the next request, and the core's CPU time, per step."""
    with reading(bench, steps, traced) as (session, model, place):
        before = cpu_s(core := session.client, place)
        finish(session, model)
        cpu = (cpu_s(core, place) - before) / steps
        assert bool(core.call("run.list", day_start=0)["runs"]) == traced
    # The mean, because a batch of writes falls on few steps.
    wait = statistics.mean(b.received - a.answered for a, b in pairwise(model.exchanges[2:]))
    return 1000 * wait, 1000 * cpu


def overhead(bench):
    """Writes can hide behind the model's own time, so CPU time is compared as well."""
    rounds = [[step_ms(bench, on, 300 * bench.scale) for on in (True, False)] for _ in range(5)]
    for index, name in enumerate(("A step with tracing", "A step with tracing, CPU time")):
        traced, untraced = (min(pair[side][index] for pair in rounds) for side in (0, 1))
        yield Figure(name, traced, "ms", untraced, "without", limit=1.15)


def store_size(bench):
    steps = 1000 * bench.scale
    with reading(bench, steps) as (session, model, place):
        finish(session, model)
        session.client.close()
        until(lambda: not core_pid(place.env), "the core to exit")
        size = sum(path.stat().st_size for path in place.root.glob("data/traces.db*"))
    last = model.exchanges[-1].body
    assert last.count(b'"tool_result"') == steps + 1
    allowed = 3 * len(last) + 4000 * steps
    name, versus = f"Trace store of {steps:,} steps", "3 final requests + 4 KB a step"
    return Figure(name, size / 1e6, "MB", allowed / 1e6, versus, limit=1)


@contextlib.contextmanager
def settings_with(bench, playwright, runs, steps):
    with ScriptedServer() as model, bench.place(model) as place:
        seed_runs(place.env["OARLOCK_HOME"], runs, steps)
        with own_window(playwright, place) as window:
            window.open_settings()
            yield window


def open_runs(window):
    """The times from a click until the list is drawn, and until its first run is."""
    listed = click_ms(window.button("Runs"), "main time")
    opened = click_ms(window.page.locator("main time").first, "[role=treeitem]")
    window.page.keyboard.press("Escape")
    window.button("Skills").click()
    return listed, opened


def measure(bench):
    yield from overhead(bench)
    yield store_size(bench)
    runs, steps = 50_000 * bench.scale, 25_000 * bench.scale
    with (
        sync_playwright() as playwright,
        settings_with(bench, playwright, runs, steps) as large,
        settings_with(bench, playwright, 100, 10) as small,
    ):
        (few, short), (many, long) = in_turns(15, open_runs, [small, large])
    yield Figure(f"Open the Runs page at {runs:,} runs", many, "ms", few, "at 100", limit=2)
    yield Figure(f"Open a run of {2 * steps:,} spans", long, "ms", short, "of 20", limit=1.5)
