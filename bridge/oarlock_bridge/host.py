"""The services that the page can ask of the bridge."""

from collections.abc import Callable
from pathlib import Path

import webview

from . import desktop
from .core_process import CoreProcess
from .relay import HostError, Service
from .saved_state import SavedState, write_atomically


class Host:
    def __init__(self, core: CoreProcess, saved: SavedState, folder: str | None) -> None:
        self._core = core
        self._saved = saved
        self._folder = folder
        self.window: webview.Window
        self.labels: dict[str, str] = {}
        self.ask_for_attention: Callable[[], None] = lambda: None

    def services(self) -> dict[str, Service]:
        return {
            "core.send": self._core.send,
            "page.attach": self.attach,
            "page.remember": self.remember,
            "window.describe": self.describe,
            "folder.pick": self.pick_folder,
            "file.save": self.save_file,
            "file.reveal": desktop.reveal,
            "link.open": desktop.open_link,
            "notify": self.notify,
        }

    def attach(self) -> dict[str, object]:
        self._core.repeat_state()
        return {"folder": self._folder, "remembered": self._saved.get("page")}

    def remember(self, state: object) -> None:
        # From now on a reload returns to where the user is, not to the folder of the launch.
        self._folder = None
        try:
            self._saved.update(page=state)
        except OSError as error:
            raise HostError("drafts_not_saved", detail=error.strerror or str(error)) from error

    def describe(self, title: str, background: str, labels: dict[str, str]) -> None:
        """The page knows the language and the theme; the native parts follow it."""
        self.labels.update(labels)
        self.window.localization.update(
            {"linux.openFolder": labels["openFolder"], "global.saveFile": labels["saveFile"]}
        )
        self.window.title = title
        if background != self._saved.get("background"):
            self._saved.update(background=background)

    def pick_folder(self) -> str | None:
        return self._choose(webview.FileDialog.FOLDER)

    def save_file(self, name: str, text: str) -> str | None:
        path = self._choose(webview.FileDialog.SAVE, Path(name).name)
        if path is not None:
            try:
                write_atomically(Path(path).resolve(), text)
            except OSError as error:
                detail = error.strerror or str(error)
                raise HostError("save_failed", path=path, detail=detail) from error
        return path

    def notify(self, title: str, body: str) -> None:
        self.ask_for_attention()
        desktop.notify(title, body, self.window.native)

    def _choose(self, dialog: webview.FileDialog, name: str = "") -> str | None:
        chosen = self.window.create_file_dialog(dialog, str(Path.home()), save_filename=name)
        if not chosen:
            return None
        return chosen if isinstance(chosen, str) else chosen[0]
