"""Works in the real window for a long time, and prints its memory. Exits with 1 if that grows.

Run it as `python -m tests.benchmarks.soak [--minutes N]`.
"""

import argparse
import contextlib
import sys
import time
from pathlib import Path
from statistics import median

from tests.support.repositories import make_repository
from tests.support.resident import core_pid
from tests.support.window import Window

from oarlock_core.scripted import Call, Reply

from .desk import desk, family, megabytes
from .figures import Bench, Figure

DRIVER = Path(__file__).parents[2] / "ui/harness/soak.js"
SAMPLES = 30
TURNS_PER_SESSION = 20
GROWTH_LIMIT = 1.1
ANSWER = "It **works** now.\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```python\nprint({})\n```\n\n"


class Worker:
    """Each turn has a plan, a diff, a command and an answer."""

    def __init__(self, model):
        self._model, self.turns = model, 0

    def __call__(self, request):
        self._model.bodies.clear()
        if not (said := request["messages"][-1]["content"][-1].get("text")):
            return Reply(ANSWER.format(self.turns - 1) * 8, chunk=6, delay=0.005)
        turn = int(said.split()[-1])
        self.turns = turn + 1
        calls = [
            Call("update_plan", plan=[{"step": f"Step {turn}", "status": "in_progress"}]),
            Call("read", path="app.py"),
            Call("write", path="app.py", content=f"print({turn})\n" * 30),
            Call("bash", command=f"seq {turn} {turn + 300}"),
        ]
        return Reply("Looking.", calls, thinking="Hm. " * 50)


def memory(window):
    """The least of a few readings, since the renderer's garbage comes and goes."""
    readings = []
    for _ in range(20):
        core = family(core_pid(window.env))
        bridge, *others = (pid for pid in family(window.process.pid) if pid not in core)
        readings.append([megabytes([bridge]), megabytes(others), megabytes(core)])
        time.sleep(0.5)
    return dict(zip(("window", "renderer", "core"), map(min, *readings), strict=True))


def soak(minutes):
    samples = []
    with desk(Bench()) as (playwright, model, place):
        make_repository(place.project, {"app.py": "print()\n"})
        worker = model.responder = Worker(model)
        with contextlib.closing(Window(playwright, place.env, place.project)) as window:
            window.page.evaluate(DRIVER.read_text(), TURNS_PER_SESSION)
            window.page.context.browser.close()  # Only the connection.
            print("| Minute | Turns | Window, MB | Renderer, MB | Core, MB |\n|" + "---|" * 5)
            start = time.monotonic()
            while (minute := (time.monotonic() - start) / 60) < minutes:
                before = worker.turns
                time.sleep(max(0, minutes * 60 / SAMPLES - 10))
                samples.append(memory(window))
                assert worker.turns > before, "the work has stopped"
                sizes = " | ".join(f"{size:.0f}" for size in samples[-1].values())
                print(f"| {minute:.1f} | {worker.turns} | {sizes} |", flush=True)
    return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    samples = soak(parser.parse_args().minutes)
    third = len(samples) // 3  # The first third is left out: caches fill in it.
    figures = []
    for part in samples[0]:
        sizes = [sample[part] for sample in samples]
        middle, last = median(sizes[third:-third]), median(sizes[-third:])
        name = f"Memory of the {part}, last third"
        figures.append(Figure(name, last, "MB", middle, "middle third", GROWTH_LIMIT))
    print(
        "\n| Work | Oarlock | Compared with | Ratio | Target |\n|" + "---|" * 5, *figures, sep="\n"
    )
    return 0 if all(figure.met for figure in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
