"""What a search of a folder covers beyond what ripgrep walks, and what it leaves out."""

import heapq
import os
from collections.abc import Iterator
from pathlib import Path

from ..git import Git, find_repository, split_paths, up_to_root
from ..sandbox import PathPolicy, stamp_of

# Both count from the nearest. Only a folder that the sandbox does not index is scanned.
MAX_LINKS, MAX_SCANNED_ENTRIES = 5000, 20_000
MAX_TRACKED_IGNORED = 5000
UNSCANNED = (".git", "node_modules", ".venv", "venv", "target", "__pycache__")


def is_ignored(folder: Path) -> bool:
    """Whether a new file in it would be ignored. That also catches a folder that ignores itself,
    as a virtual environment does."""
    repository = find_repository(folder)
    return bool(repository and repository.root != folder and _ignored(folder, ["any file"]))


def _ignored(folder: Path, paths: list[str]) -> set[str]:
    listed = b"".join(b"./" + os.fsencode(path) + b"\0" for path in paths)
    answer = Git(folder).attempt("check-ignore", "-z", "--stdin", stdin=listed)
    return {path.removeprefix("./") for path in split_paths(answer.stdout)}


def tracked_though_ignored(folder: Path) -> list[str]:
    """Relative paths of regular files, reached through no link."""
    return _regular_files(folder, _ask_for_tracked(folder))


def _ask_for_tracked(folder: Path) -> list[str]:
    if not find_repository(folder):
        return []
    listing = Git(folder).attempt("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    return list(dict.fromkeys(split_paths(listing.stdout)))[:MAX_TRACKED_IGNORED]


def _regular_files(folder: Path, paths: list[str]) -> list[str]:
    return [p for p in paths if (folder / p).is_file() and (folder / p).resolve() == folder / p]


def ignored_entries(folder: Path) -> list[str]:
    """The ignored files and folders in it, the nearest folders first."""
    if not find_repository(folder):
        return []
    options = ("--others", "--ignored", "--exclude-standard", "--directory", "--no-empty-directory")
    paths = split_paths(Git(folder).attempt("ls-files", "-z", *options).stdout)
    return sorted(paths, key=lambda path: (path.rstrip("/").count("/"), path[-1] != "/", path))


class SkippedPaths:
    """What ripgrep passes over and a session's searches take in. Its methods block.

    In a large repository git takes nearly as long to answer as ripgrep does to search, so an
    answer is kept until the index or an ignore file changes.
    """

    def __init__(self, policy: PathPolicy) -> None:
        self._policy = policy
        self._tracked: dict[Path, tuple[object, list[str]]] = {}

    def expect_anything(self) -> None:
        """Such as a change to the user's global ignore file."""
        self._tracked = {}

    def links(self, folder: Path) -> dict[str, Path]:
        """Where each symbolic link that is not ignored leads, by its relative path."""
        layout = self._policy.files.index.layout(folder)
        found = layout.links if layout else _scan_for_links(folder)
        links = heapq.nsmallest(MAX_LINKS, found, key=lambda link: link.count("/"))
        ignored = _ignored(folder, links) if links and find_repository(folder) else set()
        return {p: Path(os.path.realpath(folder / p)) for p in links if p not in ignored}

    def tracked(self, folder: Path) -> list[str]:
        """As `tracked_though_ignored`."""
        layout, repository = self._policy.files.index.layout(folder), find_repository(folder)
        if not (layout and repository):
            return tracked_though_ignored(folder)
        sources = [
            repository.git_dir / "index",
            repository.common_dir / "info/exclude",
            *(place / ".gitignore" for place in up_to_root(folder)),
            *(folder / path for path in layout.ignore_files),
        ]
        stamps, known = {path: stamp_of(path) for path in sources}, self._tracked.get(folder)
        if known is None or known[0] != stamps:
            known = self._tracked[folder] = stamps, _ask_for_tracked(folder)
        return _regular_files(folder, known[1])


def _scan_for_links(folder: Path) -> Iterator[str]:
    pending, budget = [""], MAX_SCANNED_ENTRIES
    for place in pending:
        try:
            with os.scandir(folder / place) as entries:
                for entry in entries:
                    if (budget := budget - 1) < 0:
                        return
                    if entry.is_symlink():
                        yield place + entry.name
                    elif entry.is_dir() and entry.name not in UNSCANNED:
                        pending.append(f"{place}{entry.name}/")
        except OSError:
            continue
