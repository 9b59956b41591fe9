"""Requests to the user's desktop: the browser, the file manager and notifications."""

import html
import subprocess
import sys
import webbrowser
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .relay import HostError

LINK_SCHEMES = {"http", "https", "mailto"}


def open_link(url: str) -> None:
    try:
        allowed = urlsplit(url).scheme in LINK_SCHEMES and url.isprintable() and url == url.strip()
    except ValueError:
        allowed = False
    if not allowed:
        raise HostError("link_refused", url=url)
    if not webbrowser.open(url):
        raise HostError("no_browser", url=url)


def reveal(path: str) -> None:
    """Shows the file in its folder. Opening it could run it, and an agent may have written it."""
    target = Path(path)
    if not target.is_absolute() or not target.exists():
        raise HostError("file_missing", path=path)
    try:
        if sys.platform == "darwin":
            subprocess.Popen(["/usr/bin/open", "-R", target])
        elif sys.platform == "win32":
            subprocess.Popen(["explorer.exe", "/select,", target])
        elif not _call_bus("FileManager1", "ShowItems", "ass", [target.as_uri()], ""):
            subprocess.Popen(["xdg-open", target.parent], stdin=subprocess.DEVNULL)
    except OSError as error:
        raise HostError("no_file_manager", path=path) from error


def notify(title: str, body: str, native_window: Any) -> None:
    """Best effort: a desktop without notifications is no error."""
    if sys.platform == "darwin":
        # Part of the system. The text goes as arguments, so it is never read as a script.
        script = "on run a\ndisplay notification (item 2 of a) with title (item 1 of a)\nend run"
        subprocess.run(["/usr/bin/osascript", "-e", script, "--", title, body], check=False)
    elif sys.platform == "win32":
        import time

        from System.Windows.Forms import NotifyIcon, ToolTipIcon

        icon = NotifyIcon()
        icon.Icon, icon.Visible = native_window.Icon, True
        icon.ShowBalloonTip(5000, title, body, ToolTipIcon.Info)
        time.sleep(6)
        icon.Dispose()
    else:
        markup = html.escape(body, quote=False)
        _call_bus(
            "Notifications", "Notify", "susssasa{sv}i", "Oarlock", 0, "", title, markup, [], {}, -1
        )


def _call_bus(service: str, method: str, signature: str, *arguments: object) -> bool:
    """Calls a freedesktop service on the session bus, and says whether it answered."""
    from jeepney import DBusAddress, MessageType, new_method_call
    from jeepney.io.blocking import open_dbus_connection

    name = f"org.freedesktop.{service}"
    address = DBusAddress(f"/org/freedesktop/{service}", bus_name=name, interface=name)
    try:
        with open_dbus_connection() as bus:
            call = new_method_call(address, method, signature, arguments)
            reply = bus.send_and_get_reply(call, timeout=5)
    except (OSError, KeyError, ValueError, RuntimeError):
        return False
    return bool(reply.header.message_type == MessageType.method_return)
