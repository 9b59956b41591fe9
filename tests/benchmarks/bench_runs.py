"""What tracing costs in time and room, and the Runs page at many runs."""

import os
import statistics
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright
from tests.support.driver import CoreProcess, until
from tests.support.seed_runs import seed_runs
from tests.support.window import Window, virtual_display

from oarlock_core.scripted import Call, Reply, ScriptedServer

from .figures import Figure

# The product has no switch for tracing, so the recorder is swapped before anything imports it.
UNTRACED = """
import contextlib, sys
import oarlock_core.traces
from oarlock_core.protocol.traces import Span

span = Span("", "model", "", 0)

class Untraced:
    def __init__(self, *_): pass
    note = answered = observe = end = __init__
    def tool_call(self, *_): return span
    def model_call(self, *_): return contextlib.nullcontext(span)

oarlock_core.traces.Recorder = Untraced
"""
CORE = """
from importlib.metadata import entry_points
entry_points(group="console_scripts")["oarlock"].load()()
"""
UNTIL_DRAWN = """async ([button, shown]) => {
  const began = performance.now();
  button.click();
  do await new Promise(requestAnimationFrame);
  while (!document.querySelector(shown)?.checkVisibility({ visibilityProperty: true }));
  return performance.now() - began;
}"""


def reads(project, steps):
    for number in range(steps):
        (project / f"{number}.txt").write_text(f"line {number}\n" * 30)
    calls = [Reply(calls=[Call("read", path=f"{number}.txt")]) for number in range(steps)]
    return [*calls, Reply("Done.")]


def finish(session, script):
    """Waits on the model first, since asking for the status is work for the core."""
    session.client.model.add(*script)
    session.send("Read them all.")
    while session.client.model.steps:
        time.sleep(0.05)
    until(lambda: not session.status()["activity"])


def cpu_s(core):
    """Of all its threads, once it has written every trace."""
    core.call("run.list", day_start=0)
    user, system = Path(f"/proc/{core.process.pid}/stat").read_text().rsplit(")")[-1].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def step_ms(bench, traced, steps):
    """The wait from an answer's start to the next request, and the core's CPU time, per step."""
    answered, arrived = [], []

    class Arrivals(list):
        def append(self, body):
            arrived.append(time.perf_counter())

    def timed(reply):
        return lambda request: answered.append(time.perf_counter()) or reply

    command = (sys.executable, "-c", CORE if traced else UNTRACED + CORE, "core")
    with (
        ScriptedServer(window=10**8) as model,
        bench.place(model) as place,
        CoreProcess(model, place.env, command) as core,
    ):
        session = core.session(place.project)
        session.run(Call("list"))
        model.bodies, before = Arrivals(), cpu_s(core)
        finish(session, map(timed, reads(place.project, steps)))
        cpu = (cpu_s(core) - before) / steps
        assert session.wait()["outcome"] == "completed"
        assert bool(core.call("run.list", day_start=0)["runs"]) == traced
    # The mean, because a batch of writes falls on few steps.
    wait = statistics.mean(b - a for a, b in zip(answered, arrived[1:], strict=False))
    return 1000 * wait, 1000 * cpu


def overhead(bench):
    """Writes can hide behind the model's own time, so CPU time is compared as well."""
    rounds = [[step_ms(bench, on, 300 * bench.scale) for on in (True, False)] for _ in range(5)]
    for index, name in enumerate(("A step with tracing", "A step with tracing, CPU time")):
        traced, untraced = (min(pair[side][index] for pair in rounds) for side in (0, 1))
        yield Figure(name, traced, "ms", untraced, "without", limit=1.15)


def store_size(bench):
    steps = 1000 * bench.scale
    with ScriptedServer(window=10**8) as model, bench.place(model) as place:
        with CoreProcess(model, place.env) as core:
            core.call("settings.update", context_window=10**7)
            session = core.session(place.project)
            finish(session, reads(place.project, steps))
            assert session.wait()["outcome"] == "completed"
            assert not session.entries("compaction")
        size = sum(path.stat().st_size for path in place.root.glob("data/traces.db*"))
        allowed = 3 * len(model.bodies[-1]) + 4000 * steps
    name, versus = f"Trace store of {steps:,} steps", "3 final requests + 4 KB a step"
    return Figure(name, size / 1e6, "MB", allowed / 1e6, versus, limit=1)


def opening_ms(bench, playwright, display, runs, steps=0):
    """Median times from a click until the list is drawn, and until its first run is."""
    with ScriptedServer() as model, bench.place(model) as place:
        seed_runs(place.env["OARLOCK_HOME"], runs, steps)
        window = Window(playwright, place.env | {"DISPLAY": display}, place.project)
        page, lists, drawers = window.page, [], []

        def click(button, shown):
            return page.evaluate(UNTIL_DRAWN, [button.element_handle(), shown])

        try:
            window.button("Settings").click()
            for _ in range(9):
                lists.append(click(window.button("Runs"), "main time"))
                drawers.append(click(page.locator("main time").first, "[role=treeitem]"))
                page.keyboard.press("Escape")
                window.button("Skills").click()
        finally:
            window.close()
    return statistics.median(lists), statistics.median(drawers)


def measure(bench):
    yield from overhead(bench)
    yield store_size(bench)
    runs, steps = 50_000 * bench.scale, 2500 * bench.scale
    with virtual_display() as display, sync_playwright() as playwright:
        few, short = opening_ms(bench, playwright, display, 100, 10)
        many, long = opening_ms(bench, playwright, display, runs, steps)
    yield Figure(f"Open the Runs page at {runs:,} runs", many, "ms", few, "at 100", limit=2)
    yield Figure(f"Open a run of {2 * steps:,} spans", long, "ms", short, "of 20")
