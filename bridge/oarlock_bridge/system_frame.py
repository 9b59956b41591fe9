"""The frame on macOS and Windows, through pywebview's portable interface alone."""

import webview

from .frame import SMALLEST_SIZE, Frame

# How much of the window's top left corner must lie on a screen for it to be dragged.
HANDLE = 40


class SystemFrame(Frame):
    def show(self) -> None:
        self._restore_geometry()
        self._handle_signals()
        self.window.events.loaded += self._return_to_page
        webview.start()

    def _restore_geometry(self) -> None:
        window = self.window
        match self._saved.get("geometry"):
            case [int(x), int(y), int(width), int(height)]:
                window.initial_width = max(width, SMALLEST_SIZE[0])
                window.initial_height = max(height, SMALLEST_SIZE[1])
                for screen in webview.screens:
                    across, down = x + HANDLE - screen.x, y + HANDLE - screen.y
                    if 0 <= across < screen.width and 0 <= down < screen.height:
                        window.initial_x, window.initial_y = x, y

    def _return_to_page(self) -> None:
        """Without a native guard, the token keeps a foreign page out until it is replaced."""
        token = self._url.rpartition("#")[2]
        if not (self.window.get_current_url() or "").endswith(token):
            self.window.load_url(self._url)

    def bring_forward(self) -> None:
        self.window.restore()
        self.window.show()

    def ask_for_attention(self) -> None:
        """On these systems the notification itself does."""

    def _geometry(self) -> object:
        window = self.window
        return [int(value) for value in (window.x, window.y, window.width, window.height)]

    def _close_or_ask(self, ask: bool) -> bool:
        self.window.confirm_close = ask
        return True
