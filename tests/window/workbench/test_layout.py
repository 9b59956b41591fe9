"""What gives way when room is short, and where things stand in the sidebar."""

from playwright.sync_api import expect
from tests.support.driver import until

from oarlock_core.scripted import Call, Reply

# The controls in the topmost layer whose middle a click would not reach.
COVERED = """() => {
  const layer = [...document.querySelectorAll("[role=dialog]")].at(-1) ?? document;
  return [...layer.querySelectorAll("button, textarea")].filter((control) => {
    const { x, y, width, height } = control.getBoundingClientRect();
    const top = document.elementFromPoint(x + width / 2, y + height / 2);
    return top?.closest("[data-notices]") && !control.closest("[data-notices]");
  }).map((control) => control.outerHTML);
}"""


def test_an_error_covers_no_control_and_is_seen_over_a_drawer(window, page, model, project):
    model.add(Reply(calls=[Call("write", path="a.txt", content="1")]), Reply("Done."))
    window.turn("Write")
    (project / "a.txt").write_text("mine")
    window.row("changes").get_by_role("button", name="Undo").click()
    expect(page.get_by_role("alert")).to_contain_text("later edits conflict in: a.txt")
    assert page.evaluate(COVERED) == []
    assert window.serious_accessibility_faults() == []

    window.button("Review").click()
    drawer = page.get_by_role("dialog")
    undo = drawer.get_by_role("button", name="Undo")
    undo.click()
    expect(undo).to_be_enabled()  # Until then, the error is still the first one.
    expect(drawer.get_by_role("alert")).to_be_in_viewport(ratio=1)
    drawer.get_by_role("alert").hover()  # It stays while the pointer is on it.
    assert page.evaluate(COVERED) == []
    assert window.serious_accessibility_faults() == []
    window.button("Dismiss").click()
    expect(page.get_by_role("alert")).to_have_count(0)
    window.button("Close").click()


def test_an_approval_can_be_read_in_a_small_window(window, page, model):
    window.choose_mode("Ask")
    model.add(Reply(calls=[Call("write", path="a.txt", content="line\n" * 40)]))
    window.send("Write")
    expect(window.approval).to_be_visible()
    for number in range(4):
        window.send(f"Waiting {number}")
    expect(page.get_by_role("list", name="Messages waiting")).to_contain_text("Waiting 3")
    window.composer.fill("A long draft\n" * 20)
    window.resize(700, 600)
    try:
        details = window.approval.locator("[tabindex='0']")
        until(lambda: details.bounding_box()["height"] >= 120, "room for the details")
        expect(window.button("Allow once")).to_be_in_viewport(ratio=1)
        assert window.serious_accessibility_faults() == []
    finally:
        window.resize(1280)
    window.button("Stop").click()


def test_sessions_stand_under_their_project(window, page, model, tmp_path):
    first, second = tmp_path / "a/0shop", tmp_path / "b/0shop"
    for folder in (second, first):
        folder.mkdir(parents=True)
        window.open_folder(folder)
        expect(page.locator("h1 [title]")).to_have_attribute("title", str(folder))
        model.add(Reply("Hello."))
        window.turn(f"In {folder.parent.name}")
    rows = page.locator("[data-nav]")
    expect(rows).to_contain_text(["a/0shop", "In a", "b/0shop"])
    expect(rows.nth(1)).to_have_text("In a")

    window.button("a/0shop").click()
    window.button("Search").click()
    page.keyboard.press("Escape")
    expect(page.locator("h1")).to_have_text("a/0shop/In a")
    assert window.serious_accessibility_faults() == []

    window.button("b/0shop").click()
    expect(rows.nth(2)).to_have_text("In b")
    expect(rows).to_contain_text(["a/0shop", "b/0shop"])


def test_a_project_that_is_opened_comes_into_view(window, page, tmp_path):
    for name in [*(f"many-{number}" for number in range(30)), "zebra"]:
        (tmp_path / name).mkdir()
        window.open_folder(tmp_path / name)
        expect(page.locator("h1")).to_have_text(f"{name}/New session")
    expect(window.button("zebra")).to_be_in_viewport()


def test_removing_a_project_whose_session_waits_is_a_question(window, page, model, project):
    window.choose_mode("Ask")
    model.add(Reply(calls=[Call("write", path="a.txt", content="1")]))
    window.send("Write")
    expect(window.approval).to_be_visible()
    window.button(project.name).first.click(button="right")
    page.get_by_role("menuitem", name="Remove from list").click()
    expect(page.get_by_role("dialog")).to_contain_text("1 session in it is running or waiting")
    window.button("Cancel").click()
    window.button("Stop").click()
