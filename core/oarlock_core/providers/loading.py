"""Keeps the garbage collector away from large libraries, which stay loaded for good."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def loading_for_good() -> Iterator[None]:
    """Collections take an eighth of an SDK's import, and each later full one 0.2 s more."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
