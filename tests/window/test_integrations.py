import json
import re
import shlex
from pathlib import Path

import psutil
from playwright.sync_api import expect
from tests.support.peers import actor, everything, odd_server, write_servers
from tests.support.resident import core_pid

from oarlock_core.scripted import Call, Reply


def test_another_provider_an_mcp_tool_and_an_external_agent(open_window, model, project, tmp_path):
    write_servers(project / ".mcp.json", everything=everything())
    window = open_window(project)
    page, button = window.page, window.button
    dialog = page.get_by_role("dialog")

    def region(name):
        return page.get_by_role("region", name=name, exact=True)

    def fill(**fields):
        for label, text in fields.items():
            dialog.get_by_label(label.replace("_", " "), exact=True).fill(text)

    def choose_model(name):
        page.get_by_role("button", name=re.compile("^Model: ")).click()
        page.get_by_role("menuitemradio", name=name).click()
        expect(button(f"Model: {name}")).to_be_visible()

    def allow():
        expect(button("Allow once")).to_have_attribute("aria-disabled", "false")
        button("Allow once").click()

    button("Review…").click()
    expect(dialog).to_contain_text("server-everything")
    button("Trust").click()

    window.open_settings()
    button("Add a provider").click()
    page.get_by_role("menuitem", name="Another server…").click()
    fill(Name="Lab", Base_URL=f"{model.url}/v1", API_key="wrong")
    dialog.get_by_role("button", name="Save and test").click()
    expect(dialog.get_by_role("alert")).to_contain_text("rejected the API key")
    fill(API_key=model.key)
    dialog.get_by_role("button", name="Save and test").click()
    expect(region("Lab")).to_contain_text("gpt-scripted")

    button("Tools").click()
    expect(region("everything").get_by_role("status")).to_have_text("Running")
    button("Add a server").click()
    fill(Name="typo", Command="no-such-server --stdio")
    button("Save").click()
    expect(region("typo").get_by_role("alert")).to_contain_text("no-such-server was not found")
    agent = actor(tmp_path / "agent.log")
    button("Add an agent").click()
    command, log = shlex.join([agent["command"], *agent["args"]]), agent["env"]["AGENT_LOG"]
    fill(Name="Actor", Command=command, Environment_variables=f"AGENT_LOG={log}")
    button("Save").click()
    expect(region("Actor")).to_contain_text("In the model picker")
    assert window.serious_accessibility_faults() == []
    button("Back to chat").click()
    expect(page.get_by_text("Some MCP tools are unavailable.")).to_be_visible()
    button("Dismiss").click()

    choose_model("gpt-scripted")
    model.add(Reply(calls=[Call("mcp__everything__get-sum", a=19, b=23)]), Reply("It is 42."))
    window.send("Add 19 and 23")
    expect(page.locator("[data-prompt=approval]")).to_contain_text('"a": 19')
    allow()
    expect(page.get_by_text("It is 42.")).to_be_visible()
    assert model.requests[-1]["messages"][-1]["content"] == "The sum of 19 and 23 is 42."
    expect(page.locator("[data-tool=mcp__everything__get-sum]")).to_contain_text("get-sum")

    window.wait_until_idle()
    choose_model("Actor")
    expect(page.get_by_text("Actor runs outside Oarlock's sandbox.")).to_be_visible()
    steps = [["edit", "sum.txt", "42\n"], ["run", "cat sum.txt"], ["say", "Written down."]]
    window.send(json.dumps(steps))
    allow()
    expect(page.get_by_text("Written down.", exact=True)).to_be_visible()
    expect(page.locator("[data-tool=edit]")).to_contain_text("sum.txt")
    expect(button("Stop")).to_have_count(0)
    assert (project / "sum.txt").read_text() == "42\n"
    window.row("changes").get_by_role("button", name="Undo", exact=True).click()
    dialog.get_by_role("button", name=re.compile("^Undo")).click()
    expect(button("Redo").last).to_be_visible()
    assert not (project / "sum.txt").exists()


def test_the_page_goes_on_when_a_list_changes_after_its_view_was_left(
    open_window, project, env, oarlock
):
    window = open_window(project)
    window.open_settings()
    core = psutil.Process(core_pid(env))
    core.suspend()
    window.button("Tools").click()
    expect(window.button("Add a server")).to_be_visible()
    window.button("General").click()
    # The core announces this change before it answers the view that has gone.
    write_servers(Path(env["OARLOCK_HOME"], "mcp.json"), added=odd_server())
    core.resume()
    assert oarlock("settings", "theme", "dark").returncode == 0
    window.page.locator("html[data-theme=dark]").wait_for()  # On a frozen page, `expect` hangs.
    window.button("Tools").click()
    expect(window.page.get_by_role("region", name="added", exact=True)).to_be_visible()
