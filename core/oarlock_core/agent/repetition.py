"""Notices a model that goes round in circles."""

from collections import deque

import msgspec

from ..protocol.entries import ToolCall, ToolResult
from ..protocol.errors import OarlockError

WARN_AT, STOP_AT = 3, 6
LONGEST_CYCLE = 3


class RepetitionGuard:
    def __init__(self) -> None:
        self._steps: deque[int] = deque(maxlen=STOP_AT * LONGEST_CYCLE)

    def check(self, calls: list[ToolCall], results: list[ToolResult]) -> str | None:
        """Returns a warning for the model, or raises once it has been ignored."""
        asked = msgspec.json.encode([(call.name, call.input) for call in calls], order="sorted")
        self._steps.append(hash((asked, *((result.text, *result.images) for result in results))))
        if all(map(_is_waiting, results)):
            self._steps.clear()
        elif self._steps.count(self._steps[-1]) < WARN_AT:
            return None
        if self._cycles(STOP_AT):
            raise OarlockError("stuck_repeating", tool=calls[0].name)
        if self._cycles(WARN_AT):
            return (
                "You keep making the same calls and getting the same results. Try something"
                " else, or say what blocks you; if you go on like this, the turn is stopped."
            )
        return None

    def _cycles(self, times: int) -> bool:
        steps = list(self._steps)
        lengths = range(1, LONGEST_CYCLE + 1)
        return any(
            steps[-length * times :] == steps[-length:] * times for length in lengths if steps
        )


def _is_waiting(result: ToolResult) -> bool:
    """Waiting on a quiet job or a sub-agent is patience, not a loop."""
    waited = result.status == "ok" and (result.duration_ms or 0) > 10_000
    return waited and result.tool in ("job", "wait_agent")
