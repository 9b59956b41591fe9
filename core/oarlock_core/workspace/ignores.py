"""Which folders a snapshot leaves out."""

import os
from pathlib import Path

from .git import find_repository, git, split_paths, tracked_under
from .secrets import DEPENDENCY_FOLDERS

ALWAYS = (*DEPENDENCY_FOLDERS, ".mypy_cache", ".pytest_cache", ".ruff_cache")


class Ignores:
    """Reads `.gitignore` files through a private git directory, so it needs no repository."""

    def __init__(self, project: Path, private: Path) -> None:
        self._project = project
        self._git_dir = private / "git"

    def ignored(self, folders: list[str]) -> set[str]:
        """Folders end with a slash. One that holds a tracked file is never ignored."""
        if not folders:
            return set()
        repository = find_repository(self._project)
        self._prepare(repository.common_dir / "info/exclude" if repository else None)
        root = repository.root if repository else self._project
        place = ("--git-dir", str(self._git_dir), "--work-tree", str(root))
        # The "./" keeps a name that starts with a colon from being read as pathspec magic.
        asked = b"".join(os.fsencode(f"./{folder[:-1]}\0") for folder in folders)
        answer = git(
            self._project, *place, "check-ignore", "--no-index", "-z", "--stdin", stdin=asked
        )
        ignored = {f"{path[2:]}/" for path in split_paths(answer.stdout)}
        if repository and ignored:
            for path in tracked_under(self._project, ignored):
                ignored.difference_update(f"{parent.as_posix()}/" for parent in Path(path).parents)
        return ignored

    def _prepare(self, exclude: Path | None) -> None:
        for name in ("objects", "refs", "info"):
            (self._git_dir / name).mkdir(parents=True, exist_ok=True)
        own = exclude.read_bytes() if exclude and exclude.is_file() else b""
        patterns = "".join(f"{name}/\n" for name in ALWAYS).encode() + own
        for name, data in (("HEAD", b"ref: refs/heads/main\n"), ("info/exclude", patterns)):
            file = self._git_dir / name
            if not file.exists() or file.read_bytes() != data:
                file.write_bytes(data)
