"""How Qt draws: without a graphics device it would emulate OpenGL, which is slow."""

from collections.abc import Mapping
from pathlib import Path

GRAPHICS_DEVICES = ("dri/renderD*", "nvidia0", "dxg")  # The last is WSL's.
FLAGS = "QTWEBENGINE_CHROMIUM_FLAGS"


def drawing_variables(
    environment: Mapping[str, str], devices: Path = Path("/dev")
) -> dict[str, str]:
    """A backend that the user has chosen is left alone."""
    if "QT_QUICK_BACKEND" in environment or any(any(devices.glob(d)) for d in GRAPHICS_DEVICES):
        return {}
    flags = f"{environment.get(FLAGS, '')} --disable-gpu".strip()
    return {"QT_QUICK_BACKEND": "software", FLAGS: flags}
