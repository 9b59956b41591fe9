"""What pywebview leaves open on Qt: navigation, new windows, devices and the context menu."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QPoint, Qt, QTimer, QUrl
from PySide6.QtGui import QColor
from PySide6.QtWebEngineCore import (
    QWebEngineNavigationRequest,
    QWebEnginePage,
    QWebEngineSettings,
)
from PySide6.QtWidgets import QApplication, QMenu

GRANTS_DEVICES = "--use-fake-ui-for-media-stream"


def prepare() -> None:
    """Must run before the web engine starts, which reads its flags once."""
    if os.geteuid() == 0:
        os.environ["QTWEBENGINE_DISABLE_SANDBOX"] = "1"  # Chromium refuses to sandbox root.
    os.environ["QT_API"] = "pyside6"
    QApplication.setApplicationName("Oarlock")

    from webview.platforms import qt
    from webview.util import environ_append

    def append_safe_flags(key: str, *flags: str) -> None:
        environ_append(key, *(flag for flag in flags if flag != GRANTS_DEVICES))

    vars(qt)["environ_append"] = append_safe_flags


def secure(native: Any, page_url: str) -> None:
    page = native.webview.page()
    allowed = QUrl(page_url)

    def guard(request: QWebEngineNavigationRequest) -> None:
        if not (request.isMainFrame() and request.url() == allowed):
            request.reject()

    page.navigationRequested.connect(guard)
    page.nav_handler = None  # It would hand any new window's address to the browser.
    page.featurePermissionRequested.disconnect()
    page.permissionRequested.connect(lambda permission: permission.deny())


def furnish(native: Any, background: str, labels: Mapping[str, str]) -> Callable[[], None]:
    """Returns a function, safe on any thread, that marks the window in the task bar."""
    view = native.webview
    page = view.page()
    page.setBackgroundColor(QColor(background))
    page.settings().setAttribute(QWebEngineSettings.WebAttribute.JavascriptCanAccessClipboard, True)
    page.renderProcessTerminated.connect(lambda *_: QTimer.singleShot(500, view, view.reload))

    def show_menu(point: QPoint) -> None:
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
            item = page.action(web_action)
            item.setText(labels.get(name, item.text()))
            menu.addAction(item)
        menu.popup(view.mapToGlobal(point))

    view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    view.customContextMenuRequested.connect(show_menu)
    view.setFocus()
    return lambda: native.create_window_trigger.emit(lambda: QApplication.alert(native))
