import re

import pytest
from playwright.sync_api import expect
from tests.support.site import Site

from oarlock_core.scripted import Failure, Reply, ScriptedServer


@pytest.fixture
def other():
    with ScriptedServer(key="other-key") as server:
        yield server
    assert server.rejections == []


def begin_adding(window, preset, **values):
    window.open_settings()
    window.button("Models").click()
    window.button("Add a provider").click()
    window.page.get_by_role("menuitem", name=preset).click()
    dialog = window.page.get_by_role("dialog")
    for label, value in values.items():
        dialog.get_by_label(label.replace("_", " "), exact=True).fill(value)
    return dialog


def test_a_provider_is_added_keeps_its_good_key_and_is_removed(open_window, model, project, other):
    window = open_window(project)
    page = window.page
    values = {"Name": "公司网关", "Base_URL": f"{other.url}/v1", "API_key": other.key}
    dialog = begin_adding(window, "Another server…", **values)
    dialog.get_by_role("radio", name="Responses").click()
    dialog.get_by_role("button", name="Advanced").click()
    headers = dialog.get_by_label("Headers")
    headers.fill("X-Team private-value")
    expect(headers).to_have_attribute("aria-invalid", "true")
    expect(dialog).to_contain_text("Each line needs a name, then a colon, th")
    headers.fill("X-Team: private-value")
    assert window.serious_accessibility_faults() == []
    dialog.get_by_role("button", name="Save and test").click()
    card = page.get_by_role("region", name="公司网关")
    expect(card.get_by_role("status")).to_have_text("Connected")
    expect(card.get_by_label("Headers")).to_have_value("x-team: ••••••")

    card.get_by_label("API key").fill("mistyped")
    card.get_by_role("button", name="Save and test").click()
    expect(card.get_by_role("alert")).to_contain_text("rejected the API key")
    expect(card.get_by_role("button", name="Save without testing")).to_have_count(0)
    card.get_by_label("API key").fill("")
    card.get_by_role("button", name="Test connection").click()
    expect(card.get_by_role("status")).to_have_text("Connected")
    assert (other.visits[-1][":path"], other.visits[-1]["x-team"]) == (
        "/v1/responses",
        "private-value",
    )

    # A session outlives its provider, and says so. A new one starts on a model that is ready.
    window.button("Back to chat").click()
    page.get_by_role("button", name=re.compile("^Model: ")).click()
    page.get_by_role("menuitemradio", name="gpt-scripted").click()
    expect(window.button("Model: gpt-scripted")).to_be_visible()
    gateway = b"<html><head><title>502 Bad Gateway</title></head><body><hr>nginx</body></html>"
    other.add(Failure(403), Failure(502, body=gateway, headers={"retry-after": "901"}))
    window.send("Hello")
    expect(page.get_by_role("alert").get_by_role("button", name="Settings")).to_be_visible()
    window.button("Try again").click()
    expect(page.get_by_text("502 Bad Gateway")).to_be_visible()
    expect(page.get_by_text(re.compile("<html>|overloaded"))).to_have_count(0)
    window.open_settings()
    card.get_by_role("button", name="Remove").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(card).to_have_count(0)
    window.button("Back to chat").click()
    expect(page.get_by_text(re.compile("公司网关.*removed"))).to_be_visible()
    expect(window.button("Model: gpt-scripted")).to_be_visible()
    window.button("New session").first.click()
    model.add(Reply("Hello."))
    window.turn("Hello")
    assert model.requests[0]["model"] == "claude-sonnet-5-6"


def test_a_server_that_is_down_can_be_saved_untested(open_window, project, other):
    window = open_window(project)
    page = window.page
    other.go_down()
    dialog = begin_adding(window, "LM Studio", Base_URL=f"{other.url}/v1")
    dialog.get_by_role("button", name="Save and test").click()
    expect(dialog.get_by_role("alert")).to_contain_text("Could not reach")
    dialog.get_by_label("Save without testing").check()
    dialog.get_by_role("button", name="Save", exact=True).click()
    card = page.get_by_role("region", name="LM Studio")
    expect(card).to_contain_text("Test the connection to list its models")
    expect(card.get_by_role("status")).to_have_count(0)


def test_a_first_run_gets_no_tick_for_a_wrong_address(open_window, model, project):
    window = open_window(project, ANTHROPIC_API_KEY=None, ANTHROPIC_BASE_URL=None)
    page = window.page
    window.button("Use a different address").click()
    with Site() as site:
        page.get_by_label("Base URL").fill(site.url)
        page.get_by_label("Anthropic API key").fill(model.key)
        window.button("Connect").click()
        expect(page.get_by_role("alert")).to_contain_text("does not answer as a model API")
    expect(page.locator("[aria-current=step]")).to_contain_text("Connect a model")

    # The only provider that is ready gives new sessions their model.
    dialog = begin_adding(window, "llama.cpp", Base_URL=f"{model.url}/v1", API_key=model.key)
    dialog.get_by_role("button", name="Save and test").click()
    expect(page.get_by_role("region", name="llama.cpp")).to_contain_text("gpt-scripted")
    window.button("Back to chat").click()
    model.add(Reply("Hello."))
    window.turn("Hello")
    assert model.requests[0]["model"] == "gpt-scripted"
