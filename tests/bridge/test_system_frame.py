"""The pinned pywebview's own start-up and delegate, on stand-ins for macOS and Windows."""

import importlib
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

import pytest
import webview
from tests.support.driver import PATIENCE_S

from oarlock_bridge.saved_state import SavedState
from oarlock_bridge.system_frame import SystemFrame

CLOSED_WHILE_BUSY = """
import pathlib, threading, types, webview.util
from oarlock_bridge.relay import sealed_api
from oarlock_bridge.saved_state import SavedState
from oarlock_bridge.system_frame import SystemFrame

waiting = threading.Semaphore(0)
def never_answer(*arguments):
    waiting.release()
    threading.Event().wait()

frame = SystemFrame(SavedState(pathlib.Path()), "file:///index.html")
frame.create(sealed_api(never_answer))
frame.window.gui = types.SimpleNamespace(evaluate_js=never_answer)
frame.window.js_api_endpoint = None
webview.util.inject_pywebview("cocoa", frame.window)
webview.util.js_bridge_call(frame.window, "rpc", ["a dialog"], "")
waiting.acquire(), waiting.acquire()
"""


def show_with(renderer, tmp_path):
    """Returns the toolkit, and how the program would exit."""
    toolkit, exits = MagicMock(renderer=renderer), None
    with (
        patch.multiple(webview, initialize=lambda gui: toolkit, windows=[], renderer=None),
        patch.object(webview, "guilib", None),
        patch("signal.signal"),
    ):
        frame = SystemFrame(SavedState(tmp_path), "file:///index.html")
        frame.create(None)
        try:
            frame.show()
        except SystemExit as error:
            exits = error.code
    return toolkit, exits


def test_without_webview2_no_blank_window_opens(tmp_path):
    toolkit, exits = show_with("mshtml", tmp_path)
    assert (toolkit.create_window.called, "WebView2 Runtime" in exits) == (False, True)
    toolkit, exits = show_with("edgechromium", tmp_path)
    assert (toolkit.create_window.called, exits) == (True, None)


def test_neither_a_starting_page_nor_an_open_dialog_holds_up_the_exit(env, tmp_path):
    command = [sys.executable, "-c", CLOSED_WHILE_BUSY]
    assert subprocess.run(command, env=env, cwd=tmp_path, timeout=PATIENCE_S).returncode == 0


def test_on_macos_a_page_from_a_file_may_load(tmp_path):
    frameworks = dict.fromkeys(("Foundation", "WebKit", "objc", "PyObjCTools"), MagicMock())
    with patch.dict(sys.modules, frameworks, AppKit=MagicMock(NSObject=object)):
        cocoa, decided = importlib.import_module("webview.platforms.cocoa"), []

        def respond():
            delegate = cocoa.BrowserView.BrowserDelegate()
            file = SimpleNamespace(canShowMIMEType=lambda: True, response=object)
            delegate.webView_decidePolicyForNavigationResponse_decisionHandler_(
                None, file, decided.append
            )

        with pytest.raises(AttributeError, match="allHeaderFields"):
            respond()
        show_with("wkwebview", tmp_path)
        respond()
    assert decided == [cocoa.WebKit.WKNavigationResponsePolicyAllow]
