import os
import tempfile
from pathlib import Path

import pytest

REPLACED = ("/tmp", "/var/tmp", "/run")
VISIBLE = [
    folder
    for folder in (Path.home(), Path("/opt"), Path("/var"))
    if os.access(folder, os.W_OK) and not any(map(folder.is_relative_to, REPLACED))
]
# Put before a command, runs it as a user who is not root.
OWN_NAMESPACE = ["bwrap", "--unshare-user", "--uid", "1000", "--dev-bind", "/", "/"]


@pytest.fixture
def tmp_path():
    """Not in /tmp: the sandbox replaces that, so it would seem to hide what it does not."""
    assert VISIBLE, "these tests need a writable home folder outside /tmp"
    with tempfile.TemporaryDirectory(prefix=".oarlock-test-", dir=VISIBLE[0]) as folder:
        yield Path(folder).resolve()
