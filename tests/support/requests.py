"""Reading what the scripted model was sent, and scripting several conversations at once."""

import json
from collections import deque

from oarlock_core.scripted import Failure


def text_of(request):
    """Every message of a request, as one string to search."""
    return json.dumps(request["messages"], ensure_ascii=False)


def unmarked(messages):
    return [
        {
            **m,
            "content": [{k: v for k, v in b.items() if k != "cache_control"} for b in m["content"]],
        }
        for m in messages
    ]


def opening(request):
    """What the user, or the lead, said first."""
    return request["messages"][0]["content"][-1].get("text", "")


class Conversations:
    """A responder with one script for each conversation, known by its first message."""

    def __init__(self, **scripts):
        self.scripts = {first: deque(steps) for first, steps in scripts.items()}
        self.requests = {first: [] for first in scripts}

    def __call__(self, request):
        first = opening(request)
        self.requests[first].append(request)
        step = self.scripts[first].popleft() if self.scripts[first] else Failure(400, "no script")
        return step(request) if callable(step) else step
