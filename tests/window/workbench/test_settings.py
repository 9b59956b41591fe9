from playwright.sync_api import expect
from tests.support.repositories import write_files
from tests.support.requests import text_of

from oarlock_core.scripted import Failure, Reply


def test_every_page_is_accessible_in_the_dark(window, page):
    assert window.serious_accessibility_faults() == []
    window.command("theme dark")
    expect(page.locator("html")).to_have_css("background-color", "rgb(28, 27, 25)")
    for section in ("Models", "Skills", "Tools", "Permissions", "General"):
        window.command(f"settings {section}")
        expect(page.locator("h1")).to_have_text(f"Settings/{section}")
        expect(page.get_by_text("Loading…")).to_have_count(0)
        assert window.serious_accessibility_faults() == [], section
    page.get_by_role("radio", name="Light").click()
    expect(page.locator("html")).to_have_css("background-color", "rgb(250, 249, 245)")


def test_a_skill_is_read_and_switched_off(window, page, model, project):
    write_files(project, {".agents/skills/tidy/SKILL.md": "# Tidies up\n\nSKILL-BODY"})
    window.command("settings skills")
    window.button("Read").click()
    expect(page.get_by_role("dialog")).to_contain_text("SKILL-BODY")
    page.keyboard.press("Escape")
    page.get_by_role("switch", name="Use tidy").click()
    expect(page.get_by_role("switch", name="Use tidy")).not_to_be_checked()
    window.button("Back to chat").click()
    model.add(Reply("Hello."))
    window.turn("Hello")
    assert "Tidies" not in text_of(model.requests[0])


def test_the_cores_errors_follow_the_language(window, page, model):
    model.add(Failure(401))
    window.send("Hello")
    for language, words in [("zh-CN", "密钥"), ("zh-TW", "金鑰"), ("en-US", "API key")]:
        window.command(f"language {language}")
        expect(page.locator("html")).to_have_attribute("lang", language)
        expect(window.row("outcome")).to_contain_text(words)
