import socket

import pytest
from playwright.sync_api import expect
from tests.support.driver import until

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
    page.evaluate(
        """(url) => {
          window.refused = new Set();
          addEventListener("securitypolicyviolation", (e) => refused.add(e.effectiveDirective));
          fetch(url).catch(() => {});
          new Image().src = url;
          const script = Object.assign(document.createElement("script"), { text: "hacked = 1" });
          document.head.append(script);
        }""",
        trap,
    )
    expected = ["connect-src", "img-src", "script-src-elem"]
    until(lambda: page.evaluate("[...refused].sort()") == expected, "the refusals")
    home = page.url
    page.evaluate("(url) => { window.stayed = true; location.href = url }", trap)
    # Locators would wait for the refused navigation for ever, so the page is asked directly.
    page.keyboard.press("Control+,")
    until(lambda: page.evaluate("document.body.innerText.includes('Back to chat')"), "the page")
    assert (page.url, page.evaluate("[window.stayed, 'hacked' in window]")) == (home, [True, False])
    page.reload()
    page.locator("h1").wait_for()
    window.errors.clear()  # Each refusal is logged as one.
