"""Lets Qt reach the desktop's input method."""

from collections.abc import Mapping


def input_method_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Qt's wheels have no plugin for Fcitx, so Chinese could not be typed. Fcitx 5 speaks IBus."""
    fallback = "" if environment.get("WAYLAND_DISPLAY") else environment.get("XMODIFIERS", "")
    if "fcitx" in (environment.get("QT_IM_MODULE") or fallback):
        return {"QT_IM_MODULE": "ibus", "IBUS_USE_PORTAL": "1"}
    return {}
