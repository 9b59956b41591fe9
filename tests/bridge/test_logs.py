import logging

import pytest

from oarlock_bridge.logs import MAX_BYTES, Redacting, rotate


@pytest.mark.parametrize(
    ("message", "logged"),
    [
        ("bad key a+known(value).", "bad key [hidden]."),
        ("with sk-ant-dummy_0123456789 set", "with [hidden] set"),
        ("{'X-Api-Key': 'dummy', 'a': 1}", "{'X-Api-Key': '[hidden]', 'a': 1}"),
        ("(b'authorization', b'Bearer dummy')", "(b'authorization', b'Bearer [hidden]')"),
        ("task-0123456789 has 1 step", "task-0123456789 has 1 step"),
    ],
)
def test_keys_are_hidden(message, logged):
    record = logging.makeLogRecord({"msg": message, "levelname": "INFO"})
    assert Redacting(["a+known(value)\n", "1", " " * 9]).format(record).endswith(f"INFO {logged}")


def test_rotation_keeps_three_old_logs_while_the_file_stays_open(tmp_path):
    log = tmp_path / "window.log"
    with log.open("ab", buffering=0) as writer:
        for mark in b"abcde":
            writer.write(bytes([mark]) * MAX_BYTES)
            rotate(log)
        writer.write(b"f")
        rotate(log)
    starts = {file.suffix: file.read_bytes()[:2] for file in tmp_path.iterdir()}
    assert starts == {".log": b"f", ".1": b"ee", ".2": b"dd", ".3": b"cc"}
