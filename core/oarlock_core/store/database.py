"""A SQLite connection with migrations, and failures turned into Oarlock's errors."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import apsw
from filelock import FileLock

from ..protocol.errors import OarlockError
from . import migrations
from .folder import DataFolder, storage_error

Value = str | int | float | bytes | None


class Database:
    def __init__(self, path: Path, scripts: Sequence[str]) -> None:
        self._path = path
        try:
            # SQLite does not wait for another process while it switches a new file to WAL.
            with FileLock(path.with_suffix(".lock")):
                self._connection = apsw.Connection(str(path))
                self._connection.set_busy_timeout(10_000)
                self._migrate(scripts)
        except apsw.Error as error:
            raise self._translate(error) from error
        except OSError as error:
            raise storage_error(error) from error

    @classmethod
    def open_main(cls, folder: DataFolder) -> Self:
        folder.create()
        return cls(folder.database, migrations.MAIN)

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
        return OarlockError("storage_failed", detail=f"{self._path}: {error}")

    def run(self, sql: str, *values: Value) -> list[Any]:
        try:
            return self._connection.execute(sql, values).fetchall()
        except apsw.Error as error:
            raise self._translate(error) from error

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

    def foreign_writes(self) -> int:
        """A number that changes whenever another process commits."""
        return int(self.value("PRAGMA data_version"))

    def shrink(self) -> None:
        self.run("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._connection.close()
