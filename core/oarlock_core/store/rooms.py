"""Rooms with their messages and members, teammates, and goals."""

from collections.abc import Sequence
from typing import TypeVar

from msgspec import Struct, json

from ..protocol.errors import OarlockError, Problem
from ..protocol.feed import Totals
from ..protocol.rooms import Goal, Post, Room, Teammate, TeammateRun
from .database import Database, Value
from .sessions import cost_of

T = TypeVar("T")
MAX_WORDS = 20


class Member(Struct):
    """A teammate in a room. Its session's journal says how far it has read, from `start` on.

    It owes an answer while `woken_at` is set, and works under `launch_id`. Its turns up to
    `settled_turn` are dealt with. `withheld` says that its last answer was not posted.
    """

    room_id: str
    teammate_id: str
    start: int
    session_id: str | None = None
    woken_at: int = 0
    launch_id: str | None = None
    settled_turn: int = 0
    withheld: bool = False
    problem: Problem | None = None


class RoomTables:
    """Each thing is its `body`. The other columns repeat what is looked up."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def _bodies(self, kind: type[T], source: str, *values: Value) -> list[T]:
        found = self._database.column(f"SELECT body FROM {source}", *values)
        return [json.decode(body, type=kind) for body in found]

    def teammates(self) -> list[Teammate]:
        return self._bodies(Teammate, "teammates ORDER BY rowid")

    def put_teammate(self, teammate: Teammate) -> None:
        sql = "INSERT INTO teammates VALUES (?1, ?2) ON CONFLICT DO UPDATE SET body = ?2"
        self._database.run(sql, teammate.id, json.encode(teammate))

    def cost_of(self, teammate_id: str) -> tuple[float | None, bool]:
        return cost_of(self._database, "SELECT id FROM sessions WHERE teammate_id = ?", teammate_id)

    def runs_of(self, teammate_id: str, limit: int) -> list[TeammateRun]:
        rows = self._database.run(
            "SELECT id, title, updated_at, totals FROM sessions WHERE teammate_id = ?"
            " ORDER BY updated_at DESC LIMIT ?",
            teammate_id,
            limit,
        )
        found = (
            (id, title, at, json.decode(totals, type=Totals)) for id, title, at, totals in rows
        )
        return [
            TeammateRun(id, title, at, sums.cost, sums.costs_more) for id, title, at, sums in found
        ]

    def room(self, room_id: str) -> Room:
        if found := self._bodies(Room, "rooms WHERE id = ?", room_id):
            return found[0]
        raise OarlockError("room_not_found")

    def of_session(self, session_id: str) -> Room | None:
        condition = "rooms WHERE id = (SELECT room_id FROM sessions WHERE id = ?)"
        return next(iter(self._bodies(Room, condition, session_id)), None)

    def rooms(self, project_id: str) -> list[Room]:
        return self._bodies(Room, "rooms WHERE project_id = ? ORDER BY rowid", project_id)

    def put_room(self, room: Room) -> None:
        sql = "INSERT INTO rooms VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET body = ?3"
        self._database.run(sql, room.id, room.project_id, json.encode(room))

    def delete_room(self, room_id: str) -> None:
        self._database.run("DELETE FROM rooms WHERE id = ?", room_id)

    def orphans(self) -> list[str]:
        """The sessions of rooms that were deleted."""
        gone = "room_id IS NOT NULL AND room_id NOT IN (SELECT id FROM rooms)"
        return self._database.column(f"SELECT id FROM sessions WHERE {gone}")

    def add_post(self, room_id: str, post: Post, request_id: str | None) -> None:
        words = post.text.casefold() if post.author else ""
        row = room_id, post.position, request_id, words, json.encode(post)
        self._database.run("INSERT INTO posts VALUES (?, ?, ?, ?, ?)", *row)

    def posts(self, room_id: str, after: int, limit: int) -> list[Post]:
        source = "posts WHERE room_id = ? AND position > ? ORDER BY position LIMIT ?"
        return self._bodies(Post, source, room_id, after, limit)

    def by_request(self, room_id: str, request_id: str) -> Post | None:
        found = self._bodies(
            Post, "posts WHERE room_id = ? AND request_id = ?", room_id, request_id
        )
        return next(iter(found), None)

    def matching(self, room_id: str, words: Sequence[str], limit: int) -> list[Post]:
        """Latest first."""
        wanted = [word.casefold() for word in words[:MAX_WORDS]]
        holds = " AND instr(words, ?)" * len(wanted)
        source = f"posts WHERE room_id = ?{holds} ORDER BY position DESC LIMIT ?"
        return self._bodies(Post, source, room_id, *wanted, limit)

    def member(self, room_id: str, teammate_id: str) -> Member | None:
        source = "room_members WHERE room_id = ? AND teammate_id = ?"
        return next(iter(self._bodies(Member, source, room_id, teammate_id)), None)

    def members(self) -> list[Member]:
        return self._bodies(Member, "room_members")

    def put_member(self, member: Member) -> None:
        row = member.room_id, member.teammate_id, json.encode(member)
        self._database.run("REPLACE INTO room_members VALUES (?, ?, ?)", *row)

    def reserve_goal_id(self, room_id: str) -> str:
        """To be followed by `put_goal` in the same transaction."""
        sql = "INSERT INTO goals (room_id) VALUES (?) RETURNING id"
        return str(self._database.value(sql, room_id))

    def goal(self, goal_id: str) -> Goal:
        if found := self._bodies(Goal, "goals WHERE id = ?", goal_id):
            return found[0]
        raise OarlockError("goal_not_found", id=goal_id)

    def goals(self, room_id: str) -> list[Goal]:
        """Latest first."""
        return self._bodies(Goal, "goals WHERE room_id = ? ORDER BY id DESC", room_id)

    def running_goals(self) -> list[Goal]:
        return self._bodies(Goal, "goals WHERE state = 'running'")

    def put_goal(self, goal: Goal) -> None:
        sql = "UPDATE goals SET state = ?, body = ? WHERE id = ?"
        self._database.run(sql, goal.state, json.encode(goal), goal.id)
