import base64
import contextlib
import os
import stat
import time
from pathlib import Path
from typing import Annotated

import trio
from msgspec import Meta

from ..protocol.errors import OarlockError
from ..store import Blobs
from ..system import MAX_FILE_BYTES, decode, images, read_regular, split_lines, store_image
from . import notebook, pdf, seen
from .base import Action, Result, Tool, ToolContext, ToolError
from .list import List
from .nearest import missing

MAX_LINE_CHARS = 5000
MAX_CHARS = 50_000
MAX_PICTURES = 4
WINDOW_BYTES = 2**18
SEEK_TIME_S = 3
# Handing a file this small to a thread takes longer than reading it.
SMALL_BYTES = 2**14
SLOW_SUFFIXES = (*images.SUFFIXES, ".pdf", ".ipynb")


class Read(Tool):
    """Read a text file, with line numbers that are not part of it, or an image, a notebook or a
    PDF. `offset` is the first line, or page of a PDF, counting from 1. Long results are cut, and
    say how to go on."""

    name = "read"
    read_only = True
    path: str
    offset: Annotated[int, Meta(ge=0)] = 1
    limit: Annotated[int, Meta(ge=1)] = 2000
    column: int | None = None

    async def prepare(self, context: ToolContext) -> Action:
        path = context.resolve(self.path)
        if os.path.isdir(path):
            return await List(self.path).prepare(context)
        suffix, blobs = path.suffix.lower(), context.workspace.blobs

        def look(result: Result) -> None:
            context.confirm(self.path, path)
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):
                raise ToolError(f"{self.path} is not a regular file.")
            if suffix in images.SUFFIXES:
                image = store_image(self.path, read_regular(path, images.MAX_INPUT_BYTES), blobs)
                result.text, result.images = f"An image of {image.width}x{image.height}.", [image]
            elif suffix == ".pdf" and pdf.is_pdf(data := read_regular(path, pdf.MAX_BYTES)):
                limits = self.limit, MAX_CHARS, MAX_PICTURES
                result.text, pages = pdf.read_pages(self.path, data, self._first, *limits)
                result.images = [store_image(self.path, page, blobs) for page in pages]
            elif status.st_size > (notebook.MAX_BYTES if suffix == ".ipynb" else MAX_FILE_BYTES):
                result.text, _ = self._numbered(self._text(self._window_of_large(path)), False)
            else:
                data = read_regular(path, notebook.MAX_BYTES)
                record = self._show(path, data, blobs, result)
                result.seen = {context.workspace.policy.label(path): record}

        async def run(result: Result) -> None:
            try:
                if path.stat().st_size <= SMALL_BYTES and suffix not in SLOW_SUFFIXES:
                    look(result)
                else:
                    await trio.to_thread.run_sync(look, result, abandon_on_cancel=True)
            except FileNotFoundError:
                raise await missing(context, path) from None

        return Action([context.workspace.policy.reading(path)], run)

    @property
    def _first(self) -> int:
        return max(1, self.offset)

    def _text(self, data: bytes) -> str:
        if (file := decode(data)) is None:
            raise ToolError(f"{self.path} is a binary file. Inspect it with a command.")
        return file.text

    def _show(self, path: Path, data: bytes, blobs: Blobs, result: Result) -> str:
        """Returns the record of what the model has now seen."""
        text = self._text(data)
        book = notebook.open_notebook(path.name, text)
        text = book.render() if book else text
        result.text, spans = self._numbered(text, whole=True)
        if book and book.has_outputs:
            for number in notebook.PICTURE.findall(result.text)[:MAX_PICTURES]:
                with contextlib.suppress(OarlockError, ValueError, IndexError):
                    picture = base64.b64decode(book.pictures[int(number) - 1])
                    result.images.append(store_image(self.path, picture, blobs))
            return seen.nothing(data)
        return seen.part(data, len(text), spans)

    def _window_of_large(self, path: Path) -> bytes:
        deadline, to_skip, chunk = time.monotonic() + SEEK_TIME_S, self._first - 1, b""
        with path.open("rb") as file:
            while to_skip:
                chunk = file.read(WINDOW_BYTES)
                if not chunk or time.monotonic() > deadline:
                    raise ToolError("That line is past the end, or too far in. Use tail or grep.")
                if (feeds := chunk.count(b"\n")) >= to_skip:
                    chunk = chunk.split(b"\n", to_skip)[-1]
                to_skip -= min(feeds, to_skip)
            window = chunk + file.read(WINDOW_BYTES)
        # Half a character at the end would pass for another encoding.
        return window[: window.rfind(b"\n") + 1] or window.decode(errors="ignore").encode()

    def _numbered(self, text: str, whole: bool) -> tuple[str, list[seen.CharRange]]:
        """Also gives the spans of `text` that are shown."""
        lines, skipped = split_lines(text), 0 if whole else self._first - 1
        first = self._first - 1 - skipped
        if not (wanted := lines[first:][: self.limit]):
            count = skipped + len(lines)
            return f"[The file has {count:,} lines.]" if count else "[The file is empty.]", []
        shown, spans, size, position = [], [], 0, sum(map(len, lines[:first]))
        start = max(1, self.column or 1) - 1
        room = MAX_CHARS if self.column or len(wanted) == 1 else MAX_LINE_CHARS
        begin, end = position + min(start, len(wanted[0])), start + room
        for number, raw in enumerate(wanted, self._first):
            line = raw.removesuffix("\n").removesuffix("\r")
            row = f"{number}\t{line[start:end]}"
            if len(line) > end:
                row += f"… [{len(line):,} characters; go on with offset={number}, column={end + 1}]"
                spans.append((begin, position + end))
                begin = position + len(raw)
            shown.append(row)
            position, start, end = position + len(raw), 0, MAX_LINE_CHARS
            if (size := size + len(row)) > MAX_CHARS:
                break
        if begin < position:
            spans.append((begin, position))
        following = self._first + len(shown)
        if not whole or following <= len(lines):
            total = f"The file has {len(lines):,} lines" if whole else "The file is very large"
            shown.append(f"[{total}. Go on with offset={following}.]")
        return "\n".join(shown), spans
