"""A whole step of the grep and glob tools, beside ripgrep alone."""

from statistics import median

from tests.support.calls import bash

from oarlock_core.scripted import Call

from .figures import Figure
from .steps import ROUNDS, program_ms, repository, step_times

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


def measure(bench):
    count = 50_000 * bench.scale
    with repository(bench, count) as place:
        for name, call, arguments in WORK:
            # The command waits for the turn's snapshot, which would compete for the processor.
            _, *steps = step_times(place, [bash("true"), *map(call, range(ROUNDS))])
            ripgrep = program_ms(place, *RIPGREP, *arguments)
            yield Figure(f"{name}, {count:,} files", median(steps), "ms", ripgrep, "ripgrep", 1.2)
