"""The window's log: its own messages, the core's standard error, and whatever Qt prints."""

import contextlib
import logging
import os
import re
import shutil
import sys
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

MAX_BYTES = 2**20
OLD_LOGS = 3
CHECK_INTERVAL = 10.0
SHORTEST_SECRET = 8
KEY_SHAPES = (
    r"\bsk-[\w-]{8,}",
    r"(?P<label>(?:api[-_]?key|authorization)['\"]?\s*[:=,]\s*b?['\"]?(?:bearer )?)[^\s'\",}]+",
)


class Redacting(logging.Formatter):
    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        known = [re.escape(each.strip()) for each in secrets if len(each) >= SHORTEST_SECRET]
        known = sorted(filter(None, known), key=len, reverse=True)
        self._secret = re.compile("|".join([*known, *KEY_SHAPES]), re.IGNORECASE)

    def format(self, record: logging.LogRecord) -> str:
        return self._secret.sub(r"\g<label>[hidden]", super().format(record))


def rotate(log: Path) -> None:
    """Copies and empties it, because Chromium's processes hold it open."""
    with contextlib.suppress(OSError):
        if log.stat().st_size < MAX_BYTES:
            return
        for number in range(OLD_LOGS - 1, 0, -1):
            with contextlib.suppress(FileNotFoundError):
                os.replace(f"{log}.{number}", f"{log}.{number + 1}")
        shutil.copy(log, f"{log}.1")
        os.truncate(log, 0)


@contextlib.contextmanager
def logging_to(log: Path, secrets: Iterable[str]) -> Iterator[None]:
    """Native code writes to descriptor 2, so that becomes the log. `sys.stderr` does not."""
    rotate(log)
    try:
        log.parent.mkdir(exist_ok=True)
        descriptor = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    except OSError:
        descriptor = os.dup(2)  # The core tells the user what is wrong with the data folder.
    # Left open, since the core's last words may arrive after the window has gone.
    handler = logging.StreamHandler(os.fdopen(descriptor, "w", encoding="utf-8", errors="replace"))
    handler.setFormatter(Redacting(secrets))
    logging.raiseExceptions = False
    for name in ("oarlock_bridge", "pywebview", "py.warnings"):
        logging.getLogger(name).handlers = [handler]
        logging.getLogger(name).setLevel(logging.INFO)
    logging.captureWarnings(True)
    done = threading.Event()

    def keep_small() -> None:
        while not done.wait(CHECK_INTERVAL):
            rotate(log)

    threading.Thread(target=keep_small, name="log rotation", daemon=True).start()
    with (
        open(os.dup(2), "w", 1, sys.stderr.encoding, "backslashreplace") as terminal,
        contextlib.redirect_stderr(terminal),
    ):
        os.dup2(descriptor, 2)
        try:
            yield
        finally:
            done.set()
            os.dup2(terminal.fileno(), 2)
