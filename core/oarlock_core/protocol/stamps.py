"""The form of ids and times on the wire."""

import os
import time

DAY_MS = 86_400_000


def new_id() -> str:
    return os.urandom(8).hex()


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def now_us() -> int:
    return time.time_ns() // 1000
