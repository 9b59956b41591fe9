import json
import re
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect
from tests.support.driver import CoreThread
from tests.support.requests import Conversations
from tests.support.seed_runs import seed_runs

from oarlock_core.protocol.traces import Run
from oarlock_core.scripted import Call, Failure, Reply
from oarlock_core.traces.storage import Tables

# Every frame that the page sends passes through JSON.stringify.
WATCH_PAYLOADS = """() => {
  const stringify = JSON.stringify;
  window.fetched = [];
  JSON.stringify = (value, ...rest) => {
    if (value?.method === "run.payload") fetched.push(value.params.part);
    return stringify(value, ...rest);
  };
}"""


class Runs:
    def __init__(self, window):
        self.window, self.page = window, window.page
        self.cards = self.page.get_by_role("button").filter(has=self.page.locator("time"))
        self.drawer = self.page.get_by_role("dialog")
        self.rows = self.page.get_by_role("treeitem")
        self.panel = self.page.get_by_role("region", name="Selected step")
        self.search = self.page.get_by_role("searchbox", name="Search runs")

    def show(self):
        self.window.open_settings()
        self.window.button("Runs").click()

    def open(self, text):
        self.cards.filter(has_text=text).click()

    def select(self, text):
        self.rows.filter(has_text=text).click()

    def close(self):
        self.page.keyboard.press("Escape")
        expect(self.drawer).to_have_count(0)


def make_history(model, project):
    plan = Call("update_plan", plan=[{"step": "Read the parser", "status": "in_progress"}])
    done = Call("update_plan", plan=[{"step": "Read the parser", "status": "completed"}])
    with CoreThread(model) as core:
        session = core.session(project, mode="ask")
        model.add(
            Reply("First I plan.", [plan]),
            Reply("Now the marker.", [Call("bash", command="touch marker")]),
            Reply("Filler.\n\n" * 80, [done]),
            Reply("More filler.\n\n" * 80),
        )
        session.send("Mend the parser\n" + "<b>row</b>\n" * 300)
        session.approve()
        session.wait()
        session.call("session.configure", title="Parser", model="claude-opus-5-6")
        session.turn("Switch models", Reply("word " * 3000))
        model.add(Reply("A short summary"))
        session.call("session.compact")
        core.session(project).turn("Doomed", Failure(400, "no such thing"))
        spawn = Call("spawn_agent", task_name="scout", message="Look about")
        lead = [Reply(calls=[spawn, Call("wait_agent")]), Reply("Done.")]
        model.responder = Conversations(**{"Delegate": lead, "Look about": [Reply("Found it.")]})
        core.session(project).turn("Delegate")


@pytest.mark.usefixtures("at_noon")
def test_runs_are_listed_opened_and_lead_to_their_messages(own_env, model, project, open_window):
    make_history(model, project)
    window = open_window(project)
    page, runs = window.page, Runs(window)
    page.evaluate(WATCH_PAYLOADS)
    runs.show()
    expect(runs.cards).to_have_count(6)
    expect(page.get_by_role("region", name="Today")).to_contain_text("Success rate83%")
    assert window.serious_accessibility_faults() == []

    page.get_by_role("radio", name="Failed").click()
    expect(runs.cards).to_have_text([re.compile("Doomed")])
    runs.open("Doomed")
    expect(runs.panel.get_by_role("alert")).to_contain_text("code:provider_rejected")
    window.button("Open the session").click()
    expect(window.row("outcome")).to_contain_text("no such thing")
    runs.show()
    page.get_by_role("radio", name="Failed").click()
    runs.search.fill("parser")
    expect(page.get_by_text("No run matches")).to_be_visible()
    page.get_by_role("radio", name="All").click()
    expect(runs.cards).to_have_count(3)

    # A run with no turn.
    expect(runs.cards.filter(has_text="Manual compaction")).not_to_contain_text("model call")
    runs.open("Manual compaction")
    expect(runs.rows).to_have_text([re.compile("^Compaction"), re.compile("^Summary")])
    expect(runs.panel).to_contain_text("Its result is in the conversation")
    runs.select("Summary")
    window.button("Response").click()
    expect(runs.panel).to_contain_text("A short summary")
    runs.close()

    runs.open("Switch models")
    expect(runs.rows.get_by_role("img", name="Missed the cache")).to_be_visible()
    expect(runs.panel.get_by_role("status")).to_contain_text(
        "The model changed since the call before.Beforeclaude-sonnet-5-6Nowclaude-opus-5-6"
    )
    runs.close()

    runs.open("4 model calls · 3 tool calls · $0.0")
    expect(runs.drawer).to_contain_text("Complete7 of 7 steps")
    runs.select("touch marker")
    expect(runs.rows.get_by_role("img", name="Approved by you")).to_be_visible()
    expect(runs.rows.get_by_role("img", name="Allowed without asking").first).to_be_visible()
    expect(runs.panel).to_contain_text("Output characters")
    expect(runs.panel).not_to_contain_text("Call id")
    window.button("Show all").click()
    expect(runs.panel).to_contain_text("Call id")

    runs.select("Call 2")
    expect(runs.panel).to_contain_text("Cache read")
    assert page.evaluate("fetched") == ["response"]
    window.button("Request").click()
    expect(runs.panel).to_contain_text("<b>row</b>")
    expect(runs.panel).to_contain_text(re.compile(r"The start of [\d,]+ characters"))
    expect(runs.panel).not_to_contain_text("First I plan.")
    window.button("Show all").click()
    expect(runs.panel).to_contain_text("First I plan.")
    assert window.serious_accessibility_faults() == []
    page.get_by_role("radio", name="Raw JSON").click()
    window.button("Show all").click()
    expect(window.button("Show all")).to_have_count(0)
    raw = "".join(runs.panel.locator("pre").all_text_contents())
    assert (raw[:5], json.loads(raw)) == ('{\n  "', model.requests[1])
    expect(runs.panel).to_contain_text("Stop reasonCalled tools")

    runs.panel.get_by_role("button", name="Response").click()
    assert page.evaluate("fetched") == ["response", "messages", "messages", "request", "request"]
    expect(page.get_by_text("Now the marker.")).to_be_in_viewport()
    runs.show()
    runs.open("4 model calls")
    runs.rows.filter(has_text="update_plan").last.click()
    window.button("Open the plan").click()
    expect(page.get_by_role("region", name="Plan")).to_be_in_viewport()

    runs.show()
    runs.open("Delegate")
    runs.rows.get_by_role("button", name="Open the sub-agent's run").click()
    expect(runs.drawer).to_contain_text("scoutSub-agent")
    expect(window.button("Lead: Delegate")).to_be_visible()
    window.button("Back").click()
    expect(runs.panel.get_by_role("heading", name="spawn_agent")).to_be_visible()
    runs.panel.get_by_role("button", name="Open the sub-agent's run").click()
    expect(runs.rows).to_have_count(1)
    window.button("Open message").click()
    expect(page.get_by_text("Read-only")).to_be_visible()
    expect(page.get_by_text("Found it.")).to_be_in_viewport()


def test_the_chat_outlives_the_trace_store_and_the_page_recovers(env, model, project, open_window):
    broken = Path(env["OARLOCK_HOME"], "traces.db")
    broken.parent.mkdir()
    broken.write_text("not a database " * 100)
    window = open_window(project)
    page, runs = window.page, Runs(window)
    model.add(Reply(calls=[Call("list")]), Reply("Still here."))
    window.send("Anybody there?")
    expect(page.get_by_text("Still here.")).to_be_visible()
    window.wait_until_idle()
    expect(page.get_by_role("alert")).to_have_count(0)
    runs.show()
    expect(page.get_by_role("alert")).to_contain_text("could not use its data")

    seed_runs(broken.parent / "mended", 150, steps=2500)
    (broken.parent / "mended/traces.db").replace(broken)
    window.button("Try again").click()
    runs.open("Anybody there?")
    expect(runs.drawer).to_contain_text("Incomplete")
    runs.close()

    # Thousands of spans, of which only those in view are in the page.
    runs.open("2500 model calls")
    expect(runs.rows.first).to_contain_text("Call 1")
    expect(page.get_by_role("tree")).to_be_focused()
    page.keyboard.press("End")
    expect(runs.rows.filter(has_text="file2500.txt")).to_be_in_viewport()
    assert runs.rows.count() < 100
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    expect(runs.rows.last).to_have_attribute("aria-expanded", "false")
    runs.close()

    more = window.button("Show earlier runs")
    more.click()
    expect(more).to_have_count(0)
    runs.search.fill(f"{149:032x}")
    expect(runs.cards).to_have_text([re.compile("Run 149")])

    # A date that cannot be drawn breaks this page alone.
    tables = Tables(broken)
    tables.runs.put(Run("f" * 32, "turn", "seeded", "/seeded", "Undrawable", "model", -1e18))
    tables.database.close()
    runs.search.fill("Undrawable")
    expect(page.get_by_role("alert")).to_contain_text("RangeError")
    assert all("RangeError" in error for error in window.errors)
    window.errors.clear()

    # The list and the drawer follow a run.
    first, second = threading.Event(), threading.Event()
    model.add(
        Reply(calls=[Call("list")]),
        Reply("Thinking", [Call("glob", pattern="*.md")], hold=first),
        Reply("Nearly", hold=second),
    )
    window.button("Back to chat").click()
    window.send("Take your time")
    runs.show()
    runs.open("Running")
    expect(runs.rows).to_have_count(3)
    first.set()
    expect(runs.rows).to_have_count(5)
    second.set()
    expect(runs.drawer).to_contain_text("Complete5 of 5 steps")
    expect(runs.rows.get_by_role("img", name="Running")).to_have_count(0)
    runs.close()
    expect(runs.cards.first).to_contain_text("Completed")
