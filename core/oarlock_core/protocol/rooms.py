"""Rooms, the teammates in them, and the goals that they work on."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from .commands import Command, R
from .errors import Problem
from .prompts import Mode
from .tasks import Inherited

USER = "user"
MAX_POST_CHARS = 100_000
Colour = Literal["blue", "green", "purple", "pink", "gold", "teal", "brown", "grey"]
GoalState = Literal["proposed", "running", "done", "unfinished", "capped", "stopped", "discarded"]
GoalStep = Literal["waiting", "building", "reviewing", "landing", "landed", "failed"]
PostKind = Literal[
    "text",
    "proposal",
    "approved",
    "changes",
    "joined",
    "left",
    "paused",
    "failed",
    "unreachable",
    "goal_started",
    "card_landed",
    "card_returned",
    "card_failed",
    "goal_ended",
]


class Teammate(Struct):
    """With no `model` it has the user's. The first three have their first names as ids, and with
    no `role` their usual one."""

    id: str
    name: str
    role: str
    instructions: str
    model: str
    colour: Colour
    notes: str = ""
    archived: bool = False


class Duty(Struct, frozen=True):
    """What a teammate is at: an answer in a room, or a card that it builds or reviews."""

    teammate_id: str
    kind: Literal["answer", "build", "review"]
    since: int
    room_id: str | None
    session_id: str | None
    task_id: str | None = None
    queued: bool = False


class TeammateRun(Struct, frozen=True):
    """One of a teammate's sessions."""

    session_id: str
    title: str
    at: int
    cost: float | None
    cost_is_partial: bool


class TeammateStatus(Struct):
    """`cost` is what is known of it. `problem` is why its last answer failed."""

    teammate: Teammate
    duties: list[Duty]
    cost: float | None
    cost_is_partial: bool
    problem: Problem | None


class Room(Struct):
    """`head` is the position of its last message, and `read` of the last that the user saw.

    `streak` counts the teammates' messages since the user's last. `model` is that message's choice.
    """

    id: str
    project_id: str
    name: str
    kind: Literal["main", "group", "direct"]
    lead: str
    members: list[str]
    pinned: bool = False
    paused: bool = False
    head: int = 0
    read: int = 0
    streak: int = 0
    model: str = ""


class Quote(Struct, frozen=True):
    position: int
    author: str
    excerpt: str


class GoalReport(Struct, frozen=True):
    """How a goal stood when its work ended. The lists hold ids of cards."""

    state: GoalState
    branch: str
    landed: list[str]
    left: list[str]
    cost: float | None
    max_cost: float
    cost_is_partial: bool = False


class Post(Struct):
    """A message in a room. Positions count from 1, without gaps.

    `author` is `user`, a teammate's id, or empty for Oarlock's own events, whose `text` is in
    English and whose `subject` is a teammate's id. `session_id` and `entry_position` lead to the
    work behind it.
    """

    kind: PostKind
    author: str
    text: str
    position: int = 0
    at: int = 0
    quote: Quote | None = None
    subject: str | None = None
    session_id: str | None = None
    entry_position: int | None = None
    goal_id: str | None = None
    task_id: str | None = None
    problem: Problem | None = None
    report: GoalReport | None = None


class PostPage(Struct):
    posts: list[Post]
    head: int


class RoomStatus(Struct):
    """`last` has only the start of its text. It is `busy` while an answer or a goal is due."""

    room: Room
    last: Post | None
    duties: list[Duty]
    busy: bool


class RoomList(Struct):
    """Pinned rooms come first, and then the latest."""

    rooms: list[RoomStatus]
    demo_prompt: str | None


class CardPlan(Struct):
    """What the user accepts of a card."""

    task_id: str
    title: str
    description: str
    checks: list[str]
    after: list[str]
    assignee: str | None


class GoalCard(Struct):
    """One that `is_new` came with the proposal. It has been at its `step` `since` that time.

    `rounds` counts the reviews that sent it back, and `reviews` all that were begun. `returns`
    counts the landings that failed while `returned_at` cards had landed. `remarks` are the
    positions of the user's messages about it.
    """

    task_id: str
    title: str
    is_new: bool
    step: GoalStep = "waiting"
    since: int = 0
    approved: bool = False
    rounds: int = 0
    reviews: int = 0
    returns: int = 0
    returned_at: int = 0
    problem: Problem | None = None
    remarks: list[int] = []


class Goal(Struct):
    """Cards that land on one `branch`, which left the branch `base` at the commit `start`.

    `checks` are those of the cards that have landed, and it is `verified` if all passed as the last
    one did. `cost` is what is known of it, and `earlier_cost_is_partial` is as of its last
    start. `task_id` is the card that merges it. `remarks` are the positions of the messages that
    the user wrote while it ran, and that name none of its cards. `first_cap` is the `max_cost`
    that it began with. `merged` are the earlier states of its branch that the base has taken.
    """

    id: str
    room_id: str
    title: str
    proposer: str
    cards: list[GoalCard]
    state: GoalState = "proposed"
    base: str = ""
    start: str = ""
    branch: str = ""
    checks: list[str] = []
    verified: bool = False
    reviewer: str | None = None
    model: str = ""
    mode: Mode = "auto"
    max_cost: float = 0
    first_cap: float = 0
    cost: float | None = None
    cost_is_partial: bool = False
    earlier_cost_is_partial: bool = False
    launch_id: str | None = None
    task_id: str | None = None
    remarks: list[int] = []
    merged: list[Inherited] = []


class GoalDetail(Struct):
    """A card that was deleted has no plan. `usual_cost` is the cap that it would get."""

    goal: Goal
    plans: list[CardPlan]
    usual_cost: float


class RoomsCommand(Command[R]):
    """`app.stale` says when rooms, teammates or goals have changed."""


class ListTeammates(RoomsCommand[list[TeammateStatus]]):
    method = "teammate.list"


class ListTeammateRuns(RoomsCommand[list[TeammateRun]]):
    """The latest 50."""

    method = "teammate.runs"
    teammate_id: str


class SaveTeammate(RoomsCommand[Teammate]):
    """Changes only what is given. With no `teammate_id`, it adds one.

    `notes_before` is the text that `notes` was made from. Lines added since then are kept.
    """

    method = "teammate.save"
    teammate_id: str | None = None
    name: str | UnsetType = UNSET
    role: str | UnsetType = UNSET
    instructions: str | UnsetType = UNSET
    model: str | UnsetType = UNSET
    colour: Colour | UnsetType = UNSET
    notes: str | UnsetType = UNSET
    archived: bool | UnsetType = UNSET
    notes_before: str | None = None


class ListRooms(RoomsCommand[RoomList]):
    """The project's main room is created on first use."""

    method = "room.list"
    project_id: str


class CreateRoom(RoomsCommand[Room]):
    """The first member leads it. With no name, it is the direct chat with that one."""

    method = "room.create"
    project_id: str
    members: list[str]
    name: str = ""


class RoomCommand(RoomsCommand[R]):
    room_id: str


class GetRoom(RoomCommand[RoomStatus]):
    method = "room.get"


class ConfigureRoom(RoomCommand[None]):
    method = "room.configure"
    name: str | UnsetType = UNSET
    pinned: bool | UnsetType = UNSET
    lead: str | UnsetType = UNSET
    members: list[str] | UnsetType = UNSET


class DeleteRoom(RoomCommand[None]):
    """With its members' sessions. Cards and branches stay, and so does the main room."""

    method = "room.delete"


class SendPost(RoomCommand[Post]):
    """Safe to repeat. The work that it starts is detached.

    `quote` is a position. `model` is for the teammates that have none of their own.
    """

    method = "room.post"
    request_id: str
    text: str
    quote: int | None = None
    model: str = ""


class ReadPosts(RoomCommand[PostPage]):
    """Up to `limit`, at most 1,000, that follow the position `after`; without it, the latest."""

    method = "room.read"
    after: int | None = None
    limit: int = 100


class SearchPosts(RoomCommand[list[Post]]):
    """The latest 50 that hold every word, each cut to an excerpt."""

    method = "room.search"
    query: str


class MarkRead(RoomCommand[None]):
    method = "room.mark_read"
    position: int


class WakeTeammate(RoomCommand[None]):
    """Has it try again, after a failure."""

    method = "room.wake"
    teammate_id: str


class StopRoom(RoomCommand[None]):
    """Stops its answers, and with `goals` those too."""

    method = "room.stop"
    goals: bool = False


class FindGoal(RoomCommand[GoalDetail]):
    """The latest that could be started."""

    method = "room.open_goal"


class GoalCommand(RoomsCommand[R]):
    goal_id: str


class GetGoal(GoalCommand[GoalDetail]):
    method = "goal.get"


class StartGoal(GoalCommand[None]):
    """Accepts a proposal, or goes on with a goal that ended early. `max_cost` is for all of it.

    `plans` are the cards as the user saw or edited them. A card that they leave out is dropped.
    """

    method = "goal.start"
    max_cost: float | None = None
    plans: list[CardPlan] | None = None
    mode: Mode | UnsetType = UNSET


class StopGoal(GoalCommand[None]):
    method = "goal.stop"


class DiscardGoal(GoalCommand[None]):
    """Turns a proposal down, and deletes the cards that came with it."""

    method = "goal.discard"


class OfferGoal(GoalCommand[str]):
    """Returns a card that holds the goal's branch and all its checks, to review and merge."""

    method = "goal.card"
