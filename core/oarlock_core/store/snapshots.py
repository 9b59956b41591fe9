"""One project's saved file contents. Safe to use from any thread."""

import contextlib
import threading
import zlib
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

import msgspec

from ..protocol.changes import FileChange
from ..protocol.stamps import DAY_MS, now_ms
from . import migrations
from .blobs import content_hash
from .database import Database
from .folder import storage_error


class SnapshotTable:
    def __init__(self, folder: Path) -> None:
        try:
            folder.mkdir(exist_ok=True)
        except OSError as error:
            raise storage_error(error) from error
        self.folder = folder
        self._database = Database(folder / "contents.db", migrations.SNAPSHOTS)
        self._lock = threading.RLock()
        self._unsettled: set[int] = set()
        # Held while the project's files are checked and written.
        self.writing = threading.Lock()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._database.transaction():
            yield

    def put(self, data: bytes) -> str:
        name = content_hash(data)
        with self.transaction():
            if not self.touch(name):
                packed = zlib.compress(data, 1)
                self._database.run("INSERT INTO contents VALUES (?, ?)", name, packed)
                self._database.run("INSERT INTO ages VALUES (?, ?, ?)", name, len(packed), now_ms())
        return name

    def touch(self, name: str) -> bool:
        """Marks a content as needed now, and says whether it is stored."""
        with self._lock:
            sql = "UPDATE ages SET touched_at = ? WHERE hash = ? RETURNING 1"
            return bool(self._database.run(sql, now_ms(), name))

    def get(self, name: str) -> bytes | None:
        with self._lock:
            packed = self._database.value("SELECT data FROM contents WHERE hash = ?", name)
        return None if packed is None else zlib.decompress(packed)

    def listings(self) -> dict[str, bytes]:
        """The last scan, which spares the next process from reading unchanged files."""
        with self._lock:
            return dict(self._database.run("SELECT path, listing FROM folders"))

    def set_listing(self, path: str, listing: bytes | None) -> None:
        with self._lock:
            if listing is None:
                self._database.run("DELETE FROM folders WHERE path = ?", path)
            else:
                self._database.run("REPLACE INTO folders VALUES (?, ?)", path, listing)

    def forget_listings(self) -> None:
        with self._lock:
            self._database.run("DELETE FROM folders")

    def claim(self, session_id: str, changes: list[FileChange], since: int) -> int:
        """Says whose changes these are, so that a command running meanwhile leaves them out."""
        with self._lock:
            sql = "INSERT INTO claims VALUES (NULL, ?, ?, ?) RETURNING number"
            number = int(self._database.value(sql, session_id, since, msgspec.json.encode(changes)))
            self._unsettled.add(number)
            return number

    def settle(self, number: int) -> None:
        """Says that the claim's changes are now on the disk, or never will be."""
        with self._lock:
            self._unsettled.discard(number)

    def withdraw_claim(self, number: int) -> None:
        with self._lock:
            self._database.run("DELETE FROM claims WHERE number = ?", number)

    def last_claim(self) -> int:
        """The claims up to this one are all on the disk."""
        with self._lock:
            if self._unsettled:
                return min(self._unsettled) - 1
            return self._database.value("SELECT max(number) FROM claims") or 0

    def claims_after(self, number: int, except_session: str) -> list[tuple[int, FileChange]]:
        """Each change, with the time from which it may have been made."""
        with self._lock:
            sql = "SELECT at, changes FROM claims WHERE number > ? AND session_id != ?"
            rows = self._database.run(f"{sql} ORDER BY number", number, except_session)
        decode = msgspec.json.Decoder(list[FileChange]).decode
        return [(since, change) for since, changes in rows for change in decode(changes)]

    def stored_bytes(self) -> int:
        with self._lock:
            return int(self._database.value("SELECT total(size) FROM ages"))

    def trim(
        self, current: Container[str], budget: int, needed: Container[str], as_of: int
    ) -> None:
        """Drops old versions past the budget, oldest first, and those that were not `needed` at
        the time `as_of` and have not been touched since."""
        with self._lock:
            sql = "SELECT hash, size, touched_at FROM ages ORDER BY touched_at DESC"
            dropped = []
            for name, size, touched_at in self._database.run(sql):
                if name not in current:
                    wanted = name in needed or touched_at > as_of
                    budget -= size if wanted else 0
                    if budget < 0 or not wanted:
                        dropped.append(name)
            self._drop(dropped)

    def _drop(self, names: Iterable[str]) -> None:
        with self.transaction():
            for name in names:
                self._database.run("DELETE FROM contents WHERE hash = ?", name)
                self._database.run("DELETE FROM ages WHERE hash = ?", name)
            self._database.run("DELETE FROM claims WHERE at < ?", now_ms() - DAY_MS)
        self._database.shrink()
