import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from oarlock_core.scripted import ScriptedServer

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture
def model():
    """The scripted model. A test fails if Oarlock sent it an invalid request."""
    with ScriptedServer() as server:
        yield server
    assert [why for why in server.rejections if "prompt is too long" not in why] == []


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    return folder


@pytest.fixture
def env(tmp_path, model):
    """The whole environment of an Oarlock process: nothing of this machine's user is in it."""
    home = tmp_path / "home"
    home.mkdir()
    return {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), "/usr/bin", "/bin"]),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "OARLOCK_HOME": str(tmp_path / "data"),
        "ANTHROPIC_API_KEY": model.key,
        "ANTHROPIC_BASE_URL": model.url,
    }
