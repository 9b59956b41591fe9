"""A whole step of the grep and glob tools, beside ripgrep alone."""

from statistics import median

from tests.support.calls import bash

from oarlock_core.scripted import Call

from .figures import Figure
from .steps import ROUNDS, once_ms, repository, step_times

# The tools search hidden files too.
RIPGREP = ["rg", "--hidden", "-g!.git"]
# Each call differs from the last, or the turn would be stopped for repeating itself.
WORK = [
    ("grep, a few matches", lambda n: Call("grep", pattern=f"r_{n + 1}77\\("), ["-n", "r_177\\("]),
    ("grep, every file matches", lambda n: Call("grep", pattern=f"def|q{n}"), ["-n", "def|q1"]),
    ("glob, a few matches", lambda n: Call("glob", pattern=f"*{n}77.py"), ["--files", "-g*177.py"]),
    (
        "glob, every file",
        lambda n: Call("glob", pattern=f"**/*.{{py,x{n}}}"),
        ["--files", "-g*.py"],
    ),
]


def race(place, call, arguments):
    """The two take turns, so that a busy moment falls on both."""
    alone = []
    # The command waits for the turn's snapshot, which would compete for the processor.
    calls = [bash("true"), *map(call, range(ROUNDS))]
    steps = step_times(place, calls, lambda _: alone.append(once_ms(place, *RIPGREP, *arguments)))
    return median(steps[1:]), median(alone[1:-1])


def measure(bench):
    count = 50_000 * bench.scale
    with repository(bench, count) as place:
        for name, call, arguments in WORK:
            ours, ripgrep = race(place, call, arguments)
            yield Figure(f"{name}, {count:,} files", ours, "ms", ripgrep, "ripgrep", 1.2)
