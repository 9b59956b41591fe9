"""What the window remembers between launches: its size, the open session and unsent drafts."""

import json
import os
import tempfile
import threading
from pathlib import Path
from typing import Any


def write_atomically(path: Path, text: str) -> None:
    """The file is readable by its owner alone, and a full disk leaves the old content whole."""
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(text.encode(errors="replace"))
        os.replace(temporary, path)
    except OSError:
        os.unlink(temporary)
        raise


class SavedState:
    def __init__(self, data_dir: Path) -> None:
        self._path = data_dir / "window.json"
        self._lock = threading.Lock()
        try:
            values = json.loads(self._path.read_bytes())
        except (OSError, ValueError):
            values = None
        self._values: dict[str, Any] = values if isinstance(values, dict) else {}

    def get(self, key: str) -> Any:
        return self._values.get(key)

    def update(self, **values: object) -> None:
        with self._lock:
            self._values.update(values)
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(self._path, json.dumps(self._values))
