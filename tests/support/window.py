"""Opens the real window on a virtual display, and drives it with Playwright."""

import contextlib
import os
import re
import socket
import subprocess
from pathlib import Path

from playwright.sync_api import expect

from .driver import PATIENCE_S, until
from .ports import reserved_port

AXE = Path(__file__).parents[2] / "ui/node_modules/axe-core/axe.min.js"
# Text that is fading in has too little contrast, and may begin to at any moment.
AXE_WITHOUT_MOTION = """async () => {
  const still = new CSSStyleSheet();
  still.replaceSync("* { animation-duration: 0s !important; animation-delay: 0s !important }");
  document.adoptedStyleSheets = [still];
  return axe.run({ resultTypes: ["violations"] }).finally(() => document.adoptedStyleSheets = []);
}"""
expect.set_options(timeout=PATIENCE_S * 500)


@contextlib.contextmanager
def virtual_display():
    reader, writer = os.pipe()
    command = [
        "Xvfb",
        "-displayfd",
        str(writer),
        "-screen",
        "0",
        "1600x1000x24",
        "-noreset",  # Or it restarts, refusing windows, whenever its last one closes.
        "-nolisten",
        "tcp",
    ]
    with subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as server:
        os.close(writer)
        try:
            with open(reader) as announcement:
                yield f":{announcement.readline().strip()}"
        finally:
            server.terminate()


class Window:
    """`errors` holds what the page threw, or logged as an error."""

    def __init__(self, playwright, env, *arguments, program=("oarlock",)):
        self.errors = []
        with reserved_port() as port:
            self.env = env | {"OARLOCK_DEBUG_PORT": str(port)}
            command = [*program, *map(str, arguments)]
            self.process = subprocess.Popen(command, env=self.env, cwd=env["HOME"])
            try:
                self._attach(playwright, port)
            except BaseException:
                self.close()
                raise

    def _attach(self, playwright, port):
        def listening():
            assert self.process.poll() is None, "the window did not open"
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        until(listening, "the window")
        browser = playwright.chromium.connect_over_cdp(
            f"http://127.0.0.1:{port}", no_defaults=True, timeout=PATIENCE_S * 1000
        )
        (context,) = browser.contexts
        self.page = page = context.pages[0] if context.pages else context.wait_for_event("page")
        page.set_default_timeout(PATIENCE_S * 500)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.locator("h1").first.wait_for(timeout=PATIENCE_S * 1000)

    @property
    def composer(self):
        return self.page.locator("main textarea").last

    @property
    def transcript(self):
        return self.page.get_by_role("region", name="Conversation")

    def send(self, text):
        self.composer.fill(text)
        self.composer.press("Enter")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def open_settings(self):
        """From the sidebar, since a notice with a button of that name may come at any moment."""
        self.page.get_by_role("navigation").get_by_role(
            "button", name="Settings", exact=True
        ).click()

    def open_folder(self, folder):
        """As the bridge does when `oarlock FOLDER` is run while the window is open."""
        message = {"kind": "opened", "opening": str(folder)}
        self.page.evaluate("(message) => oarlockReceive([message])", message)

    def turn(self, text):
        """Sends a message to an idle session, and waits for its turn to end."""
        self.send(text)
        expect(self.composer).to_have_value("")
        self.wait_until_idle()

    def row(self, kind):
        """The transcript's rows of one kind, such as `user`, `text`, `call` or `plan`."""
        return self.page.locator(f"[data-row={kind}]")

    @property
    def approval(self):
        return self.page.locator("[data-prompt=approval]")

    def command(self, words):
        """Runs the palette's first match. Commands answer to their English ids in any language."""
        self.page.keyboard.press("Control+k")
        self.page.get_by_role("dialog").get_by_role("combobox").fill(words)
        self.page.keyboard.press("Enter")

    def choose_mode(self, name):
        self.page.get_by_role("button", name="Permission mode").click()
        self.page.get_by_role("menuitemradio", name=re.compile(f"^{name}")).click()
        expect(self.button(f"Permission mode: {name}")).to_be_visible()

    def wait_until_idle(self):
        expect(self.row("pending")).to_have_count(0)
        expect(self.page.locator("[data-activity]")).to_have_count(0)

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.check_output(command, env=self.env, text=True, timeout=PATIENCE_S)

    def answer_file_dialog(self, title, path):
        dialog = self.xdotool("search", "--sync", "--onlyvisible", "--name", title).split()[-1]
        self.xdotool("windowfocus", "--sync", dialog, "key", "ctrl+a", "type", "--delay", 1, path)
        self.xdotool("key", "Return")

    def resize(self, width, height=900):
        found = self.xdotool("search", "--onlyvisible", "--pid", self.process.pid, "--all").split()
        self.xdotool("windowsize", found[-1], width, height)
        size = [width, height]
        until(lambda: self.page.evaluate("[innerWidth, innerHeight]") == size, "the new size")

    def serious_accessibility_faults(self):
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text())
        report = self.page.evaluate(AXE_WITHOUT_MOTION)
        return [
            (fault["id"], node["html"][:200])
            for fault in report["violations"]
            for node in fault["nodes"]
            if fault["impact"] in ("serious", "critical")
        ]

    def close(self):
        self.process.terminate()
        self.process.wait(PATIENCE_S)
