"""The Inbox: all the work that runs, waits or has ended unseen, over every project."""

from typing import Literal

from msgspec import Struct

from .commands import Command, R
from .entries import Outcome, RefusedCall
from .errors import Problem
from .feed import Job, Wait
from .prompts import Prompt
from .tasks import Card

InboxState = Literal["queued", "running", "waiting", "asking", "ended"]


class Ending(Struct, frozen=True):
    """How a detached turn, or a task's run, ended. A task that `completed` is ready for review.

    A room that `awaits` the user has a proposal for them, or has paused.
    """

    outcome: Outcome
    problem: Problem | None
    refused: list[RefusedCall]
    cost: float | None
    verified: bool = False
    cost_is_partial: bool = False
    awaits: Literal["proposal", "paused"] | None = None


class InboxItem(Struct, frozen=True):
    """A session's turn, a task's run, or a room's news. `at` is when it began, or when it ended.

    One that is `asking` has `prompts`, which are answered through `session_id`. One that is
    `waiting` has a `wait`, and one that has `ended` an `ending`. `project` is the folder that the
    user knows: for a task, its repository's. A task that has ended has its `card` as it is now,
    and its ending is `verified` only while that is.
    """

    id: str
    state: InboxState
    title: str
    project: str
    at: int
    detached: bool
    session_id: str | None = None
    task_id: str | None = None
    prompts: list[Prompt] = []
    wait: Wait | None = None
    ending: Ending | None = None
    room_id: str | None = None
    card: Card | None = None


class InboxJob(Struct, frozen=True):
    """A background job, which may have outlived its turn. The rest is as in an `InboxItem`."""

    session_id: str
    project: str
    job: Job
    title: str = ""
    task_id: str | None = None


class Inbox(Struct, frozen=True):
    """`day_cost` is what is known of today's cost, in US dollars."""

    items: list[InboxItem]
    day_cost: float
    day_cost_is_partial: bool = False
    jobs: list[InboxJob] = []


class InboxCommand(Command[R]):
    pass


class GetInbox(InboxCommand[Inbox]):
    """`app.stale` says when it has changed. Of ended work, it holds the latest 500."""

    method = "inbox.list"


class DismissEndings(InboxCommand[None]):
    """Takes ended items off the list. Going on with their work, or merging it, does so too."""

    method = "inbox.dismiss"
    ids: list[str]


class StopAll(InboxCommand[int]):
    """Stops every turn, task and background job, queued ones too, and returns how many."""

    method = "inbox.stop_all"
