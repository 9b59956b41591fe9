"""A goal, from a message in a room to a branch whose checks pass."""

import json
import subprocess
import sys
import threading
from collections import Counter
from dataclasses import replace

from playwright.sync_api import expect
from tests.support.board import shell
from tests.support.calls import bash
from tests.support.driver import CoreProcess, until
from tests.support.repositories import git, make_repository
from tests.support.resident import core_pid, crash_core
from tests.support.rooms import RoomClient, Team, propose
from tests.window.test_unattended import close_and_leave_running, inbox_rows, open_inbox

from oarlock_core.scripted import Reply, team_demo


class HeldStory:
    """The demo's, in which the reviews wait until the test lets them go on."""

    def __init__(self):
        self.go_on, self.held = threading.Event(), 0

    def __call__(self, request):
        reply = replace(team_demo.respond(request), delay=0)
        if "Review card" in json.dumps(request["messages"][0]):
            self.held += 1
            return replace(reply, hold=self.go_on)
        return reply


def open_room(window, name):
    window.page.locator(f"[data-room='{name}']").get_by_role("button").first.click()


def test_a_goal_outlives_the_window_and_the_core(open_window, env, model, project):
    make_repository(project, team_demo.FILES)
    team = Team(model)
    model.responder = story = HeldStory()
    window = open_window(project)
    page = window.page
    window.button("Board").click()
    window.button("Use project").click()
    open_room(window, "Main room")
    window.composer.press_sequentially("@le")
    expect(page.get_by_role("option", name="lead")).to_be_visible()
    window.composer.press("Tab")
    expect(window.composer).to_have_value("@lead ")
    window.send(f"@lead {team_demo.GOAL}")
    proposal = page.locator("[data-post=proposal]")
    expect(proposal).to_contain_text("after #1")
    window.button("Edit #2").click()
    proposal.get_by_label("Description").fill("Add `money.py`, and keep it short.")
    assert window.serious_accessibility_faults() == []
    window.button("Start 5 cards").click()
    until(lambda: story.held == 3, "the three cards that wait for none to be in review")
    expect(page.locator("[data-working]")).to_contain_text("Reviewing #1")

    close_and_leave_running(window)
    killed = crash_core(env)
    until(lambda: core_pid(env) not in (None, killed), "the core to start again")
    story.go_on.set()
    with CoreProcess(model, env) as core:
        room = RoomClient(core, project)
        until(lambda: len(room.posts("card_landed")) > 2, "three cards")
        room.settle()
        posts, goal = room.posts(), room.goal()
    assert Counter(post["kind"] for post in posts) == {
        "text": 3,
        "proposal": 1,
        "goal_started": 1,
        "goal_ended": 1,
        "changes": 1,
        "approved": 5,
        "card_returned": 1,
        "card_landed": 5,
    }
    assert team.heard("lead") == [post["position"] for post in posts if post["author"] != "lead"]
    assert "keep it short" in json.dumps(team.requests(team_demo.CARDS[1].title))
    assert git(project, "rev-list", "--count", "main") == "1"
    assert git(project, "branch", "--format=%(refname:short)").split() == ["main", goal["branch"]]

    window = open_window()
    page = window.page
    open_inbox(window)
    inbox_rows(window, "verified").get_by_role("button", name="Review").click()
    expect(page.locator("[data-post=goal_ended]")).to_contain_text("All their checks pass")
    closing = page.locator("[data-post=text]").last
    expect(closing).to_contain_text("Every card has landed")
    assert window.serious_accessibility_faults() == []
    closing.get_by_role("button", name="Open the session behind it").click()
    expect(window.transcript).to_contain_text("Every card has landed")
    window.button("Back to the room").click()

    window.button("Search this room").click()
    page.get_by_role("dialog").get_by_role("combobox").fill("fraction")
    page.get_by_role("option").click()
    page.locator("[data-post=changes]").get_by_role("button", name="#1").click()
    card = page.get_by_role("complementary", name="Task 1")
    expect(card).to_contain_text("builder")
    card.get_by_role("button", name="Main room").click()

    window.button("Jump to latest").click()
    window.button("Review the branch").click()
    whole = page.get_by_role("complementary", name="Task 6")
    expect(whole).to_contain_text("Verified")
    whole.get_by_role("button", name="Merge").click()
    page.get_by_role("dialog").get_by_role("button", name="Merge", exact=True).click()
    expect(whole).to_contain_text("Merged")
    tests = subprocess.run([sys.executable, "-Bm", "unittest"], cwd=project, capture_output=True)
    assert (tests.returncode, b"Ran 5 tests" in tests.stderr) == (0, True)
    assert team_demo.ON_MONEY + team_demo.ON_DEBTS in (project / "README.md").read_text()

    window.button("Workbench").click()
    window.button("Search").click()
    page.get_by_role("dialog").get_by_role("combobox").fill("keep it short")
    page.get_by_role("option").filter(has_not_text="reviewer").first.click()
    expect(page.get_by_role("complementary", name="Task 2")).to_be_visible()
    expect(window.transcript).to_contain_text("keep it short")

    window.button("Teammates").click()
    window.button("Edit reviewer").click()
    page.get_by_label("Notes").fill("Mind the cents.")
    window.button("Save").click()
    expect(page.get_by_role("region", name="reviewer")).to_contain_text("Mind the cents.")
    window.button("Archive builder").click()
    window.button("Restore builder").click()
    window.button("Write to builder").click()
    expect(page.get_by_text("Talk to builder")).to_be_visible()
    assert window.serious_accessibility_faults() == []


def test_a_room_shows_a_question_and_fixes_that_nobody_reviewed(open_window, model, project):
    make_repository(project, {"README.md": ""})
    team = Team(model)
    team.script("lead", *propose({"title": "a", "after": [], "checks": ["test -f a"]}), "Done.")
    asks = bash("echo 1 > a", access={"hosts": ["example.invalid"], "reason": "A package"})
    team.script("a", Reply(calls=[asks]), "Done.", *shell("echo 2 > a"), *shell("echo 3 > a"))
    team.script("review a", *["`a:1` is too small.\n[changes]"] * 2)
    window = open_window(project)
    page = window.page
    window.button("Board").click()
    window.button("Use project").click()
    open_room(window, "Main room")
    window.send("@lead Make a.")
    page.get_by_role("button", name="Start 1 card").click()
    places = (
        "[data-room='Main room']",
        "[data-step]",
        "[data-working]",
        "aside[aria-label=Members]",
    )
    for place in places:
        expect(page.locator(place)).to_contain_text("Waiting for you")
    page.get_by_role("button", name="Allow once").click()
    expect(page.locator("[data-post=goal_ended]")).to_contain_text("#1 landed with last fixes")
