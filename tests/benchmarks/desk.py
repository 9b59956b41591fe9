"""What the benchmarks of the window and its soak share."""

import contextlib
import os
import statistics
from pathlib import Path

from playwright.sync_api import sync_playwright
from tests.support.window import Window, virtual_display

from oarlock_core.scripted import ScriptedServer

UNTIL_DRAWN = """async (button, shown) => {
  const began = performance.now();
  button.click();
  do await new Promise(requestAnimationFrame);
  while (!document.querySelector(shown)?.checkVisibility({ visibilityProperty: true }));
  return performance.now() - began;
}"""


@contextlib.contextmanager
def desk(bench):
    """Playwright, a scripted model, and a place whose environment has a display."""
    with (
        ScriptedServer(window=10**8) as model,
        bench.place(model) as place,
        virtual_display() as display,
        sync_playwright() as playwright,
    ):
        place.env["DISPLAY"] = display
        yield playwright, model, place


def click_ms(button, shown):
    """From a click until something that the selector `shown` matches is drawn."""
    return button.evaluate(UNTIL_DRAWN, shown)


def in_turns(rounds, measure, windows):
    """The medians of what `measure` returns, for each window. They take turns, so that the
    machine's drift falls on all of them."""
    results = [[measure(window) for window in windows] for _ in range(rounds)]
    by_window = zip(*results, strict=True)
    return [[*map(statistics.median, zip(*each, strict=True))] for each in by_window]


@contextlib.contextmanager
def own_window(playwright, place):
    """On a display of its own, where no other covers it."""
    with virtual_display() as display:
        window = Window(playwright, place.env | {"DISPLAY": display}, place.project)
        with contextlib.closing(window):
            yield window


def family(pid):
    """A process and its descendants."""
    children = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            children += listing.read_text().split()
    return [pid, *(each for child in children for each in family(int(child)))]


def _read(pids, name):
    for pid in pids:
        with contextlib.suppress(OSError):  # It has ended.
            yield Path(f"/proc/{pid}/{name}").read_text()


def cpu_seconds(pids):
    fields = [stat.rpartition(")")[2].split() for stat in _read(pids, "stat")]
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")


def megabytes(pids):
    """What the processes have allocated. Mapped libraries are shared with other programs."""
    lines = [line for text in _read(pids, "smaps_rollup") for line in text.splitlines()]
    own = ("Pss_Anon:", "Pss_Shmem:")
    return sum(int(line.split()[1]) for line in lines if line.startswith(own)) / 1000
