"""How work was launched, and what it has spent."""

from collections.abc import Collection

import msgspec
from msgspec import Struct

from ..protocol.prompts import CapKind, Caps
from .database import Database


class Terms(Struct):
    """What a client asked for as it started some work.

    `environment` is stored only for detached work, and without the variables named in `withheld`.
    `raised` holds the limits that the user has allowed beyond the settings' caps, and `allow` the
    allow rules that hold for this work alone. A `shared` launch is that of all a goal's cards,
    and what they `spent_before` counts against its cap. One that `keeps_caps` goes on with earlier
    work under the caps that were given to that.
    """

    client_id: str
    detached: bool
    at: int
    unattended: bool = False
    asks_at_caps: bool = True
    refuse_when_away: bool = False
    caps: Caps = Caps()
    environment: dict[str, bytes] = {}
    withheld: list[str] = []
    raised: dict[CapKind, float] = {}
    allow: list[str] = []
    shared: bool = False
    spent_before: float = 0
    keeps_caps: bool = False


class Spending(Struct):
    """`tokens` counts only those of unknown price, and `unknown` the tries that cost more than
    is known."""

    cost: float = 0
    tokens: int = 0
    steps: int = 0
    seconds: float = 0
    unknown: int = 0


class LaunchTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, launch_id: str) -> Terms | None:
        body = self._database.value("SELECT terms FROM launches WHERE id = ?", launch_id)
        return msgspec.json.decode(body, type=Terms) if body else None

    def put(self, launch_id: str, terms: Terms) -> None:
        sql = "REPLACE INTO launches VALUES (?, ?)"
        self._database.run(sql, launch_id, msgspec.json.encode(terms))

    def keep_only(self, launch_ids: Collection[str], day: str) -> None:
        """That day's spending stays, for its cap."""
        kept, ids = "(SELECT value FROM json_each(?))", msgspec.json.encode([*launch_ids]).decode()
        with self._database.transaction():
            self._database.run(f"DELETE FROM launches WHERE id NOT IN {kept}", ids)
            sql = f"DELETE FROM spending WHERE launch_id NOT IN {kept} AND day < ?"
            self._database.run(sql, ids, day)

    def spend(self, launch_id: str, day: str, more: Spending) -> None:
        self._database.run(
            "INSERT INTO spending VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET"
            " cost = cost + ?3, tokens = tokens + ?4, steps = steps + ?5, seconds = seconds + ?6,"
            " unknown = unknown + ?7",
            launch_id,
            day,
            *msgspec.structs.astuple(more),
        )

    def spent(self, launch_id: str) -> Spending:
        ((cost, tokens, steps, seconds, unknown),) = self._database.run(
            "SELECT total(cost), total(tokens), total(steps), total(seconds), total(unknown)"
            " FROM spending WHERE launch_id = ?",
            launch_id,
        )
        return Spending(cost, int(tokens), int(steps), seconds, int(unknown))

    def cost_on(self, day: str) -> float:
        return float(self._database.value("SELECT total(cost) FROM spending WHERE day = ?", day))

    def unknown_on(self, day: str) -> int:
        return int(self._database.value("SELECT total(unknown) FROM spending WHERE day = ?", day))
