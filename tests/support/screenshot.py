"""Takes the README's picture: the demo, in the real window."""

import contextlib
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from oarlock_core.scripted import ScriptedServer

from .environment import clean_environment
from .window import Window, virtual_display

PICTURE = Path(__file__).parents[2] / "docs/images/workbench.png"

with (
    tempfile.TemporaryDirectory() as root,
    ScriptedServer() as unused,
    virtual_display() as display,
    sync_playwright() as playwright,
):
    env = clean_environment(Path(root), unused) | {"DISPLAY": display}
    with contextlib.closing(Window(playwright, env, "demo")) as window:
        window.resize(1280, 930)
        window.button("Send").click()
        expect(window.row("changes")).to_be_visible()
        expect(window.page.locator("[data-tool=edit] [style*=keyword]").first).to_be_visible()
        window.page.mouse.move(0, 0)
        window.page.screenshot(path=PICTURE, animations="disabled")
print(PICTURE)
