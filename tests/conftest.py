import gc
import os
import subprocess
import threading
import time
from pathlib import Path

import pytest
from hypothesis import settings

from oarlock_core.scripted import ScriptedServer
from oarlock_core.store import DataFolder, Store
from tests.support.driver import PATIENCE_S, CoreThread, Refusal
from tests.support.environment import clean_environment
from tests.support.resident import kill_resident
from tests.support.sshd import SshMachine

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Those that share a window run in one worker, in their order. The slow ones go first, so
    that no worker is left with them at the end."""
    items.sort(key=lambda item: not item.nodeid.startswith(("tests/faults", "tests/window")))
    for item in items:
        if "shared" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("workbench"))


def pytest_collection_finish():
    gc.freeze()  # Or each of a core's collections would walk through all that pytest holds.
    gc.set_threshold(50_000)  # As the core's own process does.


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
    environment = clean_environment(tmp_path, model)
    yield environment
    kill_resident(environment)


@pytest.fixture
def at_noon(env):
    """Picks a time zone in which today does not end during the test. Ask for it before a core."""
    store = Store(DataFolder(Path(env["OARLOCK_HOME"])))
    store.preferences.update_settings({"time_zone": f"Etc/GMT{time.gmtime().tm_hour - 12:+d}"})
    store.database.close()


@pytest.fixture
def own_env(env, monkeypatch):
    """Gives this process that environment, for a core that runs inside it."""
    for name in [name for name in os.environ if not name.startswith("PYTEST_")]:
        monkeypatch.delenv(name)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    return env


@pytest.fixture
def core(own_env, model):
    with CoreThread(model) as client:
        yield client


@pytest.fixture
def session(core, project):
    return core.session(project)


@pytest.fixture
def oarlock(env, project):
    """Runs the real program in the project."""

    def run(*arguments, input="", cwd=project, **variables):
        command, environment = ["oarlock", *map(str, arguments)], env | variables
        options = {"capture_output": True, "text": True, "timeout": PATIENCE_S}
        return subprocess.run(command, input=input, cwd=cwd, env=environment, **options)

    return run


@pytest.fixture
def remote(tmp_path, env):
    """Another machine behind a real sshd, with a model of its own. `env` finds its ssh."""
    with ScriptedServer() as model:
        machine = SshMachine(tmp_path / "far", model)
        env["PATH"] = machine.path(env)
        with machine.running():
            yield machine
    assert model.rejections == []


@pytest.fixture
def release():
    """Holds a scripted reply in mid-stream until it is set."""
    event = threading.Event()
    yield event
    event.set()


@pytest.fixture
def refusal():
    """Calls the core, and returns the error that it must answer with."""

    def refused(call, /, *arguments, **params):
        with pytest.raises(Refusal) as caught:
            call(*arguments, **params)
        return caught.value

    return refused
