"""Finds the file that a user is typing the name of."""

import heapq
import re
from pathlib import Path

import trio

from .search import SearchError, list_files

MAX_MATCHES = 30


async def find_files(project: Path, query: str) -> list[str]:
    try:
        paths = await list_files(project)
    except SearchError:
        return []
    return await trio.to_thread.run_sync(_best, paths, query.strip().lower()[:200])


def _best(paths: list[str], query: str) -> list[str]:
    """A match in the name beats one in the path, which beats scattered letters."""
    scattered = re.compile("".join(f"[^{letter}]*{letter}" for letter in map(re.escape, query)))

    def rank(path: str) -> tuple[bool, bool, bool, int, str]:
        lower = path.lower()
        name = lower.rpartition("/")[2]
        return not name.startswith(query), query not in name, query not in lower, len(path), path

    return heapq.nsmallest(MAX_MATCHES, (p for p in paths if scattered.match(p.lower())), key=rank)
