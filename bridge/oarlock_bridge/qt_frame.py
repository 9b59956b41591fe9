"""The frame on Linux, and what pywebview leaves open on Qt: navigation, new windows, devices."""

import logging
import os
import queue
import sys
from collections.abc import Callable
from typing import Any

import webview
from PySide6.QtCore import (
    QBuffer,
    QByteArray,
    QLibraryInfo,
    QLocale,
    QPoint,
    QRect,
    Qt,
    QTimer,
    QtMsgType,
    QTranslator,
    QUrl,
    qInstallMessageHandler,
)
from PySide6.QtGui import QColor
from PySide6.QtWebEngineCore import (
    QWebEngineNavigationRequest,
    QWebEnginePage,
    QWebEngineScript,
    QWebEngineSettings,
)
from PySide6.QtWidgets import QApplication, QMenu, QMessageBox

from .drawing import FLAGS, drawing_variables
from .frame import WindowFrame
from .input_method import input_method_variables
from .preview_script import PREVIEW_SCRIPT
from .qt_names import stand_in_for_qtpy
from .requirements import HEADLESS_HINT, PAGE

GRANTS_DEVICES = "--use-fake-ui-for-media-stream"
# Or a busy page piles up some 150 MB of garbage between collections. The initial size
# spares the start its collections.
COLLECTS_EARLY = "--js-flags=--optimize-for-size,--initial-old-space-size=48"
# For the Preview pane. The content policy holds its own frame to this machine.
FRAME_SCHEMES = ("http", "https", "about", "blob", "data")

logger = logging.getLogger(__name__)


class QtFrame(WindowFrame):
    _question: QMessageBox | None = None

    @property
    def _native(self) -> Any:
        return self.window.native

    def show(self) -> None:
        _start_qt()
        _adapt_pywebview()
        self.window.events.before_show += self._furnish
        webview.start(gui="qt", icon=str(PAGE.with_name("icon.svg")))

    def _furnish(self) -> None:
        native = self._native
        view = native.webview
        page = view.page()
        _secure(page, QUrl(self._url))
        page.profile().scripts().insert(_preview_script())
        page.setBackgroundColor(QColor(self._background))
        clipboard = QWebEngineSettings.WebAttribute.JavascriptCanAccessClipboard
        page.settings().setAttribute(clipboard, True)
        # The first is for the Preview pane's frame, and without the second it keeps the page from
        # its own scripts. The content policy still lets the page load nothing else.
        attribute = QWebEngineSettings.WebAttribute
        page.settings().setAttribute(attribute.LocalContentCanAccessRemoteUrls, True)
        page.settings().setAttribute(attribute.LocalContentCanAccessFileUrls, True)
        page.renderProcessTerminated.connect(lambda *_: QTimer.singleShot(500, view, view.reload))
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(self._show_menu)
        view.setFocus()
        self._handle_signals()  # No sooner, or pywebview's own handler would replace ours.
        # Qt brings a window back from a screen that has gone, and ignores damaged bytes.
        geometry = str(self._saved.get("geometry")).encode(errors="replace")
        native.restoreGeometry(QByteArray.fromBase64(geometry))

    def _show_menu(self, point: QPoint) -> None:
        view = self._native.webview
        request = view.lastContextMenuRequest()
        action = QWebEnginePage.WebAction
        actions = {"copy": action.Copy} if request.selectedText() else {}
        if request.isContentEditable():
            actions = {"cut": action.Cut, "copy": action.Copy, "paste": action.Paste}
        if not actions:
            return
        menu = QMenu(view)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for name, web_action in actions.items():
            item = view.page().action(web_action)
            item.setText(self._labels.get(name, item.text()))
            menu.addAction(item)
        menu.popup(view.mapToGlobal(point))

    def bring_forward(self) -> None:
        def present(native: Any) -> None:
            native.setWindowState(native.windowState() & ~Qt.WindowState.WindowMinimized)
            native.raise_()
            native.activateWindow()

        self._on_gui_thread(present)

    def ask_for_attention(self) -> None:
        self._on_gui_thread(QApplication.alert)

    def capture(self, x: int, y: int, width: int, height: int) -> str | None:
        pictures: queue.SimpleQueue[Any] = queue.SimpleQueue()
        area = QRect(x, y, width, height)
        self._on_gui_thread(lambda native: pictures.put(native.webview.grab(area).toImage()))
        pictures.get().save(png := QBuffer(), "PNG")
        return png.data().toBase64().toStdString()

    def _on_gui_thread(self, act: Callable[[Any], None]) -> None:
        self.window.events.shown.wait()
        native = self._native
        native.create_window_trigger.emit(lambda: act(native))

    def _geometry(self) -> object:
        return self._native.saveGeometry().toBase64().toStdString()

    def _close_or_ask(self, ask: bool) -> bool:
        """The question does not block, so that a signal can still close the window."""
        if self._question:
            self._question.close()
        if not ask:
            return True
        self._question = box = QMessageBox(self._native)
        box.setWindowTitle("Oarlock")
        box.setText(f"<b>{self._labels['quitQuestion']}</b>")
        box.setInformativeText(self._labels["quitDetail"])
        stop = box.addButton(self._labels["quit"], QMessageBox.ButtonRole.DestructiveRole)
        stop.clicked.connect(self._stop_and_leave, Qt.ConnectionType.QueuedConnection)
        leave = box.addButton(self._labels["leaveRunning"], QMessageBox.ButtonRole.AcceptRole)
        leave.clicked.connect(self.leave, Qt.ConnectionType.QueuedConnection)
        box.addButton(self._labels["stay"], QMessageBox.ButtonRole.RejectRole)
        box.setDefaultButton(leave)
        box.open()
        return False


def _start_qt() -> None:
    """Where Qt cannot reach a screen it aborts, and the log alone would say why."""
    if sys.platform == "linux" and os.geteuid() == 0:
        os.environ["QTWEBENGINE_DISABLE_SANDBOX"] = "1"  # Chromium refuses to sandbox root.
    os.environ.update(input_method_variables(os.environ) | drawing_variables(os.environ))
    os.environ[FLAGS] = f"{COLLECTS_EARLY} {os.environ.get(FLAGS, '')}".strip()
    said: list[str] = []

    def listen(kind: QtMsgType, context: object, message: str) -> None:
        logger.warning("Qt: %s", message)
        if kind == QtMsgType.QtFatalMsg:
            cause = "\n".join(said) or message
            print(f"oarlock: Qt cannot open a window.\n{cause}\n{HEADLESS_HINT}", file=sys.stderr)
            os._exit(1)
        said.append(message)

    QApplication.setApplicationName("Oarlock")
    QApplication.setDesktopFileName("oarlock")
    # Not for longer: on Chromium's threads, a handler in Python could deadlock.
    qInstallMessageHandler(listen)
    application = QApplication(["oarlock"])
    qInstallMessageHandler(None)
    dialog_words = QTranslator(application)
    folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    if dialog_words.load(QLocale(), "qtbase", "_", folder):
        application.installTranslator(dialog_words)


def _adapt_pywebview() -> None:
    """Must run before the web engine starts, which reads its flags once."""
    stand_in_for_qtpy()
    from webview.platforms import qt
    from webview.util import environ_append

    def append_safe_flags(key: str, *flags: str) -> None:
        environ_append(key, *(flag for flag in flags if flag != GRANTS_DEVICES))

    def log_console(page: object, level: object, message: str, line: int, source: str) -> None:
        if not source.startswith("http"):  # What a previewed page prints is not ours to keep.
            logger.warning("page: %s", message)

    vars(qt)["environ_append"] = append_safe_flags
    page_class: Any = qt.BrowserView.WebPage
    page_class.javaScriptConsoleMessage = log_console


def _preview_script() -> QWebEngineScript:
    script = QWebEngineScript()
    script.setSourceCode(PREVIEW_SCRIPT)
    script.setRunsOnSubFrames(True)
    script.setWorldId(QWebEngineScript.ScriptWorldId.MainWorld)
    script.setInjectionPoint(QWebEngineScript.InjectionPoint.DocumentCreation)
    return script


def _secure(page: Any, allowed: QUrl) -> None:
    def guard(request: QWebEngineNavigationRequest) -> None:
        url = request.url()
        if not (url == allowed if request.isMainFrame() else url.scheme() in FRAME_SCHEMES):
            request.reject()

    page.navigationRequested.connect(guard)
    page.nav_handler = None  # It would hand any new window's address to the browser.
    page.featurePermissionRequested.disconnect()
    page.permissionRequested.connect(lambda permission: permission.deny())
