"""A command's output in bounded memory: its head and its true tail, the rest in a file."""

import contextlib
import re
import threading
from collections.abc import Callable
from pathlib import Path

from .scrollback import Scrollback

HEAD_BYTES = 8_000
TAIL_BYTES = 16_000
LIVE_BYTES = 4_000
MAX_SAVED_BYTES = 10 * 2**20
ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()].|[@-_])")
OVERWRITTEN = re.compile(r"^[^\n]*\r(?=[^\r\n])", re.MULTILINE)
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def as_text(data: bytes | bytearray) -> str:
    """What a terminal would have left on the screen, without colours."""
    text = ESCAPES.sub("", data.decode(errors="replace"))
    return CONTROLS.sub("\ufffd", OVERWRITTEN.sub("", text).replace("\r", ""))


class Output:
    """What a command has printed. One thread adds while another takes, through `mask`."""

    def __init__(self, overflow: Path) -> None:
        self._overflow = overflow
        self._lock = threading.Lock()
        self._head = bytearray()
        self._tail = bytearray()
        self._dropped = 0
        self._saved = 0
        self.total = 0
        self.scrollback: Scrollback | None = None
        self.mask: Callable[[str], str] = str

    def add(self, data: bytes) -> None:
        if self.scrollback:
            self.scrollback.add(data)
        with self._lock:
            self.total += len(data)
            room = HEAD_BYTES - len(self._head)
            self._head += data[:room]
            self._tail += data[room:]
            if (excess := len(self._tail) - TAIL_BYTES) > 0:
                self._save(data if self._dropped else self._head + self._tail)
                self._dropped += excess
                del self._tail[:excess]

    def _save(self, data: bytes | bytearray) -> None:
        if data := data[: MAX_SAVED_BYTES - self._saved]:
            with contextlib.suppress(OSError), self._overflow.open("ab") as file:
                self._saved += file.write(data)

    @property
    def has_news(self) -> bool:
        return bool(self._head)

    def live_tail(self) -> str:
        with self._lock:
            tail = (self._head + self._tail)[-LIVE_BYTES:]
        return self.mask(as_text(tail.lstrip(CONTINUATION_BYTES)))

    def take(self) -> str:
        """Everything since the last take."""
        with self._lock:
            head, tail, dropped = self._head, self._tail, self._dropped
            self._head, self._tail, self._dropped = bytearray(), bytearray(), 0
        if not dropped:
            return self.mask(as_text(head + tail))
        part = "The first 10 MB are" if self._saved >= MAX_SAVED_BYTES else "All of it is"
        where = f" {part} in {self._overflow}" if self._saved else ""
        gap = f"\n[{dropped:,} bytes left out.{where}]\n"
        start, end = as_text(head).rstrip("\ufffd"), as_text(tail.lstrip(CONTINUATION_BYTES))
        return self.mask(start + gap + end)
