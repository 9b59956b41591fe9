import gzip
import io
import itertools
import re
import socket
import time
from pathlib import Path

import pytest
from PIL import Image
from tests.support.site import Site

from oarlock_core.scripted import Call
from oarlock_core.tools import web_fetch

PAGE = """<html><head><title>Guide</title><style>p {}</style><body><nav>Menu</nav>
<h1>安装</h1><script>track()</script><p>Call <code>set_up()</code>, then <a href="next">go on</a>.
<img alt="dot" src="data:image/png;base64,AAAA"></p><pre>if a:\n    b()</pre></body></html>"""


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def fetch(core, project, site):
    """Without questions."""
    session = core.session(project, mode="unrestricted")
    return lambda path: session.run(Call("web_fetch", url=site.url + path))


def test_it_asks_for_each_host_and_after_a_redirect_too(session, site):
    with Site() as elsewhere:
        site.pages["/old"] = 302, {"location": "/docs/guide"}, []
        site.pages["/docs/guide"] = PAGE
        site.pages["/away"] = 301, {"location": f"{elsewhere.url}/new"}, []
        urls = [f"{site.url}/old", f"{site.url}/away", f"{elsewhere.url}/new"]
        session.begin(*(Call("web_fetch", url=url) for url in urls))
        session.prompt()
        assert site.visited == []
        asked = session.approve("session")
        assert (asked["rulings"][0]["effect"]["target"], asked["details"]) == (site.host, urls[0])
        assert session.approve("deny")["rulings"][0]["effect"]["target"] == elsewhere.host
        page, redirect, denied = session.results()
        assert elsewhere.visited == []
    assert page["text"].startswith("Title: Guide\n\n# 安装\n\nCall `set_up()`, then")
    assert f"[go on]({site.url}/docs/next)" in page["text"]
    assert "```\nif a:\n    b()\n```" in page["text"]
    assert not re.search("Menu|track|AAAA", page["text"])
    assert urls[2] in redirect["text"]
    assert denied["status"] == "denied"


def test_only_http_and_https(session, site, project):
    (project / "a.txt").write_text("private")
    urls = [(project / "a.txt").as_uri(), f"ftp://{site.host}/", site.host, "http://", "http://[x"]
    urls += [f"http://user:word@{site.host}/", f"{site.url}/{'x' * 5000}"]
    session.begin(*(Call("web_fetch", url=url) for url in urls))
    results = session.results()
    assert [(r["status"], "URL" in r["text"]) for r in results] == [("failed", True)] * len(urls)
    assert site.visited == []


def test_text_in_any_encoding_and_images(fetch, site):
    picture = io.BytesIO()
    Image.new("RGB", (3, 2)).save(picture, "PNG")
    site.pages = {
        "/gbk": (200, {"content-type": "text/html; charset=gbk"}, ["<p>你好</p>".encode("gbk")]),
        "/json": (200, {"content-encoding": "gzip"}, [gzip.compress(b'{"a": "<b>"}')]),
        "/png": (200, {"content-type": "image/png"}, [picture.getvalue()]),
        "/deep": "<div>" * 3000 + "Down here",
    }
    texts = [fetch(path)["text"] for path in ("/gbk", "/json", "/deep")]
    assert texts == ["你好", '{"a": "<b>"}', "Down here"]
    assert fetch("/png")["images"][0]["width"] == 3


def test_a_long_page_is_cut_and_saved_where_it_can_be_read(core, project, site):
    site.pages["/"] = "".join(f"<p>Paragraph {number}</p>" for number in range(4000))
    session = core.session(project)
    session.begin(Call("web_fetch", url=site.url))
    session.approve()
    text = session.results()[0]["text"]
    assert len(text) < 41_000
    saved = re.search(r"are in (.+)\]", text)[1]
    assert Path(saved).read_text().endswith("Paragraph 3999")
    assert "Paragraph 3999" in session.run(Call("read", path=saved, offset=7990))["text"]


def test_each_failure_names_its_cause(fetch, site, project):
    site.pages = {
        "/endless": (200, {}, itertools.repeat(b"x" * 2**16)),
        "/packed": (200, {"content-encoding": "gzip"}, [gzip.compress(b"x" * 20 * 2**20, 1)]),
        "/loop": (302, {"location": "/loop"}, []),
        "/file": (302, {"location": (project / "a.txt").as_uri()}, []),
        "/binary": (200, {"content-type": "application/zip"}, [b"PK\0\0"]),
    }
    causes = ["larger than 5 MB", "larger than 5 MB", "redirects more", "Only http", "not text"]
    for path, cause in zip([*site.pages, "/missing"], [*causes, "HTTP 404"], strict=True):
        result = fetch(path)
        assert result["status"] == "failed"
        assert cause in result["text"]
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        site.url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        assert "refused" in fetch("/")["text"]


def test_a_page_that_drips_is_given_up(fetch, site, monkeypatch):
    monkeypatch.setattr(web_fetch, "TIME_LIMIT_S", 0.3)
    site.pages["/"] = 200, {}, (time.sleep(0.02) or b"." for _ in itertools.count())
    assert "not read within" in fetch("/")["text"]
