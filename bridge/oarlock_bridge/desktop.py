"""Requests to the user's desktop: the browser, the file manager and notifications."""

import html
import os
import shlex
import subprocess
import sys
import threading
import webbrowser
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .relay import HostError

LINK_SCHEMES = {"http", "https", "mailto"}
FAILS_WITHIN = 2.0


def open_link(environment: Mapping[str, str], url: str) -> None:
    try:
        allowed = urlsplit(url).scheme in LINK_SCHEMES and url.isprintable() and url == url.strip()
    except ValueError:
        allowed = False
    if not allowed:
        raise HostError("link_refused", url=url)
    if sys.platform == "linux":
        # Not `webbrowser`, which would pass on the variables that Qt has set in this process.
        opened = any(_start(command, environment) for command in _browsers(environment, url))
    else:
        opened = webbrowser.open(url)
    if not opened:
        raise HostError("no_browser", url=url)


def _browsers(environment: Mapping[str, str], url: str) -> Iterator[list[str]]:
    """BROWSER lists commands, in which `%s` may mark the place of the address."""
    for command in [*environment.get("BROWSER", "").split(os.pathsep), "xdg-open"]:
        if "%s" in command:
            yield [word.replace("%s", url) for word in shlex.split(command)]
        elif command:
            yield [*shlex.split(command), url]


def _start(command: list[str], environment: Mapping[str, str]) -> bool:
    """A program that is still running after a moment counts as started. It outlives Oarlock."""
    try:
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError:
        return False
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    waiter.join(FAILS_WITHIN)
    return not process.returncode


def reveal(environment: Mapping[str, str], path: str) -> None:
    """Shows the file in its folder. Opening it could run it, and an agent may have written it."""
    target = Path(path)
    if not target.is_absolute() or not target.exists():
        raise HostError("file_missing", path=path)
    if sys.platform == "darwin":
        shown = _start(["/usr/bin/open", "-R", path], environment)
    elif sys.platform == "win32":
        explorer = os.path.expandvars(r"%SystemRoot%\explorer.exe")
        _start([explorer, "/select,", str(target)], environment)
        shown = True  # Explorer exits with 1 even when it has succeeded.
    else:
        shown = _call_bus("FileManager1", "ShowItems", "ass", [target.as_uri()], "")
        shown = shown or _start(["xdg-open", str(target.parent)], environment)
    if not shown:
        raise HostError("no_file_manager", path=path)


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
