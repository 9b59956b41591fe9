import pytest
from tests.support.repositories import write_files

from oarlock_bridge.drawing import FLAGS, drawing_variables


def test_without_a_graphics_device_qt_draws_in_software(tmp_path):
    assert drawing_variables({FLAGS: "--mine"}, tmp_path) == {
        "QT_QUICK_BACKEND": "software",
        FLAGS: "--mine --disable-gpu",
    }
    assert drawing_variables({"QT_QUICK_BACKEND": "rhi"}, tmp_path) == {}


@pytest.mark.parametrize("device", ["dri/renderD128", "nvidia0", "dxg"])
def test_a_graphics_device_is_used(tmp_path, device):
    write_files(tmp_path, {device: ""})
    assert drawing_variables({}, tmp_path) == {}
