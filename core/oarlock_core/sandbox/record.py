"""What the sandbox remembers of a project from one start of the core to the next."""

import contextlib
import hashlib
import logging
import threading
from pathlib import Path

import msgspec

from ..protocol.errors import OarlockError
from ..store import write_private

log = logging.getLogger(__name__)


class Facts(msgspec.Struct):
    """`secrets` were hidden once: tracking them does not reveal them. `written` holds the hashes
    of contents that the agent wrote, and `held` those of files that were moved aside. `ordinary`
    folders gained a tool's marker after they had other files. `authored` are the paths at which the
    agent wrote such contents, and `values` holds the hashes of the credentials in them. At the
    paths that are `generated`, a command made those up. `withheld` are the blobs of secrets that a
    command gave to git."""

    secrets: set[bytes] = set()
    written: set[str] = set()
    held: set[str] = set()
    ordinary: set[bytes] = set()
    authored: set[bytes] = set()
    values: set[str] = set()
    generated: set[bytes] = set()
    withheld: set[str] = set()


class FactFile:
    """Facts, and the file that keeps them."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._lock = threading.Lock()
        self.facts = Facts()
        with contextlib.suppress(OSError, msgspec.DecodeError):
            self.facts = msgspec.json.decode(file.read_bytes(), type=Facts) if file else self.facts
        self._saved = msgspec.json.encode(self.facts)

    def save(self) -> None:
        with self._lock:
            if self._file and (data := msgspec.json.encode(self.facts)) != self._saved:
                try:
                    self._file.parent.mkdir(parents=True, exist_ok=True)
                    write_private(self._file, data)
                    self._saved = data
                except (OSError, OarlockError) as error:
                    log.warning("Could not save %s: %r", self._file, error)


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
