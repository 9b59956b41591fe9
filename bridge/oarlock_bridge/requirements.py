"""Whether this machine can show the window. Qt aborts the process where it cannot."""

import ctypes
import importlib.util
import os
import sys
from pathlib import Path

PAGE = Path(__file__).resolve().parent / "page" / "index.html"

# Shared libraries that Qt's wheels expect of the system, and Debian's packages for them.
ENGINE_LIBRARIES = {
    "libnss3.so": "libnss3",
    "libasound.so.2": "libasound2",
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libgbm.so.1": "libgbm1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgssapi_krb5.so.2": "libgssapi-krb5-2",
    "libXcomposite.so.1": "libxcomposite1",
    "libXdamage.so.1": "libxdamage1",
    "libXrandr.so.2": "libxrandr2",
    "libXtst.so.6": "libxtst6",
    "libxcb-dri3.so.0": "libxcb-dri3-0",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbfile.so.1": "libxkbfile1",
}
X11_LIBRARIES = {
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}
RENAMED = " (from Debian 13 and Ubuntu 24.04 on, libasound2 is libasound2t64)"
HEADLESS_HINT = "`oarlock run PROMPT` works without a window."


def window_problem() -> str | None:
    """The first cause that keeps the window from opening, with its remedy."""
    if not PAGE.is_file():
        return (
            "The window's page is not built. In the source folder, run `scripts/run`, or "
            "`npm ci --ignore-scripts && npm run build` in ui/."
        )
    return _linux_problem() if sys.platform == "linux" else None


def _linux_problem() -> str | None:
    if importlib.util.find_spec("PySide6") is None:
        return "Qt is not installed. Run `pip install 'pywebview[pyside6]'` in this environment."
    default_platform = "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    on_x11 = (os.environ.get("QT_QPA_PLATFORM") or default_platform) == "xcb"
    libraries = ENGINE_LIBRARIES | X11_LIBRARIES if on_x11 else ENGINE_LIBRARIES
    if missing := [name for name in libraries if not _loads(name)]:
        packages = " ".join(libraries[name] for name in missing)
        return (
            f"System libraries that Qt needs are missing: {', '.join(missing)}. On Debian or "
            f"Ubuntu, run `sudo apt-get install {packages}`"
            f"{RENAMED if 'libasound2' in packages else ''}. {HEADLESS_HINT}"
        )
    if not on_x11:
        return None
    if not (display := os.environ.get("DISPLAY")):
        return (
            "There is no display: neither DISPLAY nor WAYLAND_DISPLAY is set. Start Oarlock "
            f"from a desktop session. {HEADLESS_HINT}"
        )
    if not _display_answers():
        return f"The display {display} cannot be reached. Check DISPLAY. {HEADLESS_HINT}"
    return None


def _loads(library: str) -> bool:
    """Cheap at launch, where Qt is about to load the same libraries."""
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _display_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    # Left open: an X server that loses its only client resets, and would turn Qt away meanwhile.
    return not xcb.xcb_connection_has_error(connection)
