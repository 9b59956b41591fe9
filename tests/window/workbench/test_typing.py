"""Nothing that is typed is lost, sent twice or sent to the wrong place."""

from playwright.sync_api import expect
from tests.support.repositories import write_files
from tests.support.requests import text_of

from oarlock_core.scripted import Call, Reply


def test_typing_on_after_enter_sends_each_text_once(window, page, model):
    model.add(Reply("One."), Reply("Two."))
    page.keyboard.type("First\nSecond")
    expect(window.row("text")).to_have_text("One.")
    window.wait_until_idle()
    page.keyboard.type(" half\nThird")
    expect(window.row("user").locator("p")).to_have_text(["First", "Second half"])
    expect(window.composer).to_have_value("Third")


def test_two_clicks_on_send_or_steer_stop_nothing(window, page, model, release):
    model.add(Reply("Looking.", [Call("list")], hold=release), Reply("Steered."))
    for text, button in (("Start", "Send"), ("Go left", "Steer the next step")):
        window.composer.fill(text)
        window.button(button).click()
        expect(window.button("Stop")).to_be_visible()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
    expect(page.get_by_role("list", name="Messages waiting")).to_contain_text("Go left")
    release.set()
    expect(window.row("text")).to_have_text(["Looking.", "Steered."])
    expect(window.row("user").locator("p")).to_have_text(["Start", "Go left"])
    expect(window.row("outcome")).to_have_count(0)


def test_typing_goes_on_under_a_question_and_enter_walks_through_it(window, page, model):
    questions = [{"question": "Which name?"}, {"question": "Which port?"}]
    model.add(Reply(calls=[Call("ask_user", questions=questions)]), Reply("Thanks."))
    window.send("Ask me")
    card = page.locator("[data-prompt=question]")
    expect(card).to_be_focused()
    page.keyboard.type("by the way")
    expect(window.composer).to_have_value("by the way")

    card.get_by_role("textbox").first.click()
    page.keyboard.type("Ada\n80")
    window.open_settings()
    window.button("Back to chat").click()
    card.get_by_role("textbox").last.press("End")
    page.keyboard.type("80\n")
    expect(window.row("text")).to_have_text("Thanks.")
    assert all(answer in text_of(model.requests[1]) for answer in ("Ada", "8080"))
    expect(window.composer).to_have_value("by the way")


def test_typed_mentions_attach_and_a_decorator_stays_a_word(window, page, model, project):
    skill = "---\nname: review\ndescription: Reviews\n---\nSKILL-BODY"
    files = {"README.md": "FILE-BODY", "tests/test_property.py": "OTHER-BODY"}
    write_files(project, {".agents/skills/review/SKILL.md": skill, **files})
    model.add(Reply("Seen."))
    text = "$review @README.md, and make it a @property"
    page.keyboard.type(f"{text}\n")
    expect(window.row("text")).to_have_text("Seen.")
    sent = text_of(model.requests[0])
    found = [part in sent for part in (text, "SKILL-BODY", "FILE-BODY", "OTHER-BODY")]
    assert found == [True, True, True, False]


def test_undo_in_the_input_brings_back_no_other_sessions_text(window, page, model):
    model.add(Reply("B."), Reply("A."))
    window.turn("Session B")
    window.button("New session").click()
    window.turn("Session A")
    page.keyboard.type("Only for A")
    page.keyboard.press("Control+a")
    page.keyboard.press("Backspace")
    page.get_by_role("navigation").get_by_title("Session B").click()
    expect(window.row("text")).to_have_text("B.")
    window.composer.press("Control+z")
    page.keyboard.type("x")
    expect(window.composer).to_have_value("x")
