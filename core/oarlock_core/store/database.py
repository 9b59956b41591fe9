"""A SQLite connection with migrations, and failures turned into Oarlock's errors."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import apsw

from ..protocol.errors import OarlockError
from . import migrations
from .backup import damage_error, was_emptied
from .folder import DataFolder

Value = str | int | float | bytes | None


class Database:
    """One connection. `on_damage` makes the error for a damaged file from SQLite's words."""

    def __init__(
        self,
        path: Path,
        scripts: Sequence[str],
        on_damage: Callable[[str], OarlockError] | None = None,
    ) -> None:
        self._path, self._on_damage = path, on_damage
        try:
            self._connection = apsw.Connection(str(path))
        except apsw.Error as error:
            raise self._translate(error) from error
        self._connection.set_busy_timeout(10_000)
        try:
            self._migrate(scripts)
        except OarlockError:
            self._connection.close()
            raise

    @classmethod
    def open_main(cls, folder: DataFolder) -> Self:
        folder.create()
        if was_emptied(folder):
            raise damage_error(folder, "the file is empty")
        return cls(folder.database, migrations.MAIN, functools.partial(damage_error, folder))

    def _migrate(self, scripts: Sequence[str]) -> None:
        version = self.value("PRAGMA user_version")
        if version > len(scripts):
            raise OarlockError(
                "database_too_new", path=str(self._path), found=version, supported=len(scripts)
            )
        if version == 0:
            self.run("PRAGMA auto_vacuum = INCREMENTAL")
        self.run("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
        for number, script in enumerate(scripts[version:], version + 1):
            with self.transaction():
                self.run(f"{script}; PRAGMA user_version = {number}")

    def _translate(self, error: apsw.Error) -> OarlockError:
        no_room_for_index = getattr(error, "extendedresult", None) == apsw.SQLITE_IOERR_SHMSIZE
        if isinstance(error, apsw.FullError) or no_room_for_index:
            return OarlockError("disk_full")
        if self._on_damage and isinstance(error, apsw.CorruptError | apsw.NotADBError):
            return self._on_damage(str(error))
        return OarlockError("storage_failed", detail=f"{self._path}: {error}")

    def run(self, sql: str, *values: Value) -> list[Any]:
        try:
            return self._connection.execute(sql, values).fetchall()
        except apsw.Error as error:
            raise self._translate(error) from error

    def insert(self, sql: str, *values: Value) -> int:
        """Returns the new row's number. `RETURNING` would make a temporary table for it."""
        self.run(sql, *values)
        return self._connection.last_insert_rowid()

    def column(self, sql: str, *values: Value) -> list[Any]:
        return [row[0] for row in self.run(sql, *values)]

    def value(self, sql: str, *values: Value) -> Any:
        rows = self.run(sql, *values)
        return rows[0][0] if rows else None

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Joins the transaction that is open, if there is one. Never await inside it."""
        if self._connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            if self._connection.in_transaction:
                self.run("ROLLBACK")

    def changes(self) -> int:
        """A number that rises with every row written."""
        return self._connection.total_changes()

    def shrink(self) -> None:
        self.run("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")

    def erase_deleted(self) -> None:
        """Rewrites the file and empties its log, as both keep the bytes of deleted rows."""
        self.run("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._connection.close()
