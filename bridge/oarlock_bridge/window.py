"""Opens the window and wires it to the core."""

import contextlib
import re
import secrets
import sys
from pathlib import Path

from .core_process import CoreProcess
from .outbox import Outbox
from .relay import Relay, sealed_api
from .requirements import PAGE
from .saved_state import SavedState

DEFAULT_SIZE = (1280, 840)
SMALLEST_SIZE = (560, 480)
DEFAULT_BACKGROUND = "#faf9f5"


def run_window(
    core_command: list[str],
    core_env: dict[str, str],
    folder: str | None,
    data_dir: Path,
    debug_port: int | None = None,
) -> int:
    """Returns when the window has closed and the core has stopped."""
    token = secrets.token_hex(16)
    outbox = Outbox(token)
    core = CoreProcess(core_command, core_env, outbox.post)
    try:
        _show(core, outbox, token, SavedState(data_dir), folder, debug_port)
    finally:
        core.close()
    return 0


def _show(
    core: CoreProcess,
    outbox: Outbox,
    token: str,
    saved: SavedState,
    folder: str | None,
    debug_port: int | None,
) -> None:
    # Imported late, so that the toolkit loads while the core starts.
    import webview

    from .host import Host

    on_qt = sys.platform == "linux"
    if on_qt:
        from . import qt_window

        qt_window.prepare()
    webview.settings["REMOTE_DEBUGGING_PORT"] = debug_port
    webview.settings["OPEN_EXTERNAL_LINKS_IN_BROWSER"] = False

    # A file URL, because for a plain path pywebview would serve the folder over HTTP.
    url = f"{PAGE.as_uri()}#{token}"
    host = Host(core, saved, folder)
    size = _starting_size(saved.get("size"))
    background = str(saved.get("background"))
    if not re.fullmatch(r"#[0-9a-fA-F]{6}", background):
        background = DEFAULT_BACKGROUND
    window = webview.create_window(
        "Oarlock",
        url,
        js_api=sealed_api(Relay(token, host.services(), outbox.post).receive),
        width=size[0],
        height=size[1],
        min_size=SMALLEST_SIZE,
        background_color=background,
        text_select=True,
    )
    assert window is not None
    host.window = window
    # Replies travel through the outbox; pywebview's own would need `eval`.
    vars(window)["evaluate_js"] = lambda script: None

    def before_show() -> None:
        if on_qt:
            qt_window.secure(window.native, url)
            host.ask_for_attention = qt_window.furnish(window.native, background, host.labels)
        outbox.deliver_through(window.run_js)

    def return_to_page() -> None:
        """Without a native guard, the token keeps a foreign page out until it is replaced."""
        if not (window.get_current_url() or "").endswith(token):
            window.load_url(url)

    def resized(width: int, height: int) -> None:
        size[:] = width, height

    window.events.before_show += before_show
    window.events.resized += resized
    if not on_qt:
        window.events.loaded += return_to_page
    webview.start(
        gui="qt" if on_qt else None, icon=str(PAGE.with_name("icon.svg")) if on_qt else None
    )
    with contextlib.suppress(OSError):
        saved.update(size=size)


def _starting_size(saved: object) -> list[int]:
    match saved:
        case [int(width), int(height)]:
            return [max(width, SMALLEST_SIZE[0]), max(height, SMALLEST_SIZE[1])]
        case _:
            return list(DEFAULT_SIZE)
