import socket

import pytest
from playwright.sync_api import expect

from oarlock_core.scripted import Call, Reply

BIDI, ESCAPE = "\u202e", "\x1b[31m"


@pytest.fixture
def trap():
    """The address of a listener of the test's own, which nothing may reach."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_text_from_users_models_and_tools_stays_text(window, page, model, trap):
    hostile = f"<img src={trap} onerror=hacked=1><script>hacked=1</script> {BIDI}txt.exe {ESCAPE}"
    links = f"[click](javascript:hacked=1) ![remote]({trap})"
    window.choose_mode("Ask")
    model.add(Reply(f"{links}\n\n{hostile}", [Call("bash", command=f"echo '{hostile}' | tee a")]))
    model.add(Reply("Done."))
    window.send(hostile)

    expect(window.approval).to_contain_text("‹U+202E›txt.exe ‹U+001B›[31m")
    window.button("Allow once").click()
    window.wait_until_idle()
    for row in ("user", "text", "call"):
        expect(window.row(row).first).to_contain_text("<script>hacked=1</script> ‹U+202E›txt.exe")
    page.get_by_text("click", exact=True).click()
    expect(page.locator("#root img, #root script, [href^=javascript]")).to_have_count(0)
    assert not {BIDI, ESCAPE[0]} & set(page.locator("body").text_content())
    assert page.evaluate("'hacked' in window") is False


def test_the_page_reaches_nothing_and_goes_nowhere(window, page, trap):
    violations = page.evaluate(
        """(url) => new Promise((done) => {
          const seen = new Set();
          document.addEventListener("securitypolicyviolation", ({ effectiveDirective }) => {
            if (seen.add(effectiveDirective).size === 4) done([...seen].sort());
          });
          fetch(url).catch(() => {});
          new Image().src = url;
          for (const fields of [["iframe", { src: url }], ["script", { text: "hacked = 1" }]]) {
            const element = Object.assign(document.createElement(fields[0]), fields[1]);
            setTimeout(() => element.remove(), 2000, document.head.append(element));
          }
        })""",
        trap,
    )
    assert violations == ["connect-src", "frame-src", "img-src", "script-src-elem"]
    home = page.url
    page.evaluate("(url) => { window.stayed = true; open(url); location.href = url }", trap)
    window.command("settings general")
    expect(page.get_by_text("Disk use")).to_be_visible()
    assert (page.url, page.evaluate("[window.stayed, 'hacked' in window]")) == (home, [True, False])
    window.errors.clear()  # Each refusal is logged as one.
