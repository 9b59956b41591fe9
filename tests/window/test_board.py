import re
from pathlib import Path

from playwright.sync_api import expect
from tests.support.board import Agents, BoardClient, held, shell
from tests.support.driver import CoreProcess, CoreThread, until
from tests.support.repositories import commit, git, make_repository
from tests.window.memory import until_remembered

from oarlock_core.scripted import Call, Reply

FILES = {"greeting.txt": "hello\n", "total.txt": "1\n", "README.md": "# Shop\n"}


class BoardPage:
    def __init__(self, window):
        self.window, self.page, self.button = window, window.page, window.button
        self.dialog = self.page.get_by_role("dialog").last
        self.detail = self.page.get_by_role("complementary", name=re.compile(r"Task \d"))

    def column(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def card(self, title, column=None):
        within = self.column(column) if column else self.page
        return within.locator("[data-card] > button").filter(has_text=title)

    def press(self, within, name):
        within.get_by_role("button", name=name, exact=True).click()

    def create(self, title, checks="", labels=""):
        self.button("New task").click()
        for name, value in (("Title", title), ("Checks", checks), ("Labels", labels)):
            self.dialog.get_by_label(name, exact=True).fill(value)
        self.press(self.dialog, "Create")
        expect(self.card(title, "To do")).to_be_focused()

    def open(self, title):
        self.card(title).click()
        expect(self.detail.get_by_role("heading", level=2)).to_have_text(title)

    def open_session(self, title):
        self.open(title)
        self.detail.get_by_role("region", name="Sessions").get_by_text(title).click()

    def merge(self, title):
        self.open(title)
        self.press(self.detail, "Merge")
        self.press(self.dialog, "Merge")

    def drag(self, card, onto):
        onto.hover()  # Waits until it has stopped moving.
        target = onto.bounding_box()
        card.hover()
        self.page.mouse.down()
        self.page.mouse.move(target["x"] + 40, target["y"] + 8, steps=6)
        self.page.mouse.move(target["x"] + 42, target["y"] + 8)
        expect(onto.locator("xpath=preceding-sibling::div")).to_be_visible()  # The drop line.
        self.page.mouse.up()


def test_three_tasks_run_collide_get_fixed_merge_and_survive_a_restart(
    open_window, project, model, oarlock
):
    make_repository(project, FILES)
    agents = Agents(model)
    let_warm_end, warm = held("echo 'hello, friend' > greeting.txt")
    let_loud_end, loud = held("echo HELLO > greeting.txt")
    let_fix_end, fix = held("echo 2 > total.txt")
    let_warmer_end, warmer = held("echo 'hello, dear friend' > greeting.txt")
    let_louder_end, louder = held("echo 'HELLO, DEAR FRIEND' > greeting.txt")
    agents.script("Warm greeting", *warm, *warmer)
    agents.script("Loud greeting", *loud, *louder)
    agents.script("修复总计", *shell("echo 3 > total.txt"), *fix)
    (project / "README.md").write_text("# Shop, still being edited\n")

    window = open_window(project)
    board = BoardPage(window)
    page, detail = board.page, board.detail
    window.button("Board").click()
    window.button("Use project").click()
    board.create("Warm greeting", "grep friend greeting.txt", "copy")
    board.create("Loud greeting", "", "copy")
    board.create("修复总计", "grep -x 2 total.txt")
    window.button("Start all").click()
    board.press(board.dialog, "Start")

    expect(board.card("Warm", "In progress")).to_contain_text(
        re.compile("Running.*Same files as #2")
    )
    expect(board.card("Loud", "In progress")).to_contain_text(
        re.compile("Running.*Same files as #1")
    )
    expect(board.card("修复总计", "In progress")).to_contain_text("Fixing 1/3")
    expect(detail.get_by_role("region", name="Checks")).to_contain_text("exit code 1")
    assert window.serious_accessibility_faults() == []
    for event in (let_warm_end, let_loud_end, let_fix_end):
        event.set()
    expect(board.card("修复总计", "Review")).to_contain_text(re.compile(r"Verified\+1−1.*\$"))
    expect(board.card("Warm", "Review")).to_contain_text("Verified")
    expect(board.card("Loud", "Review")).to_contain_text("Ready")

    board.open("Warm greeting")
    board.press(detail, "Review")
    board.dialog.get_by_role("button", name="Add a comment on line 1").last.click()
    expect(board.dialog.get_by_role("textbox")).to_be_focused()
    page.keyboard.type("Warmer, please.")
    assert window.serious_accessibility_faults() == []
    board.press(board.dialog, "Send 1 comment")
    until(lambda: len(agents.requests("Warm greeting")) == 4, "the comment to be handled")
    expect(board.card("Warm", "In progress")).to_be_visible()
    let_warmer_end.set()
    expect(board.card("Warm", "Review")).to_contain_text("Verified")
    board.press(detail, "Review")
    expect(board.dialog).to_contain_text("hello, dear friend")
    board.press(board.dialog, "Merge")
    board.press(page.get_by_role("dialog", name="Merge into main"), "Merge")
    expect(board.card("Warm", "Done")).to_contain_text("Merged")

    board.merge("Loud greeting")
    expect(board.dialog).to_contain_text("conflicts with main in: greeting.txt")
    board.press(board.dialog, "Have the agent resolve it")
    until(lambda: len(agents.requests("Loud greeting")) == 4, "the conflict to be handled")
    expect(board.card("Loud", "In progress")).to_be_visible()
    let_louder_end.set()
    expect(board.card("Loud", "Review")).to_contain_text("Ready")
    for title in ("Loud greeting", "修复总计"):
        board.merge(title)
        expect(board.card(title, "Done")).to_contain_text("Merged")
    subjects = git(project, "log", "--format=%s").split("\n")
    assert subjects == ["修复总计", "Loud greeting", "Warm greeting", "Start"]
    assert (project / "greeting.txt").read_text() == "HELLO, DEAR FRIEND\n"
    assert git(project, "status", "--porcelain") == "M README.md"

    for title in ("Tidy up", "Write docs"):
        oarlock("task", "add", title)
    board.press(detail, "Close")
    expect(board.card("修复总计")).to_be_focused()
    expect(board.column("To do").get_by_role("button").filter(has_text="#")).to_have_count(2)
    board.drag(board.card("Write docs", "To do"), board.card("Tidy up"))
    expect(board.column("To do").locator("[data-card]")).to_contain_text(["Write docs", "Tidy up"])
    board.card("Write docs").press("ArrowDown")
    expect(board.card("Tidy up")).to_be_focused()
    page.keyboard.press("Shift+ArrowLeft")
    expect(board.card("Tidy up", "Backlog")).to_be_focused()
    window.button("Label: Any").click()
    page.get_by_role("menuitemradio", name="copy").click()
    page.get_by_label("Filter tasks").fill("loud")
    expect(page.locator("[data-card]")).to_contain_text(["Loud greeting"])
    expect(page.locator("[data-card]")).to_have_count(1)
    page.get_by_label("Filter tasks").fill("nothing like it")
    window.button("Clear the filter").click()

    agents.script("Write docs", Reply("I would begin with the README."))
    board.open("Write docs")
    board.press(detail, "New session")
    window.send("Where would you begin?")
    expect(page.locator("main")).to_contain_text("I would begin with the README.")
    expect(detail).to_contain_text(re.compile("No changes.*Continue"))
    window.open_settings()
    window.button("Back to chat").click()
    until_remembered(window, lambda saved: saved["place"]["mode"] == "workbench")
    expect(page.locator("h1")).to_have_text(re.compile(r"^project\s*/\s*New session"))
    window.button("Board").click()
    detail.get_by_text("Where would you begin?").click()
    expect(page.locator("main")).to_contain_text("I would begin with the README.")
    until_remembered(window, lambda saved: saved["place"]["taskId"] and saved["place"]["sessionId"])
    window.close()

    board = BoardPage(open_window())
    conversation = board.page.locator("main")
    expect(conversation).to_contain_text("I would begin with the README.")
    for title, said in (
        ("Warm greeting", "Warmer, please."),
        ("Loud greeting", "The agent was asked to resolve the merge conflicts"),
        ("修复总计", "The checks failed"),
    ):
        board.button("Back").click()
        expect(board.card(title, "Done")).to_contain_text("Merged")
        expect(board.card("Tidy up", "Backlog")).to_be_attached()
        board.open_session(title)
        expect(conversation).to_contain_text(said)
        expect(conversation).to_contain_text("the conversation can only be read")
    board.button("Workbench").click()
    expect(board.page.locator("h1")).to_have_text(re.compile(r"^project\s*/\s*New session"))
    expect(board.page.get_by_role("navigation")).not_to_contain_text("project-")
    board.page.keyboard.press("Control+f")
    board.dialog.get_by_role("combobox").fill("Warmer")
    expect(board.page.get_by_role("option")).to_contain_text("project / Warm greeting")


def test_a_task_is_answered_edited_and_cleared_away_in_every_language(
    open_window, own_env, project, model
):
    make_repository(project, FILES)
    with CoreThread(model) as core:
        client = BoardClient(core, project)
        question = Call("ask_user", questions=[{"question": "Which total?", "options": ["2"]}])
        client.add("Fix the total", Reply(calls=[question]), *shell("echo 2 > total.txt"))
    model.add(Reply("Hello from the workbench."))

    window = open_window(project)
    board = BoardPage(window)
    page, detail, header = board.page, board.detail, board.page.locator("h1")
    window.send("Hello")
    expect(page.locator("main")).to_contain_text("Hello from the workbench.")
    window.wait_until_idle()
    window.button("Board").click()
    window.button("Project settings").click()
    board.dialog.get_by_label("Set-up command").fill("echo ready > set-up.txt")
    board.press(board.dialog, "Save")
    board.open("Fix the total")
    board.press(detail, "Edit task")
    board.dialog.get_by_label("Description").fill("Make it **two**. <b>Plain</b>")
    board.dialog.get_by_label("Checks").fill("test -f set-up.txt")
    board.press(board.dialog, "Save")
    expect(detail).to_contain_text("Make it two. <b>Plain</b>")
    board.press(detail, "Start")
    expect(board.card("Fix the total", "In progress")).to_contain_text("Waiting for you")

    window.button("Workbench").click()
    expect(header).to_have_text(re.compile(r"^project\s*/\s*Hello"))
    window.button("Open").click()
    expect(header).to_have_text(re.compile(r"^#1\s*/\s*Fix the total"))
    board.press(detail, "Stop")
    board.press(detail, "Continue")
    expect(detail).to_contain_text("Verified")
    page.keyboard.press("Control+n")
    expect(header).to_have_text(re.compile(r"^project\s*/\s*New session"))
    window.button("Board").click()

    (worktree,) = Path(own_env["OARLOCK_HOME"], "worktrees").iterdir()
    (worktree / "total.txt").write_text("edited by hand\n")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(detail).to_contain_text("The files have changed since the checks passed.")
    expect(board.card("Fix the total")).not_to_contain_text("Verified")
    until_remembered(window, lambda saved: saved["place"]["mode"] == "board")

    for theme, language, column in (
        ("dark", "zh-CN", "待审阅"),
        ("light", "zh-TW", "待檢閱"),
        ("dark", "en-US", "Review"),
    ):
        with CoreProcess(model, own_env) as core:
            core.call("settings.update", theme=theme, language=language)
        page.reload()
        expect(board.card("Fix the total", column)).to_have_attribute("aria-current", "true")
        expect(page.locator("aside")).to_contain_text("oarlock/1-fix-the-total")
        assert window.serious_accessibility_faults() == []

    board.press(detail, "More actions")
    page.get_by_role("menuitem", name="Delete task").click()
    board.press(board.dialog, "Delete task")
    expect(board.dialog).to_contain_text("set-up.txt, total.txt")
    assert worktree.exists()
    board.press(board.dialog, "Discard the work")
    expect(page.locator("main")).to_contain_text("No tasks yet")
    assert not worktree.exists()


def test_the_side_columns_give_way(open_window, project, model):
    make_repository(project, FILES)
    spawn = Call("spawn_agent", task_name="scout", message="Look about", role="explorer")
    agents = Agents(model)
    agents.script("Look about", Reply("Found it."))
    agents.script("Delegate", Reply(calls=[spawn, Call("wait_agent")]), *shell("echo 2 > a.txt"))
    window = open_window(project)
    board = BoardPage(window)
    window.button("Board").click()
    window.button("Use project").click()
    board.create("Delegate the search", "true", "parser")
    board.press(board.detail, "Start")
    expect(board.card("Delegate", "Review")).to_contain_text("Verified")
    board.create("Something for later")
    for column in ("Backlog", "Done"):
        expect(board.column(column)).to_be_in_viewport(ratio=0.99)
    assert window.serious_accessibility_faults() == []

    board.open_session("Delegate the search")
    expect(window.button("Agents")).to_be_visible()
    for width in (1280, 1100):
        window.resize(width)
        until(lambda: window.transcript.bounding_box()["width"] >= 560, "room for the conversation")
        assert window.serious_accessibility_faults() == []


def test_cards_wait_for_others_and_say_what_keeps_them_from_merging(
    open_window, own_env, project, model
):
    node = {"package.json": '{"scripts": {"test": "vitest"}}', "package-lock.json": "{}"}
    make_repository(project, FILES | node | {"logo.png": b"\0old"})
    check = "test ! -f euro.txt -o ! -f dollar.txt"
    with CoreThread(model) as core:
        client = BoardClient(core, project)
        client.finished("Charge in euros", "echo EUR > euro.txt", checks=[check])
        dollars = client.finished("Charge in dollars", "echo USD > dollar.txt", checks=[check])
        comment = {"path": "dollar.txt", "line": 1, "quote": "+USD", "text": "Why?"}
        dollars.call("task.edit", comments=[comment])
        client.finished("Redraw the logo", "printf '\\0task' > logo.png", checks=["true"])
    commit(project, {"logo.png": b"\0base"})
    client.agents.script("Charge in dollars", *shell("mv dollar.txt usd.txt"))
    client.agents.script("Redraw the logo", Reply("I cannot choose."))
    client.agents.script("Show prices", *shell("cat usd.txt > prices.txt"))

    window = open_window(project)
    board = BoardPage(window)
    page, detail, dialog = board.page, board.detail, board.dialog
    window.button("Board").click()
    expect(board.card("Redraw")).to_contain_text("In conflict")
    board.merge("Charge in euros")
    expect(board.card("euros", "Done")).to_contain_text("Merged")
    board.open("Charge in dollars")
    board.press(detail, "Merge")
    expect(dialog.get_by_label("Commit message")).to_have_value(re.compile("- Add dollar.txt"))
    expect(dialog).to_contain_text("1 review comment has not been sent")
    board.press(dialog, "Merge")
    expect(dialog.get_by_role("button", name="Merge anyway")).to_be_visible()
    assert window.serious_accessibility_faults() == []
    page.keyboard.press("Escape")
    expect(board.card("dollars")).to_contain_text("Fails when merged")

    window.button("New task").click()
    expect(dialog.get_by_label("Checks", exact=True)).to_have_value("npm test")
    dialog.get_by_label(re.compile("Install the project's packages.*npm ci")).uncheck()
    dialog.get_by_text("Order and schedule").click()
    typed = {"Title": "Show prices", "Checks": "grep USD prices.txt", "Comes after": "#2"}
    for name, value in (typed | {"Cron schedule": "often"}).items():
        dialog.get_by_label(name, exact=True).fill(value)
    board.press(dialog, "Create")
    expect(dialog.get_by_role("alert")).to_contain_text("often")
    expect(dialog.get_by_role("alert")).to_be_in_viewport()
    dialog.get_by_label("Cron schedule").fill("0 3 1 1 *")
    board.press(dialog, "Create")
    expect(board.card("Show prices")).to_contain_text(re.compile("After #2.*Next run"))
    board.press(detail, "Start")
    expect(board.card("Show prices")).to_contain_text("Needs a result from #2")
    board.open("Charge in dollars")
    board.press(detail, "Edit task")
    dialog.get_by_text("Order and schedule").click()
    dialog.get_by_label("Comes after").fill("4")
    board.press(dialog, "Save")
    expect(dialog).to_contain_text("#2 → #4 → #2")
    page.keyboard.press("Escape")
    board.press(detail, "Have the agent fix it")
    expect(board.card("Show prices", "Review")).to_contain_text("Verified")

    board.open("Redraw the logo")
    board.press(detail, "Have the agent resolve it")
    expect(detail.get_by_role("button", name="Keep the task's")).to_be_visible()
    assert window.serious_accessibility_faults() == []
    board.press(detail, "Keep the task's")
    expect(board.card("Redraw")).not_to_contain_text("In conflict")
    board.merge("Redraw the logo")
    expect(board.card("Redraw", "Done")).to_contain_text("Merged")
    assert (project / "logo.png").read_bytes() == b"\0task"

    project.rename(project.with_name("moved"))
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("main").get_by_role("button", name="Locate…")).to_be_visible()


def test_a_merge_that_waits_for_another_is_offered_once_that_is_merged(
    open_window, own_env, project, model
):
    make_repository(project, FILES)
    window = open_window(project)
    board = BoardPage(window)
    with CoreProcess(model, own_env) as core:
        client = BoardClient(core, project)
        first = client.finished("Add a total", "echo 2 > total.txt")
        client.finished("Copy the total", "cp total.txt copy.txt", after=[first.id])
        window.button("Board").click()
        expect(board.card("Copy")).to_contain_text("After #1")
        board.open("Copy the total")
        board.press(board.detail, "Merge")
        expect(board.dialog).to_contain_text("Merge #1 first")
        first.call("task.merge")
        board.press(board.dialog, "Merge")
        expect(board.card("Copy", "Done")).not_to_contain_text("After #1")
    assert (project / "copy.txt").read_text() == "2\n"
