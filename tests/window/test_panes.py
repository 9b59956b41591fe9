import re

from PIL import Image
from playwright.sync_api import expect
from tests.support.calls import bash, edit, read, write
from tests.support.driver import until
from tests.support.forges import GITHUB, Forge, add_remote
from tests.support.ports import reserved_port
from tests.support.repositories import git, make_repository, write_files
from tests.support.vite import MAIN, make_vite_project
from tests.window.memory import until_remembered

from oarlock_core.scripted import Call, Reply

# What a previewed page finds when it looks for the window around it.
REACH = """() => {
  const attempt = (look) => { try { return Boolean(look()); } catch { return false; } };
  const ways = [() => top.document, () => top.pywebview, () => pywebview, () => qt];
  return ways.map(attempt);
}"""
SELECT_FROM_THE_TOP = """(line) => getSelection().setBaseAndExtent(
  document.querySelector("[data-line='1']").lastChild, 0, line, line.childNodes.length)"""


def panes_of(window):
    return window.page.get_by_role("complementary", name="Panes")


def show(window, tab):
    panes_of(window).get_by_role("tab", name=tab).click()


def last_request(model):
    return str(model.requests[-1]["messages"][-1])


def test_from_a_request_to_a_pull_request(open_window, model, project, env, tmp_path):
    make_vite_project(project)
    bare = add_remote(project, "git@github.invalid:acme/shop.git")
    gh = Forge(tmp_path / "programs", "gh")
    editor = tmp_path / "programs/zed"
    editor.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/edited\n')
    editor.chmod(0o755)
    window = open_window(project, PATH=f"{editor.parent}:{env['PATH']}", VISUAL="zed")
    page, panes = window.page, panes_of(window)

    window.button("Branch: main").click()
    page.get_by_role("dialog").get_by_role("combobox").fill("green tea")
    page.get_by_role("option", name="Create the branch green-tea").click()
    expect(window.button("Branch: green-tea")).to_be_visible()

    # The agent changes the page, and checks it in its own browser.
    with reserved_port() as port:
        address = f"http://localhost:{port}/"
    model.add(
        Reply(calls=[read("src/main.js")]),
        Reply(calls=[edit("src/main.js", "Tea shop", "Green tea shop")]),
        Reply(calls=[edit("src/main.js", '"$"', '"€"')]),
        Reply(calls=[bash(f"npm run dev -- --port {port}", background=True)]),
        Reply(calls=[Call("browser", action="open", url=address)]),
        Reply(f"The title is set in src/main.js:3. See it at {address}"),
    )
    window.turn("Rename the shop")
    expect(window.transcript.get_by_text("background", exact=True)).to_be_visible()
    assert "Green tea shop" in last_request(model)

    # Vite tells a page only of the edits that come after it has connected.
    with page.expect_console_message(lambda line: "[vite] connected" in line.text):
        window.row("text").get_by_role("button", name=address).click()
    preview = page.frame_locator("iframe")
    expect(preview.locator("h1")).to_have_text("Green tea shop")
    assert preview.locator("h1").evaluate(REACH) == [False] * 4
    preview.locator("h1").evaluate("() => { window.kept = true; console.error('No %s', 'basket') }")
    window.button("Add 1 console error to the message").click()
    expect(window.composer).to_have_value(re.compile("No basket"))
    window.errors.remove("No %s basket")
    window.button("Add a screenshot to the message").click()
    remove = page.get_by_role("main").get_by_role("button", name=re.compile("^Remove"))
    remove.click()
    write_files(project, {"src/style.css": "h1 { color: rgb(0, 99, 0) }\n"})
    expect(preview.locator("h1")).to_have_css("color", "rgb(0, 99, 0)")
    window.composer.fill("")

    window.row("text").get_by_role("button", name="src/main.js:3").click()
    cited = panes.locator("[data-line][aria-current]")
    expect(cited).to_have_text('const title = "Green tea shop";')
    window.button("Open in your editor").click()
    until(lambda: (file := tmp_path / "edited").exists() and file.read_text())
    assert (tmp_path / "edited").read_text() == f"{project}/src/main.js:3\n"
    cited.evaluate(SELECT_FROM_THE_TOP)
    window.button("Quote in the message").click()
    expect(window.composer).to_have_value(re.compile(r"src/main.js:1-3\n```\w*\n"))
    assert "\n".join(MAIN.splitlines()[:2]) + "\nconst title" in window.composer.input_value()
    show(window, "Preview")
    assert preview.locator("h1").evaluate("() => window.kept")
    window.composer.fill("")
    assert window.serious_accessibility_faults() == []

    page.keyboard.press("Control+1")
    script = panes.get_by_role("region", name="src/main.js")
    script.get_by_role("button", name="Add a comment on line 3").last.click()
    expect(script.get_by_role("textbox")).to_be_focused()
    page.keyboard.type("Is this the name?")
    assert window.serious_accessibility_faults() == []
    model.add(Reply("It is."))
    window.button("Send 1 comment").click()
    expect(window.row("text").last).to_have_text("It is.")
    assert re.search("src/main.js, line 3.*Is this the name", last_request(model))

    window.button("Show side by side").click()
    script.get_by_role("button", name="Discard this hunk").last.click()
    expect(script).not_to_contain_text("€")
    panes.get_by_role("status").get_by_role("button", name="Undo").click()
    expect(script).to_contain_text("€")
    script.get_by_role("button", name="Discard this hunk").last.click()
    expect(script).not_to_contain_text("€")

    model.add(Reply("Rename the shop"))
    window.button("Draft the message").click()
    expect(panes.get_by_role("textbox", name="Commit message")).to_have_value("Rename the shop")
    hook = project / ".git/hooks/pre-commit"
    hook.write_text('#!/bin/sh\nrm "$0"; echo Line too long; exit 1\n')
    hook.chmod(0o755)
    window.button("Commit all").click()
    model.add(Reply("Shortened."))
    panes.get_by_role("alert").get_by_role("button", name="Send to the agent").click()
    expect(window.row("text").last).to_have_text("Shortened.")
    expect(window.row("user").last.locator("pre")).to_have_text("Line too long")
    window.button("Commit all").click()
    expect(panes).to_contain_text("No changes")
    gh.answer(GITHUB)
    window.button("Open a pull request").click()
    expect(panes).to_contain_text("Pushed green-tea to origin")
    wanted = MAIN.replace("Tea shop", "Green tea shop").strip()
    assert git(bare, "show", "green-tea:src/main.js") == wanted

    request = panes.get_by_role("region", name="Pull request")
    model.add(Reply("Fixed."))
    request.get_by_role("button", name="Send to the agent").first.click()
    expect(window.row("text").last).to_have_text("Fixed.")
    assert "3 != 4" in last_request(model)
    git(project, "commit", "--allow-empty", "-m", "Round it")
    window.button("Push").click()
    until(lambda: git(bare, "log", "-1", "--format=%s", "green-tea") == "Round it")

    show(window, "Terminal")
    expect(panes.locator(".xterm-rows")).to_contain_text(project.name)
    window.button("Log").click()
    expect(panes.locator(".xterm-rows")).to_contain_text("ready in")
    page.get_by_role("list", name="Background commands").get_by_role("button", name="Stop").click()
    expect(panes).to_contain_text("Ended")
    show(window, "Preview")
    expect(panes.get_by_role("alert")).to_contain_text(f"Nothing answers on port {port}")


def test_terminals_files_and_worktrees(open_window, model, project):
    readme = "# Shop\n\nSee [the list](docs/long.txt#L40000).\n"
    long = "".join(f"row {number}\n" for number in range(1, 50_001))
    make_repository(project, {"README.md": readme, "docs/long.txt": long, "data.bin": b"\0\1"})
    Image.new("RGB", (40, 20)).save(project / "shot.png")
    window = open_window(project)
    page, panes = window.page, panes_of(window)

    page.keyboard.press("Control+1")
    expect(panes.get_by_role("img", name="shot.png")).to_be_visible()
    page.keyboard.press("Control+2")
    expect(panes.get_by_role("button", name="shot.png New")).to_be_visible()
    panes.get_by_role("button", name="data.bin").click()
    expect(panes).to_contain_text("Binary file")
    page.keyboard.press("Control+p")
    page.get_by_role("dialog").get_by_role("combobox").fill("readme")
    page.get_by_role("option", name="README.md").click()
    window.button("the list").click()
    expect(panes.locator("[data-line][aria-current]")).to_have_text("row 40000")

    model.add(Reply("Look at shot.png."))
    window.turn("!echo $((6 * 7))nd")
    expect(window.row("user")).to_contain_text("42nd")
    expect(window.row("text").get_by_role("img", name="shot.png")).to_be_visible()
    expect(panes.get_by_role("tab", name="Files")).to_have_attribute("aria-selected", "true")
    window.wait_until_idle()
    model.add(Reply("Hello."))
    window.turn("Say hello")
    window.composer.press("ArrowUp")
    expect(window.composer).to_have_value("Say hello")
    window.send("/model")
    page.get_by_role("dialog").get_by_role("option").first.click()
    expect(page.get_by_role("dialog")).to_have_count(0)

    # The shell outlives the window.
    page.keyboard.press("Control+3")
    expect(panes.locator(".xterm-rows")).to_contain_text(project.name)
    page.keyboard.type("KEPT=zebra$((6 * 7)); echo $KEPT\n")
    expect(panes.locator(".xterm-rows")).to_contain_text("zebra42")
    assert window.serious_accessibility_faults() == []
    window.resize(700)

    def stacked():
        composer, column = window.composer.bounding_box(), panes.bounding_box()
        return composer["y"] + composer["height"] <= column["y"]

    until(stacked, "the panes to go below the composer")
    window.resize(1280)
    until_remembered(
        window, lambda saved: any(d.get("tab") == "terminal" for d in saved["drafts"].values())
    )
    window.close()
    window = open_window()
    page, panes = window.page, panes_of(window)
    expect(panes.locator(".xterm-rows")).to_contain_text("zebra42")
    panes.locator(".xterm").click()
    page.keyboard.type("echo still-$KEPT\n")
    expect(panes.locator(".xterm-rows")).to_contain_text("still-zebra42")
    window.button("Close this terminal").click()
    expect(panes).to_contain_text("No terminal is open")

    bare = add_remote(project)
    page.keyboard.press("Control+n")
    window.button("Works in: This checkout").click()
    page.get_by_role("menuitemradio", name=re.compile("^New worktree")).click()
    model.add(Reply(calls=[write("basket.txt", "basket\n")]), Reply("Added."))
    window.send("Add a basket")
    branch = "oarlock/1-add-a-basket"
    expect(window.button(f"Branch: {branch} Worktree")).to_be_visible()
    window.button("Push").click()
    page.get_by_role("menuitem", name="Open a pull request").click()
    expect(page.get_by_text("No pull request was opened")).to_be_visible()
    expect(page.get_by_text(f"Pushed {branch} to origin")).to_be_visible()
    assert git(bare, "show", f"{branch}:basket.txt") == "basket"
    assert not (project / "basket.txt").exists()
