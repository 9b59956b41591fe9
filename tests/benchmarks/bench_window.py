"""The real window: launching, opening a long session, streaming into it, and idling."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path
from statistics import median, quantiles

from playwright.sync_api import expect
from tests.support.seed import seed_sessions
from tests.support.window import Window

from oarlock_bridge.drawing import drawing_variables
from oarlock_core.scripted import Reply
from oarlock_core.store import DataFolder, Store

from .desk import cpu_seconds, desk, family
from .figures import Figure

LAUNCHES, OPENINGS = 11, 7
DELTAS_PER_S, STREAM_S, IDLE_S = 200, 10, 30
PARAGRAPH = (
    "The **parser** reads `config.toml` once, and hands each table on.\n\n"
    "- it checks keys\n- it caches\n\n```python\ndef load(path):\n    return parse(path)\n```\n\n"
)
EMPTY_WINDOW = """
import time, webview
window = webview.create_window("Empty", html="<p>Empty</p>", width=1280, height=840)
window.events.loaded += lambda: (print(time.time(), flush=True), window.destroy())
webview.start(gui="qt")
"""
USABLE_AT = "performance.timeOrigin + performance.getEntriesByName('usable')[0].startTime"
OPEN = """([title, last]) => new Promise((done) => {
  const start = performance.now();
  document.querySelector(`nav [title="${title}"]`).click();
  (function look() {
    const row = [...document.querySelectorAll("[data-row=text]")].at(-1);
    const shown = row?.innerText.includes(last) && row.getBoundingClientRect().top < innerHeight;
    shown ? done(performance.now() - start) : requestAnimationFrame(look);
  })();
})"""
RECORD = """() => {
  const record = (window.record = { frames: [], keys: [], on: true });
  let before = performance.now();
  requestAnimationFrame(function tick() {
    record.frames.push(performance.now() - before);
    before = performance.now();
    if (record.on) requestAnimationFrame(tick);
  });
  addEventListener("keydown", ({ timeStamp }) =>
    requestAnimationFrame(() => setTimeout(() => record.keys.push(performance.now() - timeStamp))),
  );
}"""


class Undisturbed(Window):
    """Playwright attaches only after the start, which it would slow down."""

    def _attach(self, playwright, port):
        time.sleep(5)
        super()._attach(playwright, port)


def launch_empty(place, variables):
    env = place.env | variables | {"QTWEBENGINE_DISABLE_SANDBOX": "1", "QT_API": "pyside6"}
    start = time.time()
    command = [sys.executable, "-c", EMPTY_WINDOW]
    return float(subprocess.run(command, env=env, capture_output=True).stdout) - start


def launch(playwright, place):
    start = time.time()
    with contextlib.closing(Undisturbed(playwright, place.env, place.project)) as window:
        window.page.locator("nav [title^=Stored]").first.wait_for()
        return window.page.evaluate(USABLE_AT) / 1000 - start


def opening_ms(page, title, messages):
    page.keyboard.press("Control+n")
    page.wait_for_timeout(500)
    page.reload()  # Or the page would still hold the session.
    page.locator(f'nav [title="{title}"]').wait_for()
    return page.evaluate(OPEN, [title, f"Answer {messages // 2}."])


def streaming(window, model):
    text = PARAGRAPH * (DELTAS_PER_S * STREAM_S * 4 // len(PARAGRAPH))
    model.add(Reply(f"Begun.\n\n{text}", chunk=4, delay=1 / DELTAS_PER_S))
    window.send("Go on")
    expect(window.row("text").last).to_contain_text("Begun.")
    window.page.evaluate(RECORD)
    end = time.monotonic() + STREAM_S * 0.9
    while time.monotonic() < end:
        window.page.keyboard.type("typing ", delay=100)
    record = window.page.evaluate("record.on = false, record")
    window.wait_until_idle()
    return [quantiles(record[name], n=100, method="inclusive") for name in ("frames", "keys")]


def idle_percent(window):
    time.sleep(15)  # Within that time of a long answer, the page collects its garbage, once.
    pids = family(window.process.pid)
    before = cpu_seconds(pids)
    time.sleep(IDLE_S)
    return (cpu_seconds(pids) - before) / IDLE_S * 100


def measure(bench):
    stored, long = 1000 * bench.scale, 10_000 * bench.scale
    with desk(bench) as (playwright, model, place):
        data = place.env["OARLOCK_HOME"]
        seed_sessions(data, place.project, 2, count=stored, title="Stored")
        alike = drawing_variables(place.env)
        rounds = [
            (launch(playwright, place), launch_empty(place, alike), launch_empty(place, {}))
            for _ in range(LAUNCHES)
        ]
        ours, empty, stock = map(median, zip(*rounds, strict=True))
        name = f"Launch to a usable window, {stored:,} sessions"
        yield Figure(name, ours, "s", empty, "an empty pywebview window that draws alike", 1.5)
        yield Figure(name, ours, "s", stock, "an empty pywebview window as it comes")

        # Or a long enough session would be compacted, where it should stream.
        Store(DataFolder(Path(data))).preferences.update_settings({"context_window": model.window})
        sizes = {"Short": 100, "Long": long}
        for title, messages in sizes.items():
            seed_sessions(data, place.project, messages, title=title)
        with contextlib.closing(Window(playwright, place.env, place.project)) as window:
            pairs = [
                [opening_ms(window.page, *size) for size in sizes.items()] for _ in range(OPENINGS)
            ]
            short_ms, long_ms = map(median, zip(*pairs, strict=True))
            yield Figure(f"Open {long:,} messages", long_ms, "ms", short_ms, "100 messages", 2)

            frames, keys = streaming(window, model)
            rate = f"{DELTAS_PER_S} deltas a second"
            yield Figure(f"Frame time at {rate}, 99th percentile", frames[98], "ms", limit=50)
            yield Figure(f"Key to paint at {rate}, 95th percentile", keys[94], "ms", limit=50)
            yield Figure("An idle window and its core", idle_percent(window), "% CPU", limit=1)
