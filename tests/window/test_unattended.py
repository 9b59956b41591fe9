"""Work that outlives the window, the core and the provider, and what the window says of it."""

import re
import shlex
import threading
from pathlib import Path

from playwright.sync_api import expect
from tests.support import x11
from tests.support.driver import PATIENCE_S, until
from tests.support.repositories import make_repository
from tests.support.requests import opening, text_of
from tests.support.resident import core_pid, crash_core, resident_pids
from tests.window.test_board import BoardPage
from tests.window.test_frame import until_guarded

from oarlock_core.scripted import Call, Reply


def open_inbox(window):
    window.page.get_by_role("navigation").get_by_role("button", name="Inbox").click()


def inbox_rows(window, status):
    return window.page.locator(f"[data-inbox={status}]")


def close_and_leave_running(window):
    x11.click_close(window)
    (question,) = until(lambda: x11.visible_windows(window)[1:], "the question")
    window.xdotool("windowfocus", "--sync", question, "key", "Return")
    assert window.process.wait(PATIENCE_S) == 0


def open_settings(window):
    window.open_settings()
    window.button("Unattended work").click()


class SixAgents:
    """Each appends a line to its own file twice. The reply depends on the request alone, so a
    request that is sent again gets the same one, and a call that runs again leaves a third line."""

    def __init__(self):
        self.go_on, self.held = threading.Event(), []

    def __call__(self, request):
        number = re.search(r"Job (\d)", opening(request))[1]
        step = sum(message["role"] == "assistant" for message in request["messages"])
        calls = [Call("bash", command=f"echo {word} >> {number}.log") for word in ("one", "two")]
        if number == "1":
            calls.insert(1, Call("ask_user", questions=[{"question": "Which colour?"}]))
        if step == 1 and number != "1" and not self.go_on.is_set():
            self.held.append(number)
            return Reply("Thinking it over.", hold=self.go_on)
        return Reply(calls=[calls[step]]) if step < len(calls) else Reply("Done.")


def test_six_tasks_outlive_the_window_the_core_and_an_outage(open_window, env, model, project):
    make_repository(project, {"README.md": "# Shop\n"})
    model.responder = agents = SixAgents()
    window = open_window(project)
    board = BoardPage(window)
    window.button("Board").click()
    window.button("Use project").click()
    for number in range(1, 7):
        board.create(f"Job {number}", f"test $(wc -l < {number}.log) = 2")
    window.button("Start all").click()
    board.press(board.dialog, "Start")
    # Four run at once, and the one that asks has given up its slot.
    until(lambda: len(agents.held) == 4, "four tasks to be in mid-answer")
    expect(board.card("Job 1")).to_contain_text("Waiting for you")
    expect(board.card("Job 6")).to_contain_text("Queued")

    close_and_leave_running(window)
    killed = crash_core(env)
    until(lambda: core_pid(env) not in (None, killed), "the core to start again")
    until(lambda: len(agents.held) == 8, "the tasks to resume with no client")
    model.go_down()
    agents.go_on.set()

    window = open_window()
    open_inbox(window)
    expect(inbox_rows(window, "waiting").first).to_contain_text("Anthropic is unavailable")
    asking = inbox_rows(window, "asking")
    expect(asking).to_contain_text("Which colour?")
    assert window.serious_accessibility_faults() == []
    model.come_up()
    expect(inbox_rows(window, "verified")).to_have_count(5)
    asking.get_by_role("textbox").fill("Teal")
    asking.get_by_role("button", name="Answer").click()
    expect(inbox_rows(window, "verified")).to_have_count(6)
    expect(window.page.get_by_role("region", name="While you were away")).to_contain_text(
        "Finished6"
    )
    assert window.serious_accessibility_faults() == []

    logs = Path(env["OARLOCK_HOME"]).rglob("[1-6].log")
    assert {log.name: log.read_text() for log in logs} == {
        f"{number}.log": "one\ntwo\n" for number in range(1, 7)
    }
    assert "Teal" in text_of(model.requests[-1])
    inbox_rows(window, "verified").first.get_by_role("button", name="Review").click()
    board = BoardPage(window)
    expect(board.detail).to_contain_text("Verified")
    expect(board.card("Verified", "Review")).to_have_count(6)


def test_a_wait_shows_in_the_conversation_the_sidebar_and_on_a_card(
    open_window, model, project, tmp_path
):
    make_repository(project, {"README.md": "# Shop\n"})
    window = open_window(project)
    page, board = window.page, BoardPage(window)
    model.responder = lambda request: Reply("Here.")
    window.turn("Hello")
    model.go_down()
    window.send("Still there?")
    expect(window.transcript).to_contain_text(re.compile(r"is unavailable; next try in \d+ sec"))
    paused = page.get_by_role("navigation").get_by_role("img", name="Paused")
    expect(paused).to_be_visible()
    assert window.serious_accessibility_faults() == []

    window.button("Board").click()
    window.button("Use project").click()
    board.create("Later")
    board.press(board.detail, "Start")
    expect(board.card("Later")).to_contain_text("Anthropic is unavailable")
    assert window.serious_accessibility_faults() == []

    # From another project the session stays in sight, and its own is not removed unasked.
    (tmp_path / "other").mkdir()
    window.open_folder(tmp_path / "other")
    expect(page.locator("[data-nav=working]")).to_have_text("Hello")
    window.button("project").hover()
    window.button("Actions for project").click()
    page.get_by_role("menuitem", name="Remove from list").click()
    expect(page.get_by_role("dialog")).to_contain_text("1 session in it is running or waiting")
    window.button("Cancel").click()
    page.locator("[data-nav=working]").click()
    model.come_up()
    expect(window.row("text")).to_have_text(["Here.", "Here."])
    expect(paused).to_have_count(0)


def test_a_cap_from_the_settings_asks_and_can_end_the_turn(open_window, model, project, oarlock):
    window = open_window(project)
    page = window.page
    open_settings(window)
    page.get_by_label("Model requests of a turn or task").fill("2")
    page.keyboard.press("Enter")
    oarlock("settings", "max_day_cost", "1234.5")
    expect(page.get_by_label("Cost of a day")).to_have_value("1,234.5")
    assert window.serious_accessibility_faults() == []
    window.button("Back to chat").click()
    model.responder = lambda _: Reply(calls=[Call("bash", command=f"echo {len(model.bodies)}")])
    window.send("Count")
    card = page.locator("[data-prompt=cap]")
    expect(card).to_contain_text("cap on model requests: 2")
    assert window.serious_accessibility_faults() == []
    window.button("Go on").click()
    expect(card).to_contain_text("cap on model requests: 4")
    open_inbox(window)
    inbox_rows(window, "asking").get_by_role("button", name="Stop here").click()
    expect(inbox_rows(window, "cancelled")).to_contain_text("cap on model requests: 4")
    assert len(model.bodies) == 4

    window.button("Open").click()
    expect(window.row("outcome")).to_contain_text("Stopped at the cap")
    expect(window.button("Inbox")).to_be_visible()  # With no count: its ending has been seen.


def test_what_was_refused_while_away_is_reported(open_window, model, project, tmp_path):
    notified, release = tmp_path / "notified", threading.Event()
    window = open_window(project)
    window.choose_mode("Ask")
    open_settings(window)
    command = f'echo "$OARLOCK_BODY" > {shlex.quote(str(notified))}'
    window.page.get_by_label("Notify command").fill(command)
    refuse = window.page.get_by_role("switch", name="refuse and go on")
    refuse.click()
    expect(refuse).to_be_checked()
    window.button("Back to chat").click()
    touch = Call("bash", command="touch made")
    model.add(Reply("Trying.", [touch], hold=release), Reply("I could not."))
    window.send("Make it")
    expect(window.row("text")).to_have_text("Trying.")
    expect(window.page.get_by_role("img", name="Running")).to_be_visible()
    until_guarded(window)
    close_and_leave_running(window)
    release.set()
    until(lambda: notified.exists() and "touch made" in notified.read_text(), "the notification")

    window = open_window()
    expect(window.row("refused")).to_contain_text("touch made")
    expect(window.row("call")).to_contain_text("while you were away, so it was refused")
    assert window.serious_accessibility_faults() == []
    assert not (project / "made").exists()


def test_a_moved_project_is_located_and_a_damaged_database_restored(
    open_window, env, model, project
):
    window = open_window(project)
    model.add(Reply(calls=[Call("write", path="a.txt", content="1")]), Reply("Written."))
    window.turn("Write")
    window.close()
    moved = project.rename(project.with_name("moved"))

    window = open_window()
    window.button("Locate…").click()
    window.answer_file_dialog("Open a project folder", moved)
    expect(window.page.locator("h1")).to_have_text("moved/Write")
    window.row("changes").get_by_role("button", name="Undo").click()
    until(lambda: not (moved / "a.txt").exists(), "the undo")
    window.close()
    until(lambda: not resident_pids(env), "the core to back up and exit")

    Path(env["OARLOCK_HOME"], "oarlock.db").write_bytes(b"not a database " * 1000)
    window = open_window()
    expect(window.page.get_by_role("alert")).to_contain_text("There is a backup from")
    assert window.serious_accessibility_faults() == []
    window.button("Restore from backup").click()
    expect(window.row("text")).to_have_text("Written.")
