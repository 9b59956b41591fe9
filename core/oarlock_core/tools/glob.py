import heapq

from ..workspace import list_files
from .base import Action, Result, Tool, ToolContext, ToolError
from .nearest import missing
from .searching import SearchScope

MAX_PATHS = 300


class Glob(Tool):
    """Find files by pattern, such as `src/**/*.{ts,tsx}`. A pattern with no slash matches names at
    any depth. Ignored files are left out, unless you name their folder."""

    name = "glob"
    read_only = True
    pattern: str
    path: str = "."

    async def prepare(self, context: ToolContext) -> Action:
        policy, search = context.workspace.policy, SearchScope.of(context, self.path, self.pattern)

        async def run(result: Result) -> None:
            context.confirm(search.name, search.target)
            if not search.target.exists():
                raise await missing(context, search.target)
            if not search.target.is_dir():
                raise ToolError(f"{self.path} is not a folder.")
            await search.find_roots()
            found: list[str] = []
            for folder, prefix in search.roots.items():
                paths = await list_files(folder, search.globs, prefix, search.skipped_paths.tracked)
                if search.linked_files and not prefix:
                    paths = list({*paths, *search.globs.select(search.linked_files)})
                paths = policy.listable(folder, paths)
                place = search.place_of(folder)
                paths = [place + path for path in paths] if place else paths
                found = list({*found, *paths}) if found else paths
            lines = heapq.nsmallest(MAX_PATHS, found)
            if len(found) > MAX_PATHS:
                lines.append(f"[{len(found) - MAX_PATHS:,} more. Narrow the pattern.]")
            lines = lines or [f"[No files match.{await search.skipped()}]"]
            result.text = "\n".join([*lines, *search.notes()])

        return Action([policy.reading(search.target)], run)
