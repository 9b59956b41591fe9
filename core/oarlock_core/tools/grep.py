import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import trio
from msgspec import Meta

from ..workspace.fence import Fence
from ..workspace.search import Line, grep
from ..workspace.secrets import is_env_name
from ..workspace.text import decode
from .base import Action, Result, Tool, ToolContext, ToolError

MAX_LINES = 250
MAX_LINE_CHARS = 300


class Grep(Tool):
    """Search file contents with a regular expression, in ripgrep's syntax. `path` is a folder or
    a file, `glob` narrows the files, and `context` adds lines around each match. Ignored and binary
    files are left out."""

    name = "grep"
    read_only = True
    pattern: str
    path: str = "."
    glob: str | None = None
    ignore_case: bool = False
    context: Annotated[int, Meta(ge=0, le=50)] = 0
    output: Literal["content", "files", "count"] = "content"

    async def prepare(self, context: ToolContext) -> Action:
        fence, target = context.workspace.fence, context.resolve(self.path)

        async def run(result: Result) -> None:
            context.confirm(self.path, target)
            if not (target.is_dir() or target.is_file()):
                raise ToolError(f"{self.path} is not a file or a folder.")
            lines, whole = await grep(
                target, self.pattern, self.glob, self.ignore_case, self.context
            )
            result.text = await trio.to_thread.run_sync(self._report, lines, whole, target, fence)

        return Action([fence.reading(target)], run)

    def _report(self, lines: Iterator[Line], whole: bool, target: Path, fence: Fence) -> str:
        is_folder = target.is_dir()
        folder, hidden = target if is_folder else target.parent, fence.hidden_under(target)
        files: dict[str, list[Line]] = {}
        for path, group in itertools.groupby(lines, lambda line: line.path):
            secret = is_env_name(path.rpartition("/")[2]) and fence.is_secret(folder / path)
            if not (is_folder and (secret or f"{path}/".startswith(hidden))):
                files[path] = list(group)
        rows = (
            row
            for path in sorted(files)
            for row in self._rows(fence.label(folder / path), files[path])
        )
        shown = list(itertools.islice(rows, MAX_LINES + 1))
        if len(shown) > MAX_LINES or not whole:
            count = f"{len(files):,}" if whole else "Very many"
            shown[MAX_LINES:] = [f"[Cut here. {count} files match; narrow the search.]"]
        return "\n".join(shown) or "[No matches.]"

    def _rows(self, label: str, lines: list[Line]) -> Iterator[str]:
        if self.output == "files":
            yield label
        elif self.output == "count":
            yield f"{label}:{sum(line.is_match for line in lines)}"
        else:
            lines = lines[: MAX_LINES + 1]
            file = decode(b"\n".join(line.text for line in lines).replace(b"\0", b" "))
            for line, text in zip(lines, (file.text if file else "").split("\n"), strict=False):
                mark = ":" if line.is_match else "-"
                cut = "…" if len(text) > MAX_LINE_CHARS else ""
                yield f"{label}{mark}{line.number}{mark}{text[:MAX_LINE_CHARS].rstrip()}{cut}"
