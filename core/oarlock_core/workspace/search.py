"""Searches file names and contents with ripgrep, or without it with git."""

import codecs
import contextlib
import functools
import os
import re
import subprocess
import tempfile
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import trio

from ..git import INERT, find_repository, git_environment, in_thread
from ..system import find_program
from .globs import GlobError, Globs
from .scope import is_ignored, tracked_though_ignored

TIME_LIMIT_S = 60
MAX_OUTPUT_BYTES = 32 * 2**20
# Past this, it is quicker to list the files that match, and search only those that are shown.
MANY_BYTES = 2**20
AS_LINES = ("-n", "-H", "--heading", "--column")
RIPGREP = ("--no-config", "--hidden", "--no-messages", "--glob", "!.git")
MAX_COLUMNS = 4000
NAMES_AT_ONCE = 200
BAD_PATTERN = re.compile("regex parse error|-e option")
EVERY_FILE = Globs()
FindTracked = Callable[[Path], list[str]]
# A match has a column, in ripgrep's form or in git's; a line of context has none.
LINE = re.compile(rb"(\d+)(?::(\d+):|-|\0(?:(\d+)\0)?)(.*)", re.DOTALL)


class SearchError(Exception):
    """Its message is for the model."""


class PatternError(SearchError):
    """The regular expression was refused."""


@dataclass(frozen=True)
class Line:
    """`column` is the byte at which its first match begins, from 1, or 0 for context."""

    number: int
    column: int
    text: bytes


class Found:
    """What grep found. Few files are ever shown, so their lines are taken apart only on request.

    `files` has each one's lines, by its path from the folder searched. Where very many lines match,
    they are not even searched for until `load` names the file.
    """

    def __init__(self, search: Callable[[Sequence[str]], Awaitable[bytes]]) -> None:
        self._search = search
        self._unloaded: dict[str, bytes] = {}
        self.files: dict[str, bytes] = {}
        self.is_whole = True

    def add_lines(self, output: bytes) -> None:
        self.is_whole &= len(output) < MAX_OUTPUT_BYTES
        name_end = b"\0" if find_program("rg") else b"\n"
        parts = (block.partition(name_end) for block in output.split(b"\n\n"))
        self.files |= {_text_of(name): text for name, end, text in parts if end}

    def add_names(self, output: bytes) -> None:
        self.is_whole &= len(output) < MAX_OUTPUT_BYTES
        names = _text_of(output).split("\0")[:-1]
        self._unloaded = dict(zip(names, output.split(b"\0"), strict=False))
        self.files |= dict.fromkeys(names, b"")

    async def add_files(self, paths: Sequence[str]) -> None:
        for start in range(0, len(paths), NAMES_AT_ONCE):
            self.add_lines(await self._search(paths[start : start + NAMES_AT_ONCE]))

    async def load(self, paths: Iterable[str]) -> None:
        await self.add_files([os.fsdecode(self._unloaded[p]) for p in paths if p in self._unloaded])

    def is_cut_short(self, path: str) -> bool:
        """Ripgrep stops where a file that began as text turns out to be binary."""
        last = self.files[path].rstrip(b"\n").rpartition(b"\n")[2]
        return b"WARNING: stopped searching binary file" in last and not LINE.match(last)

    def lines(self, path: str) -> list[Line]:
        rows = self.files[path].split(b"\n")
        matches = filter(None, map(LINE.match, rows))
        return [Line(int(m[1]), int(m[2] or m[3] or 0), m[4]) for m in matches]


def _text_of(names: bytes) -> str:
    return names.decode(errors="replace").replace(os.sep, "/")


def _ripgrep(folder: Path, globs: Globs, everything: bool) -> list[str] | None:
    """Names go in as a file type, since ripgrep's own --glob would override the ignore rules."""
    if not (program := find_program("rg")):
        return None
    words = [program, *RIPGREP]
    if everything:
        words.append("--no-ignore")
    elif not (repository := find_repository(folder)):
        words.append("--no-require-git")  # In a repository, rules from above it would then apply.
    elif repository.root == folder:
        words.append("--no-ignore-parent")  # None applies, and looking slows every file down.
    types = [word for name in globs.simple_names for word in ("--type-add", f"wanted:{name}")]
    return [*words, *types, "--type", "wanted"] if types else words


async def _select(globs: Globs, paths: list[str]) -> list[str]:
    try:
        return await trio.to_thread.run_sync(globs.select, paths, abandon_on_cancel=True)
    except GlobError as error:
        raise SearchError(str(error)) from error


async def _walk(
    folder: Path, walk: Callable[[bool], Awaitable[bytes]], find_tracked: FindTracked
) -> tuple[bytes, list[str]]:
    """The output of `walk`, which is told whether to take in ignored files, and the tracked files
    that it has passed over. Whoever names an ignored folder means all of it."""
    if await in_thread(is_ignored, folder):
        return await walk(True), []
    tracked: list[str] = []

    async def ask_git() -> None:
        tracked.extend(await in_thread(find_tracked, folder))

    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(ask_git)
            output = await walk(False)
    except ExceptionGroup as group:
        raise group.exceptions[0] from None
    if not (output or find_repository(folder) or await _list(folder, EVERY_FILE, False)):
        output = await walk(True)  # No git to ask, but nothing here escapes the ignore rules.
    return output, tracked


async def _list(folder: Path, globs: Globs, everything: bool) -> bytes:
    if ripgrep := _ripgrep(folder, globs, everything):
        return await _run([*ripgrep, "--files", "-0"], folder)
    return await _run([*_git_grep(everything), "-L", "-z", "-E", "-e", "a^"], folder)


async def list_files(
    folder: Path,
    globs: Globs = EVERY_FILE,
    prefix: str = "",
    find_tracked: FindTracked = tracked_though_ignored,
) -> list[str]:
    """Relative paths, in no order. The globs see each with `prefix` before it."""
    output, tracked = await _walk(folder, functools.partial(_list, folder, globs), find_tracked)
    paths = _text_of(output).split("\0")[:-1]
    if globs.are_simple_names and find_program("rg"):
        extra = await _select(globs, tracked) if tracked else []
        return list({*paths, *extra}) if extra else paths
    return await _matching(globs, {*paths, *tracked}, prefix)


async def _matching(globs: Globs, paths: Iterable[str], prefix: str) -> list[str]:
    return [path[len(prefix) :] for path in await _select(globs, [prefix + p for p in paths])]


async def grep(
    target: Path,
    pattern: str,
    options: list[str],
    globs: Globs,
    prefix: str,
    find_tracked: FindTracked,
) -> Found:
    """The `options` must suit both programs. The globs see each path with `prefix` before it."""
    folder = target if target.is_dir() else target.parent

    async def run(everything: bool, form: Sequence[str], names: Sequence[str], most: int) -> bytes:
        if ripgrep := _ripgrep(folder, globs, everything):
            argv = [*ripgrep, "--max-columns", str(MAX_COLUMNS), "--max-columns-preview"]
        else:
            argv = [*_git_grep(everything), "-I", "-P", *["--break"] * (form is AS_LINES)]
        argv += ["--null", *form, *options, "-e", pattern, "--", *names]
        return await _run(argv, folder, most)

    async def walk(everything: bool) -> bytes:
        if len(output := await run(everything, AS_LINES, (), MANY_BYTES)) < MANY_BYTES:
            found.add_lines(output)
        else:
            found.add_names(await run(everything, ["-l"], (), MAX_OUTPUT_BYTES))
        return output

    found = Found(lambda names: run(True, AS_LINES, names, MAX_OUTPUT_BYTES))
    if target != folder:
        await found.add_files([target.name])
        return found
    _, tracked = await _walk(folder, walk, find_tracked)
    if tracked:
        wanted = await _matching(globs, tracked, prefix)
        await found.add_files(await in_thread(_text_files, folder, wanted))
    if globs != EVERY_FILE and not (globs.are_simple_names and find_program("rg")):
        found.files = {p: found.files[p] for p in await _matching(globs, found.files, prefix)}
    return found


def is_text(path: Path) -> bool:
    with contextlib.suppress(OSError), path.open("rb") as file:
        start = file.read(2**16)
        return b"\0" not in start or start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return False


def _text_files(folder: Path, paths: list[str]) -> list[str]:
    """Ripgrep searches a binary file that it is given by name."""
    return [path for path in paths if is_text(folder / path)]


def _git_grep(everything: bool) -> list[str]:
    return [
        find_program("git") or "git",
        *INERT,
        "--literal-pathspecs",
        "grep",
        "--no-index",
        "--no-exclude-standard" if everything else "--exclude-standard",
        "--no-color",
    ]


async def _run(argv: list[str], folder: Path, most: int = MAX_OUTPUT_BYTES) -> bytes:
    output = b""
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            argv,
            cwd=folder,
            env=git_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
        )

        def read() -> bytes:
            with process:  # Closing the pipe ends a search that has more to say.
                assert process.stdout
                return process.stdout.read(most)

        try:
            with trio.move_on_after(TIME_LIMIT_S) as deadline:
                output = await trio.to_thread.run_sync(read, abandon_on_cancel=True)
        finally:
            process.kill()
        errors.seek(0)
        complaint = errors.read(1000).decode(errors="replace").strip()
    if deadline.cancelled_caught:
        raise SearchError(f"The search took over {TIME_LIMIT_S} seconds. Narrow the path.")
    if "--multiline" in complaint and not BAD_PATTERN.search(complaint):
        raise SearchError("A pattern is matched within one line, so it cannot hold a line break.")
    if complaint and not output and "No files were searched" not in complaint:
        raise (PatternError if BAD_PATTERN.search(complaint) else SearchError)(complaint)
    return output
