"""The native window around the page: its place, its title, and closing it."""

import contextlib
import functools
import re
import signal
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable

import webview
import webview.util

from .saved_state import SavedState

DEFAULT_SIZE = (1280, 840)
SMALLEST_SIZE = (560, 480)
DEFAULT_BACKGROUND = "#faf9f5"
STOP_SIGNALS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


class WindowFrame(ABC):
    """Its public methods, but `create` and `show`, are safe on any thread."""

    window: webview.Window

    def __init__(self, saved: SavedState, url: str) -> None:
        self._saved = saved
        self._url = url
        self._labels: dict[str, str] = {}
        self.stop_work: Callable[[], None] = lambda: None
        self._busy = False
        self._leaving = False
        background = str(saved.get("background"))
        is_colour = re.fullmatch(r"#[0-9a-fA-F]{6}", background)
        self._background = background if is_colour else DEFAULT_BACKGROUND

    def create(self, api: object) -> None:
        window = webview.create_window(
            "Oarlock",
            self._url,
            js_api=api,
            width=DEFAULT_SIZE[0],
            height=DEFAULT_SIZE[1],
            min_size=SMALLEST_SIZE,
            background_color=self._background,
            text_select=True,
        )
        assert window is not None
        self.window = window
        # Replies travel through the outbox; pywebview's own would need `eval`.
        vars(window)["evaluate_js"] = lambda script: None
        # Its threads would hold up the exit, waiting for a dialog or for a page that has gone.
        vars(webview.util)["Thread"] = functools.partial(threading.Thread, daemon=True)
        window.events.closing += self._may_close

    def describe(self, title: str, background: str, labels: dict[str, str]) -> None:
        """The page knows the language and the theme; the native parts follow it."""
        self._labels.update(labels)
        self.window.localization.update(
            {
                "linux.openFolder": labels["openFolder"],
                "global.saveFile": labels["saveFile"],
                "global.quitConfirmation": f"{labels['quitQuestion']}\n\n{labels['quitDetail']}",
                "global.quit": labels["leaveRunning"],
                "global.cancel": labels["stay"],
            }
        )
        self.window.title = title
        if background != self._saved.get("background"):
            self._saved.update(background=background)

    def guard(self, busy: bool) -> None:
        self._busy = busy

    def capture(self, x: int, y: int, width: int, height: int) -> str | None:
        """That part of the page as a PNG in base64, where the toolkit can give one."""
        return None

    def leave(self) -> None:
        """Closes without a question."""
        self._leaving = True
        self.window.destroy()

    def _stop_and_leave(self) -> None:
        self.stop_work()
        self.leave()

    def _handle_signals(self) -> None:
        """A signal may come from a logout, where nobody could answer a question."""
        for number in STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                signal.signal(number, self._on_signal)

    def _on_signal(self, *details: object) -> None:
        threading.Thread(target=self.leave, daemon=True).start()

    def _may_close(self) -> bool:
        with contextlib.suppress(OSError):
            self._saved.update(geometry=self._geometry())
        return self._close_or_ask(ask=self._busy and not self._leaving)

    @abstractmethod
    def show(self) -> None:
        """Returns when the window has closed."""

    @abstractmethod
    def bring_forward(self) -> None: ...

    @abstractmethod
    def ask_for_attention(self) -> None: ...

    @abstractmethod
    def _geometry(self) -> object: ...

    @abstractmethod
    def _close_or_ask(self, ask: bool) -> bool:
        """Whether pywebview may go on with closing."""
