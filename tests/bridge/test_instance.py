import queue
from concurrent.futures import ThreadPoolExecutor

import pytest
from tests.support.driver import PATIENCE_S, until

from oarlock_bridge import instance
from oarlock_bridge.instance import Instance


@pytest.fixture
def first(tmp_path):
    window = Instance(tmp_path)
    assert window.claim(None)
    return window


def test_a_later_launch_hands_over_its_folder(first, tmp_path):
    served = queue.SimpleQueue()
    with first.serving(served.put):
        assert not Instance(tmp_path).claim("/项目")
        assert served.get(timeout=PATIENCE_S) == "/项目"
    assert Instance(tmp_path / "other data").claim(None)


def test_a_launch_during_closing_opens_its_own_window(first, tmp_path):
    with ThreadPoolExecutor() as pool:
        claimed = pool.submit(Instance(tmp_path).claim, "/project")
        until((tmp_path / "window.request").exists)
        first.release()
        assert claimed.result(PATIENCE_S)
    assert not (tmp_path / "window.request").exists()


def test_a_hung_window_is_reported(first, tmp_path, monkeypatch):
    monkeypatch.setattr(instance, "PATIENCE", 0)
    with pytest.raises(TimeoutError):
        Instance(tmp_path).claim(None)


def test_an_unusable_data_folder_is_left_for_the_core_to_explain(tmp_path):
    (tmp_path / "file").touch()
    assert Instance(tmp_path / "file").claim(None)
