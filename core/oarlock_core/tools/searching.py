"""What `grep` and `glob` share: where a search goes, and saying what it skipped."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from ..git import find_repository, in_thread, named
from ..sandbox import PathPolicy
from ..workspace import Globs, SkippedPaths, ignored_entries, is_ignored, split_globs
from .base import ToolContext

MAX_LINKED_FOLDERS = 20
MAX_SKIPPED_NAMED = 8
WILDCARD = re.compile(r"[*?{]")


@dataclass
class SearchScope:
    """`roots` maps each folder to search to the path by which the globs see it."""

    name: str
    target: Path
    globs: Globs
    policy: PathPolicy
    skipped_paths: SkippedPaths
    roots: dict[Path, str] = field(default_factory=dict)
    linked_files: list[str] = field(default_factory=list)
    unfollowed: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, context: ToolContext, path: str, glob: str | None) -> Self:
        """The folders that a lone glob begins with count as part of the path, so that they too
        may be ignored, linked, or named with brackets."""
        patterns, policy = split_globs(glob or ""), context.workspace.policy
        if len(patterns) == 1 and "/" in patterns[0] and not patterns[0].startswith("!"):
            starts = [_descend(context, base, patterns[0]) for base in (path, ".")]
            # A glob may repeat the path, as if from the project's root.
            repeats = context.resolve(starts[1][0]).is_relative_to(context.resolve(path))
            path, rest = starts[1] if starts[0][0] == path and repeats else starts[0]
            patterns = [f"./{rest or '**'}"]
        return cls(
            path,
            context.resolve(path),
            Globs.parse(patterns),
            policy,
            context.workspace.skipped_paths,
        )

    async def find_roots(self) -> None:
        """A link is followed only to what may be read without a question."""
        self.roots = {self.target: ""}
        if not self.target.is_dir():
            return
        for link, leads in sorted((await in_thread(self.skipped_paths.links, self.target)).items()):
            readable = self.policy.reading(leads).kind == "read"
            if not os.path.isdir(leads):
                self.linked_files.append(link)
            elif self.target.is_relative_to(leads):
                continue
            elif readable and len(self.roots) <= MAX_LINKED_FOLDERS:
                self.roots.setdefault(leads, f"{link}/")
            elif not leads.is_relative_to(self.target):
                self.unfollowed.append(self.policy.label(self.target / link))

    def place_of(self, folder: Path) -> str:
        """What goes before a path from that folder, to give it as the model would."""
        return "" if folder == self.policy.project else f"{self.policy.label(folder).rstrip('/')}/"

    def notes(self) -> list[str]:
        if not self.unfollowed:
            return []
        return [f"[Links not followed: {named(self.unfollowed)}. Give one as `path` to search it.]"]

    async def skipped(self) -> str:
        """For a result that is empty."""
        if not self.target.is_dir() or await in_thread(is_ignored, self.target):
            return ""
        if not find_repository(self.target):
            has_rules = (self.target / ".gitignore").exists()
            return " What .gitignore lists was skipped; give it as `path` to search it." * has_rules
        if not (ignored := await in_thread(ignored_entries, self.target)):
            return ""
        place, more = self.place_of(self.target), len(ignored) - MAX_SKIPPED_NAMED
        names = ", ".join(place + path for path in ignored[:MAX_SKIPPED_NAMED])
        names += f" and {more:,} more" if more > 0 else ""
        return f" Skipped as ignored: {names}. Give one as `path` to search it."


def _descend(context: ToolContext, path: str, glob: str) -> tuple[str, str]:
    """Moves the glob's leading folders that exist to the path."""
    *folders, name = glob.split("/")
    while folders and not WILDCARD.search(folders[0]):
        deeper = os.path.join(path, folders[0] or "/") if path != "." else folders[0] or "/"
        if not os.path.isdir(context.resolve(deeper)):
            break
        path, folders = deeper, folders[1:]
    return path, "/".join([*folders, name])
