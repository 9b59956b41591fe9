import contextlib
import heapq
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import trio
from msgspec import Meta

from ..git import in_thread
from ..system import decode, find_program, read_regular
from ..workspace import Found, Line, PatternError, grep, is_text
from .base import Action, Result, Tool, ToolContext, ToolError
from .nearest import missing
from .searching import SearchScope

MAX_LINES = 250
MAX_LINE_CHARS = 300
HAN = re.compile("[\u4e00-\u9fff]")
Lines = Annotated[int, Meta(ge=0, le=MAX_LINES)]


class Grep(Tool):
    """Search file contents with a regular expression, in ripgrep's syntax. `path` is a folder or
    a file, `glob` narrows the files (`*.ts,!*.test.ts`), and `context`, `before` or `after` adds
    lines around each match. Binary files are left out, and so are ignored ones, unless you name
    their folder."""

    name = "grep"
    read_only = True
    pattern: str
    path: str = "."
    glob: str | None = None
    ignore_case: bool = False
    context: Lines = 0
    before: Lines = 0
    after: Lines = 0
    output: Literal["content", "files", "count"] = "content"

    async def prepare(self, context: ToolContext) -> Action:
        is_file = context.resolve(self.path).is_file()
        search = SearchScope.of(context, self.path, None if is_file else self.glob)

        async def run(result: Result) -> None:
            context.confirm(search.name, search.target)
            if not search.target.exists():
                raise await missing(context, search.target)
            if not (search.target.is_dir() or search.target.is_file()):
                raise ToolError(f"{self.path} is not a file or a folder.")
            await search.find_roots()
            notes, options = search.notes(), self._options()
            try:
                found = await self._find(search, options)
            except PatternError:
                # `call(` is far more often a piece of code than a broken expression.
                if not (found := await self._find(search, [*options, "-F"])):
                    raise
                notes.append(
                    "[Searched as plain text, since it is not a valid regular expression.]"
                )
            rows = await self._report(found, search)
            if not rows and search.target.is_file() and not await in_thread(is_text, search.target):
                raise ToolError(f"{self.path} is a binary file. Search it with a command.")
            rows = rows or [f"[No matches.{await search.skipped()}]"]
            result.text = "\n".join([*rows, *notes])

        return Action([context.workspace.policy.reading(search.target)], run)

    def _options(self) -> list[str]:
        enough = {"content": ["-m", str(MAX_LINES + 1)], "files": ["-m", "1"], "count": []}
        sides = {"-B": self.before or self.context, "-A": self.after or self.context}
        around = [f"{side}{n}" for side, n in sides.items() if n and self.output == "content"]
        return [*enough[self.output], *around, *["-i"] * self.ignore_case]

    async def _find(self, search: SearchScope, options: list[str]) -> list[tuple[Path, Found]]:
        results = []
        for root, prefix in search.roots.items():
            scope = search.globs, prefix, search.skipped_paths.tracked
            results.append((root, await grep(root, self.pattern, options, *scope)))
            if HAN.search(self.pattern) and find_program("rg"):  # GBK spells it in other bytes.
                as_gbk = [*options, "--encoding", "gb18030"]
                found = await grep(root, self.pattern, as_gbk, *scope)
                await trio.to_thread.run_sync(_keep_gbk_files, root, found)
                results.append((root, found))
        return [(root, found) for root, found in results if found.files]

    async def _report(self, results: list[tuple[Path, Found]], search: SearchScope) -> list[str]:
        first, count = await trio.to_thread.run_sync(_first_files, results, search)
        for _, found in results if self.output != "files" else ():
            await found.load(path for _, source, path in first if source is found)
        rows = (row for label, found, path in first for row in self._rows(label, found, path))
        shown = await trio.to_thread.run_sync(list, itertools.islice(rows, MAX_LINES + 1))
        is_whole = all(found.is_whole for _, found in results)
        if max(len(shown), count) > MAX_LINES or not is_whole:
            files = f"{count:,}" if is_whole else "Very many"
            many = f"{files} files match" if count > 1 else "More lines match"
            shown[MAX_LINES:] = [f"[Cut here. {many}; narrow the search.]"]
        return shown

    def _rows(self, label: str, found: Found, path: str) -> Iterator[str]:
        label, lines = label.replace("\n", "\\n"), found.lines(path)
        if self.output == "files":
            yield label
        elif self.output == "count":
            yield f"{label}:{len(lines)}" + " or more; it is binary" * found.is_cut_short(path)
        else:
            lines = lines[: MAX_LINES + 1]
            file = decode(b"\n".join(line.text for line in lines).replace(b"\0", b" "))
            for line, text in zip(lines, (file.text if file else "").split("\n"), strict=False):
                mark = ":" if line.column else "-"
                yield f"{label}{mark}{line.number}{mark}{_around_match(line, text)}"


def _first_files(
    results: list[tuple[Path, Found]], search: SearchScope
) -> tuple[list[tuple[str, Found, str]], int]:
    """Enough to fill the result, each with its label, and the number of all that may be shown."""
    files: dict[str, tuple[Found, str]] = {}
    for root, found in results:
        is_folder = root.is_dir()
        paths = search.policy.without_secrets(root, found.files) if is_folder else found.files
        place = search.place_of(root if is_folder else root.parent)
        files |= {place + path: (found, path) for path in paths}
    return [(label, *files[label]) for label in heapq.nsmallest(MAX_LINES, files)], len(files)


def _keep_gbk_files(root: Path, found: Found) -> None:
    """Read as GBK, any other file is nonsense that may happen to match."""
    folder, kept = root if root.is_dir() else root.parent, {}
    for path, text in found.files.items():
        with contextlib.suppress(OSError):
            file = decode(read_regular(folder / path))
            if file and file.encoding == "gb18030":
                kept[path] = text
    found.files = kept


def _around_match(line: Line, text: str) -> str:
    """Of a long line, the part that has the match."""
    if len(text) <= MAX_LINE_CHARS:
        return text.rstrip()
    if line.column > len(line.text):
        return f"{text[:MAX_LINE_CHARS]}… [the match is near column {line.column}]"
    at = len(line.text[: line.column].decode(errors="replace"))
    start = 0 if at < MAX_LINE_CHARS * 2 // 3 else at - MAX_LINE_CHARS // 3
    end = start + MAX_LINE_CHARS
    return "…" * bool(start) + text[start:end].rstrip() + "…" * (end < len(text))
