"""What a window manager would do, on a display that has none."""

import ctypes
import re
import subprocess
from ctypes import c_int, c_long, c_ulong, c_void_p

CLIENT_MESSAGE = 33


class ClientMessage(ctypes.Structure):
    _fields_ = (
        ("type", c_int),
        ("serial", c_ulong),
        ("send_event", c_int),
        ("display", c_void_p),
        ("window", c_ulong),
        ("message_type", c_ulong),
        ("format", c_int),
        ("data", c_long * 17),
    )


def visible_windows(window):
    """Oldest first, so the main window comes before its dialogs."""
    search = ["xdotool", "search", "--onlyvisible", "--pid", str(window.process.pid), "--all"]
    return sorted(
        map(int, subprocess.run(search, env=window.env, capture_output=True).stdout.split())
    )


def geometry(window):
    report = window.xdotool("getwindowgeometry", "--shell", visible_windows(window)[0])
    return [
        int(re.search(rf"^{name}=(.+)", report, re.M)[1]) for name in ("X", "Y", "WIDTH", "HEIGHT")
    ]


def click_close(window):
    xlib = ctypes.CDLL("libX11.so.6")
    xlib.XOpenDisplay.restype = c_void_p
    display = c_void_p(xlib.XOpenDisplay(window.env["DISPLAY"].encode()))
    target = visible_windows(window)[0]
    message = ClientMessage(type=CLIENT_MESSAGE, window=target, format=32)
    message.message_type = xlib.XInternAtom(display, b"WM_PROTOCOLS", False)
    message.data[0] = xlib.XInternAtom(display, b"WM_DELETE_WINDOW", False)
    xlib.XSendEvent(display, c_ulong(target), False, c_long(0), ctypes.byref(message))
    xlib.XCloseDisplay(display)
