"""The page hands its place and drafts to the bridge, which writes them some time later."""

import json
from pathlib import Path

from tests.support.driver import until


def until_remembered(window, holds):
    file = Path(window.env["OARLOCK_HOME"], "window.json")

    def remembered():
        page = file.exists() and json.loads(file.read_text()).get("page")
        return page and holds(page)

    until(remembered, "the page to be remembered")


def until_draft_is_saved(window, text):
    until_remembered(window, lambda page: text in [d["text"] for d in page["drafts"].values()])
