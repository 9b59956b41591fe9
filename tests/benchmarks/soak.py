"""Works in the real window for a long time, and prints its memory. Exits with 1 if that grows.

Run it as `python -m tests.benchmarks.soak [--minutes N]`.
"""

import argparse
import contextlib
import itertools
import sys
import time
from statistics import median

from tests.support.repositories import make_repository
from tests.support.window import Window

from oarlock_core.scripted import Call, Reply

from .desk import desk, family, megabytes
from .figures import Bench, Figure

SAMPLES = 30
TURNS_PER_SESSION = 20
GROWTH_LIMIT = 1.1
ANSWER = "It **works** now.\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```python\nprint({})\n```\n\n"


def work(window, model, turn):
    """One turn with a plan, a diff, a command and an answer, and then a look around."""
    page = window.page
    if turn % TURNS_PER_SESSION == 0:
        page.keyboard.press("Control+n")
    calls = [
        Call("update_plan", plan=[{"step": f"Step {turn}", "status": "in_progress"}]),
        Call("read", path="app.py"),
        Call("write", path="app.py", content=f"print({turn})\n" * 30),
        Call("bash", command=f"seq {turn} {turn + 300}"),
    ]
    model.add(Reply("Looking.", calls, thinking="Hm. " * 50))
    model.add(Reply(ANSWER.format(turn) * 8, chunk=6, delay=0.005))
    window.turn(f"Task {turn}")
    window.row("text").last.get_by_text(f"print({turn})").first.wait_for()
    window.wait_until_idle()
    model.bodies.clear()
    window.row("changes").last.get_by_role("button", name="Review").click()
    page.get_by_role("dialog").get_by_text(f"print({turn})").first.wait_for()
    page.keyboard.press("Escape")
    if turn % 5 == 4:
        sessions = page.locator("nav [title^=Task]")
        sessions.last.click()
        sessions.first.click()


def memory(window):
    """After a collection and a purge of caches, since the renderer's garbage comes and goes by 100 MB."""
    devtools = window.page.context.new_cdp_session(window.page)
    devtools.send("Memory.simulatePressureNotification", {"level": "critical"})
    devtools.send("HeapProfiler.collectGarbage")
    heap = devtools.send("Runtime.getHeapUsage")["usedSize"] / 2**20
    devtools.detach()
    time.sleep(0.5)
    core = family(window.core_pid())
    bridge, *others = (pid for pid in family(window.process.pid) if pid not in core)
    sizes = {"window": megabytes([bridge]), "renderer": megabytes(others), "script heap": heap}
    return sizes | {"core": megabytes(core)}


def soak(minutes):
    samples = []
    with desk(Bench()) as (playwright, model, place):
        make_repository(place.project, {"app.py": "print()\n"})
        with contextlib.closing(Window(playwright, place.env, place.project)) as window:
            print("| Minute | Turns | Window, MB | Renderer | Its script heap | Core |")
            print("|" + "---|" * 6)
            start = time.monotonic()
            for turn in itertools.count():
                work(window, model, turn)
                minute = (time.monotonic() - start) / 60
                if minute >= minutes * len(samples) / SAMPLES:
                    samples.append(memory(window))
                    sizes = " | ".join(f"{size:.0f}" for size in samples[-1].values())
                    print(f"| {minute:.1f} | {turn + 1} | {sizes} |", flush=True)
                if minute >= minutes and len(samples) >= 3:
                    break
            assert window.errors == []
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
