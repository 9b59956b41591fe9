"""What the sandbox, the snapshots and the rest of a step add to a command that writes a file."""

from statistics import median

from tests.support.calls import bash

from .figures import Figure
from .steps import ROUNDS, once_ms, program_ms, repository, step_times

COMMAND = "echo {} >> p0/m0/file0.py"
MOST_FILES = 200_000  # With their folders, near the limit past which commands get no snapshot.


def overhead(place):
    """That of a turn's first command, and the median of the others."""
    first, *rest = step_times(place, [bash(COMMAND.format(n)) for n in range(ROUNDS + 1)])
    once_ms(place, "oarlock", "undo")  # Fails if nothing was recorded.
    bare = program_ms(place, "bash", "-c", COMMAND.format(0))
    return first - bare, median(rest) - bare


def measure(bench):
    with repository(bench, 100) as place:
        _, small = overhead(place)
    yield Figure("Overhead of a sandboxed, undoable command, 100 files", small, "ms")
    count = min(50_000 * bench.scale, MOST_FILES)
    with repository(bench, count) as place:
        first_ever, _ = overhead(place)
        _, large = overhead(place)
        status = program_ms(place, "git", "status", "--short")
    allowed = 1.5 * status + small
    yield Figure(f"The same, {count:,} files", large, "ms", allowed, "1.5 × git status + that", 1)
    yield Figure("There, the first command ever, which copies the files", first_ever / 1000, "s")
