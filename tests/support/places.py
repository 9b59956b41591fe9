import tempfile
from pathlib import Path

import pytest

REAL_HOME = Path.home()


@pytest.fixture
def tmp_path():
    """Not in /tmp: the sandbox replaces that, so it would seem to hide what it does not."""
    with tempfile.TemporaryDirectory(prefix=".oarlock-test-", dir=REAL_HOME) as folder:
        yield Path(folder).resolve()
