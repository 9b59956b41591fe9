"""Installing a dependency asks once: real pip and npm, and an index of the test's own."""

import io
import json
import tarfile
import zipfile

import pytest
from tests.support.calls import PYTHON, answer, asked, bash
from tests.support.repositories import make_repository
from tests.support.site import Site


def wheel():
    files = {
        "tiny.py": "print('installed')",
        "tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
        "tiny-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        "tiny-1.0.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def tarball():
    files = {
        "package.json": b'{"name":"tiny","version":"1.0.0"}',
        "index.js": b'console.log("installed")',
    }
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


@pytest.fixture
def index(own_env, monkeypatch):
    with Site() as site:
        release = {"name": "tiny", "version": "1.0.0", "dist": {"tarball": f"{site.url}/tiny.tgz"}}
        package = {"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}}
        site.pages = {
            "/simple/tiny/": '<a href="/tiny-1.0-py3-none-any.whl">tiny</a>',
            "/tiny-1.0-py3-none-any.whl": (200, {}, [wheel()]),
            "/tiny": (200, {"content-type": "application/json"}, [json.dumps(package).encode()]),
            "/tiny.tgz": (200, {}, [tarball()]),
        }
        monkeypatch.setenv("PIP_CONFIG_FILE", "/dev/null")
        monkeypatch.setenv("PIP_INDEX_URL", f"{site.url}/simple")
        monkeypatch.setenv("npm_config_registry", site.url)
        yield site


@pytest.mark.parametrize(
    ("prepare", "install", "use"),
    [
        (f"{PYTHON} -m venv .venv", ".venv/bin/pip install tiny", ".venv/bin/python -m tiny"),
        ("npm init -y", "npm install tiny", "node -r tiny -e 0"),
    ],
    ids=["pip", "npm"],
)
def test_installing_asks_once(index, session, project, prepare, install, use):
    make_repository(project, {})
    assert session.run(bash(prepare))["status"] == "ok"
    assert "`access`" in session.run(bash(install, timeout_s=60))["text"]
    card, result = answer(session, bash(install, access={"network": True}))
    assert (asked(card), result["status"]) == ({("network", "")}, "ok")
    assert not any(noise in result["text"] for noise in ("`access`", "npm warn"))
    assert session.run(bash(use))["text"] == "installed"
