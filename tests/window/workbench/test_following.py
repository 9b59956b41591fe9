"""The transcript follows new text, but never out from under the user."""

import pytest
from playwright.sync_api import expect
from tests.support.driver import until

from oarlock_core.scripted import Call, Reply

BELOW = "(view) => view.scrollHeight - view.scrollTop - view.clientHeight"
ROW_HIT_WHILE_SCROLLING = """async (view) => {
    const scrolled = new Promise((done) => view.addEventListener("scroll", done));
    view.scrollTop -= 300;
    await scrolled;
    await new Promise(requestAnimationFrame);
    const { x, y, width, height } = view.getBoundingClientRect();
    return document.elementFromPoint(x + width / 2, y + height / 2).closest("[data-row]") !== null;
}"""


def lines(name):
    return "".join(f"{name} {number}\n\n" for number in range(60))


@pytest.fixture
def go_on(window, page, model, release):
    """A turn that has filled the view. Calling this lets it fill the view again, and end."""
    model.add(Reply(lines("Early"), [Call("list")]))
    model.add(Reply("Halfway", [Call("glob", pattern="*")], hold=release))
    model.add(Reply(lines("Late"), chunk=40, delay=0.02))
    window.send("Talk")
    expect(page.get_by_text("Halfway")).to_be_in_viewport()
    until(lambda: window.transcript.evaluate(BELOW) < 1, "the bottom")

    def finish():
        release.set()
        window.wait_until_idle()

    return finish


def test_the_view_follows_new_text_only_from_the_bottom(window, page, go_on):
    view = window.transcript
    view.hover()
    page.mouse.wheel(0, -600)
    until(lambda: view.evaluate(BELOW) >= 600, "the scroll")
    top = view.evaluate("(view) => view.scrollTop")
    go_on()
    assert view.evaluate("(view) => view.scrollTop") == top
    window.button("Jump to latest").click()
    expect(page.get_by_text("Late 59")).to_be_in_viewport()


def test_rows_take_the_pointer_while_the_view_moves(window, go_on):
    hit = window.transcript.evaluate(ROW_HIT_WHILE_SCROLLING)
    go_on()
    assert hit


def test_a_click_lands_though_text_arrives_during_it(page, go_on):
    toggle = page.locator("[data-tool=list]").get_by_role("button").first
    toggle.hover()
    page.mouse.down()
    go_on()
    page.mouse.up()
    expect(toggle).to_have_attribute("aria-expanded", "true")
    expect(toggle).to_be_in_viewport()


def test_following_goes_on_after_a_click_on_nothing(page, go_on):
    page.get_by_text("Early 59").hover()
    page.mouse.down()
    go_on()
    page.mouse.up()
    expect(page.get_by_text("Late 59")).to_be_in_viewport()


def test_selected_text_stays_in_view(window, page, go_on):
    page.get_by_text("Early 58").hover(position={"x": 1, "y": 10})
    page.mouse.down()
    page.get_by_text("Early 59").hover()
    page.mouse.up()
    go_on()
    assert page.evaluate("getSelection().toString()").split() == ["Early", "58", "Early", "59"]
    expect(page.get_by_text("Early 59")).to_be_in_viewport()
    window.button("Jump to latest").click()
    expect(page.get_by_text("Late 59")).to_be_in_viewport()
