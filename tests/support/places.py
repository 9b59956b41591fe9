import tempfile
from pathlib import Path

import pytest

REAL_HOME = Path.home()
# Put before a command, runs it as a user who is not root.
OWN_NAMESPACE = ["bwrap", "--unshare-user", "--uid", "1000", "--dev-bind", "/", "/"]


@pytest.fixture
def tmp_path():
    """Not in /tmp: the sandbox replaces that, so it would seem to hide what it does not."""
    with tempfile.TemporaryDirectory(prefix=".oarlock-test-", dir=REAL_HOME) as folder:
        yield Path(folder).resolve()
