import pytest

from oarlock_core.protocol.errors import OarlockError
from oarlock_core.store.database import Database

FIRST = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept');"
SECOND = "ALTER TABLE notes ADD COLUMN stars DEFAULT 0"
THIRD = "UPDATE notes SET stars = stars + 1"


def contents(path, *scripts):
    database = Database(path, scripts)
    found = database.value("PRAGMA user_version"), database.run("SELECT * FROM notes")
    database.close()
    return found


def test_each_script_runs_once_and_the_data_stays(tmp_path):
    path = tmp_path / "a.db"
    assert contents(path, FIRST) == (1, [("kept",)])
    for _ in range(2):
        assert contents(path, FIRST, SECOND, THIRD) == (3, [("kept", 1)])


def test_a_script_that_fails_leaves_the_version_before_it(tmp_path):
    path = tmp_path / "a.db"
    with pytest.raises(OarlockError, match="storage_failed"):
        Database(path, [FIRST, f"{SECOND}; SELECT * FROM absent"])
    assert contents(path, FIRST) == (1, [("kept",)])
