from pathlib import Path

from playwright.sync_api import expect
from tests.peers.oauth_server import GuardedServer
from tests.support.calls import read, write
from tests.support.extensions import hook, write_settings
from tests.support.peers import write_servers
from tests.support.repositories import make_repository
from tests.support.requests import text_of

from oarlock_core.scripted import Reply

FILES = {
    "CLAUDE.md": "Follow @docs/style.md and @docs/gone.md",
    "docs/style.md": "Use tabs.",
    "web/AGENTS.md": "Use React.",
    ".claude/agents/reviewer.md": "---\ndescription: Reviews\ntools: Read, WebSearch\n---\nReview.",
    ".claude/commands/fix.md": "---\ndescription: Fixes an issue\nargument-hint: <number>\n---\n"
    "Fix issue $1 on !`git branch --show-current`",
}


def test_files_are_listed_trusted_and_seen_at_work(open_window, model, project, env):
    make_repository(project, FILES)
    hooks = {
        "PreToolUse": hook(
            "echo 'Lock files are generated' >&2; exit 2", "Write", **{"if": "Write(*.lock)"}
        ),
        "PostToolUse": hook("echo formatted >> format.log", "Read|Write"),
    }
    write_settings(project, permissions={"allow": ["Bash(npm test:*)"]}, hooks=hooks, model="opus")
    window = open_window(project)
    page, button = window.page, window.button

    expect(page.get_by_text("imports docs/gone.md, which was left out")).to_be_visible()
    button("Review…").click()
    dialog = page.get_by_role("dialog")
    for words in ("echo formatted", "Bash(npm test:*)", "git branch --show-current"):
        expect(dialog).to_contain_text(words)
    assert window.serious_accessibility_faults() == []
    button("Trust").click()
    expect(dialog).to_have_count(0)  # Until then it hides every button, and keeps the focus.
    expect(button("Review…")).to_have_count(0)

    window.composer.fill("/f")
    expect(page.get_by_role("option", name="/fix")).to_contain_text("<number>")
    window.composer.press("Enter")
    expect(window.composer).to_have_value("/fix ")
    calls = [write("a.txt", "a"), write("b.txt", "b"), write("uv.lock", ""), read("a.txt")]
    model.add(Reply(calls=calls), Reply("Fixed."))
    window.turn("/fix 12")
    expect(page.get_by_text("Fixed.")).to_be_visible()
    assert "Fix issue 12 on main" in text_of(model.requests[0])
    expect(window.row("hooks").filter(has_text="objected")).to_contain_text("Lock files are")
    page.get_by_role("button", name="2 hooks ran").click()
    expect(window.row("changes")).to_contain_text("format.log")

    page.get_by_role("main").get_by_role("button", name="Settings").click()
    settings = page.get_by_role("region", name=str(project / ".claude/settings.json"))
    expect(settings).to_contain_text("Not honoured: model")
    expect(page.get_by_role("region", name=str(project / "web/AGENTS.md"))).to_be_visible()
    assert window.serious_accessibility_faults() == []
    settings.get_by_role("button", name="Stop trusting").click()
    expect(settings.get_by_role("status")).to_have_text("Not trusted")


def test_a_remote_server_is_signed_in_to(open_window, project, env, tmp_path):
    # It stands in for the user's browser, and for their agreeing there.
    follow = "import sys, urllib.request as r; r.urlopen(sys.argv[1])"
    (browser := tmp_path / "browser").write_text(f"#!/bin/sh\nexec python3 -c '{follow}' \"$1\"")
    browser.chmod(0o755)
    with GuardedServer() as server:
        write_servers(Path(env["OARLOCK_HOME"], "mcp.json"), web={"url": f"{server.url}/mcp"})
        window = open_window(project, BROWSER=str(browser))
        window.open_settings()
        window.button("Tools").click()
        status = window.page.get_by_role("region", name="web", exact=True).get_by_role("status")
        expect(status).to_have_text("Not signed in")
        window.button("Sign in").click()
        expect(status).to_have_text("Running")
        window.button("Sign out").click()
        expect(status).to_have_text("Not signed in")
