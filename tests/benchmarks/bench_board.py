"""Opening and dragging on a large board, scheduling, and answers while many tasks stream."""

import contextlib
import itertools
import os
import random
import statistics
import time
from unittest import mock

from playwright.sync_api import sync_playwright
from tests.support.board import BoardClient
from tests.support.driver import CoreProcess, CoreThread, until
from tests.support.repositories import make_repository

from oarlock_core.scripted import Call, Reply, ScriptedServer

from .desk import click_ms, in_turns, own_window
from .figures import Figure

COLUMNS = ["backlog", "todo", "in_progress", "review", "done"]
MANY_CARDS = 20_000
DEPENDENT_CARDS = 50
OPENINGS = 15
DRAG_STEPS = 120
STREAMING = 8
# One move a frame, there and back across the columns, and the time that each frame took.
DRAG_FRAMES = """async ([x, y, steps]) => {
  const frames = [];
  let last = await new Promise(requestAnimationFrame);
  for (let step = 0; step < steps; step++) {
    const far = Math.sin((Math.PI * step) / steps);
    const at = { clientX: x + 700 * far, clientY: y + 400 * far, bubbles: true };
    document.dispatchEvent(new PointerEvent("pointermove", at));
    const now = await new Promise(requestAnimationFrame);
    frames.push(now - last);
    last = now;
  }
  return frames;
}"""


def percentile(values, rank):
    return statistics.quantiles(values, n=100)[rank - 1]


def fill(board, count):
    for number in range(count):
        board.call(
            "task.create",
            title=f"Make the parser accept case {number} without a second pass",
            description="The parser reads `config.toml` twice. " * 20,
            column=COLUMNS[number % len(COLUMNS)],
            priority=["high", "low", None][number % 3],
            labels=[f"area {number % 7}"],
            checks=["npm test"],
        )


def drag(page):
    """A slow frame's time, and the page's own CPU time in an average one.

    A virtual display composes every frame in software, which then takes most of the first.
    """
    card = page.locator("[data-card]").first
    box, name = card.bounding_box(), card.get_attribute("data-card")
    x, y = box["x"] + 30, box["y"] + 20
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 20, y + 20, steps=3)
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})
    frames = page.evaluate(DRAG_FRAMES, [x, y, DRAG_STEPS])
    metrics = tools.send("Performance.getMetrics")["metrics"]
    (busy,) = (each["value"] for each in metrics if each["name"] == "TaskDuration")
    page.mouse.move(x + box["width"], y, steps=2)
    page.mouse.up()
    page.locator(f"[data-column=todo] [data-card='{name}']").wait_for()
    return percentile(frames, 95), 1000 * busy / DRAG_STEPS


@contextlib.contextmanager
def board_of(bench, playwright, count):
    with ScriptedServer() as model, bench.place(model) as place:
        with CoreProcess(model, place.env) as core:
            fill(BoardClient(core, make_repository(place.project, {})), count)
        with own_window(playwright, place) as window:
            yield window


def open_board(window):
    """After a reload, so that the page has to fetch every card."""
    if window.button("Workbench").count():
        window.button("Workbench").click()
    window.composer.wait_for()
    window.page.wait_for_timeout(300)  # The page stores its place.
    window.page.reload()
    return [click_ms(window.button("Board"), "[data-card]")]


def answer_times(bench):
    """Each agent streams 100 deltas a second, and writes a file every two seconds."""
    numbers = itertools.count()

    def work(request):
        write = Call("write", path=f"file{next(numbers)}.txt", content="line\n" * 50)
        return Reply("word " * 200, calls=[write], chunk=5, delay=0.01)

    files = {f"src/{number // 50}/{number}.txt": f"{number}\n" for number in range(500)}
    with (
        ScriptedServer() as model,
        bench.place(model) as place,
        CoreProcess(model, place.env) as core,
    ):
        board = BoardClient(core, make_repository(place.project, files))
        model.responder = work
        fill(board, 200)
        core.call("board.set_limit", limit=STREAMING)
        tasks = [board.add(f"Stream {number}") for number in range(STREAMING)]
        board.start(*tasks)
        until(lambda: all(task.added for task in tasks), "every task to be at work")
        commands = [
            lambda task: task.call("task.get"),
            lambda task: task.call("task.move", column="in_progress"),
            lambda task: core.call("session.snapshot", session_id=sessions[task.id]),
            lambda task: board.call("board.cards"),
            lambda task: board.call("task.create", title="Another"),
        ]
        sessions, times = {task.id: task.session.id for task in tasks}, []
        for step in range(1000 * bench.scale):
            began = time.perf_counter()
            commands[step % len(commands)](tasks[step % STREAMING])
            times.append(1000 * (time.perf_counter() - began))
            time.sleep(0.01)
        assert [task.state for task in tasks] == ["running"] * STREAMING
    return times


class TimedCore(CoreThread):
    """`changes` holds when each card took each state. Over a pipe, changes come in batches."""

    def __init__(self, model):
        self.changes = []
        super().__init__(model)

    def _receive(self, line):
        now, known = time.perf_counter(), len(self.events)
        super()._receive(line)
        for event in self.events[known:]:
            cards = event["params"]["cards"] if event["method"] == "board.changed" else []
            self.changes += [(now, c["id"], c["work"]["state"]) for c in cards if c["work"]]


def scheduling_gaps(bench):
    """From the end of one task to the start of the next. With one slot, the two alternate."""
    chance = random.Random(1)

    def work(request):
        if len(request["messages"]) > 1:
            return Reply("Done.")
        return Reply(calls=[Call("write", path=f"file{len(model.requests)}.txt", content="x\n")])

    with (
        ScriptedServer() as model,
        bench.place(model) as place,
        mock.patch.dict(os.environ, place.env, clear=True),
        TimedCore(model) as core,
    ):
        board, tasks = BoardClient(core, make_repository(place.project, {"a": ""})), []
        model.responder = work
        core.call("board.set_limit", limit=1)
        for number in range(DEPENDENT_CARDS):
            earlier = chance.sample(tasks, min(number, chance.randrange(3)))
            after = [task.id for task in earlier]
            tasks.append(board.add(f"Step {number}", checks=["true"], after=after))
        board.start(*reversed(tasks))
        for task in tasks:
            while (task.id, "ready") not in (change[1:] for change in core.changes):
                assert "failed" not in (state for _, _, state in core.changes)
                time.sleep(0.2)
        assert all(task.verified for task in tasks)
    first = {(task_id, state): at for at, task_id, state in reversed(core.changes)}
    starts, ends = (
        sorted(at for (_, state), at in first.items() if state == wanted)
        for wanted in ("preparing", "ready")
    )
    return [1000 * (start - end) for start, end in zip(starts[1:], ends[:-1], strict=True)]


def measure(bench):
    count = MANY_CARDS
    with (
        sync_playwright() as playwright,
        board_of(bench, playwright, count) as large,
        board_of(bench, playwright, 20) as small,
    ):
        few, many = in_turns(OPENINGS, open_board, [small, large])
        few += drag(small.page)
        many += drag(large.page)
    yield Figure(f"Open a board of {count:,} cards", many[0], "ms", few[0], "20 cards", limit=2)
    dragging = f"A frame while dragging among {count:,} cards"
    yield Figure(f"{dragging}, 95th percentile", many[1], "ms", few[1], "20 cards", limit=1.5)
    yield Figure(f"{dragging}, the page's CPU time", many[2], "ms", limit=8)
    gaps = scheduling_gaps(bench)
    freed = f"From a free slot to the next start, among {DEPENDENT_CARDS} dependent cards"
    yield Figure(f"{freed}, median", statistics.median(gaps), "ms")
    yield Figure(f"{freed}, longest", max(gaps), "ms", limit=100)
    times = answer_times(bench)
    streaming = f"A command while {STREAMING} tasks stream"
    yield Figure(f"{streaming}, median", statistics.median(times), "ms")
    yield Figure(f"{streaming}, 99th percentile", percentile(times, 99), "ms", limit=50)
