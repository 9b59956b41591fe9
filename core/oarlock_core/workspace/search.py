"""Searches file names and contents with ripgrep, or without it with git."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import trio

from .environment import find_program
from .git import INERT, git_environment

TIME_LIMIT_S = 60
MAX_OUTPUT_BYTES = 32 * 2**20
RIPGREP = ("--no-config", "--hidden", "--no-require-git", "--no-messages", "--glob", "!.git")
GLOB_PIECES = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")"}
RIPGREP_LINE = re.compile(rb"([^\0]*)\0(\d+)([:-])(.*)", re.DOTALL)
GIT_LINE = re.compile(rb"([^\0]*)\0(\d+)\0(\d+\0)?(.*)", re.DOTALL)


class SearchError(Exception):
    """Its message is for the model."""


@dataclass(frozen=True)
class Line:
    path: str
    number: int
    is_match: bool
    text: bytes


def glob_pattern(glob: str) -> re.Pattern[str]:
    """Matches whole relative paths. With no slash, it matches a name at any depth."""
    pieces, depth = [] if "/" in glob else [GLOB_PIECES["**/"]], 0
    for piece in re.findall(r"\*\*/?|\[[^\]]+\]|\\?.", glob.removeprefix("./")):
        depth += (piece == "{") - (piece == "}")
        if piece[0] == "[" and len(piece) > 1:
            pieces.append(piece.replace("[!", "[^"))
        elif piece == "," and depth:
            pieces.append("|")
        else:
            pieces.append(GLOB_PIECES.get(piece) or re.escape(piece[-1]))
    try:
        return re.compile("".join(pieces))
    except re.error as error:
        raise SearchError(f"The glob is not valid: {error}") from error


def _name_filter(glob: str | None) -> list[str]:
    """As a file type, since ripgrep's own --glob would override the ignore rules."""
    name = (glob or "").rpartition("/")[2]
    simple = re.fullmatch(r"[\w.*?-]+", name) and "**" not in name
    return ["--type-add", f"wanted:{name}", "--type", "wanted"] if simple else []


async def list_files(folder: Path, glob: str | None = None) -> list[str]:
    """Relative paths of the files that are not ignored, in no order."""
    if ripgrep := find_program("rg"):
        output = await _run([ripgrep, *RIPGREP, *_name_filter(glob), "--files", "-0"], folder)
    else:
        never = ["-L", "-z", "-E", "-e", "a^"]
        output = await _run([*_git_grep(), *never], folder)
    paths = output.decode(errors="replace").replace(os.sep, "/").split("\0")[:-1]
    return list(filter(glob_pattern(glob).fullmatch, paths)) if glob else paths


async def grep(
    target: Path, pattern: str, glob: str | None, ignore_case: bool, context: int
) -> tuple[Iterator[Line], bool]:
    """Lines with paths relative to the folder searched, and whether that is all of them."""
    folder, name = (target, ".") if target.is_dir() else (target.parent, target.name)
    options = ["-n", "-H", "--null", "-C", str(context), *["-i"] * ignore_case, "-e", pattern]
    if ripgrep := find_program("rg"):
        width = ["--max-columns", "2000", "--max-columns-preview", "--no-heading"]
        argv, form = [ripgrep, *RIPGREP, *_name_filter(glob), *width], RIPGREP_LINE
    else:
        argv, form = [*_git_grep(), "-I", "-P", "--column"], GIT_LINE
    output = await _run([*argv, *options, "--", name], folder)
    wanted = glob_pattern(glob) if glob and name == "." else None

    def lines() -> Iterator[Line]:
        for found in filter(None, map(form.match, output.split(b"\n"))):
            path = os.fsdecode(found[1]).replace(os.sep, "/").removeprefix("./")
            if wanted is None or wanted.fullmatch(path):
                yield Line(path, int(found[2]), found[3] not in (b"-", None), found[4])

    return lines(), len(output) < MAX_OUTPUT_BYTES


def _git_grep() -> list[str]:
    return [find_program("git") or "git", *INERT, "grep", "--no-index", "--exclude-standard"]


async def _run(argv: list[str], folder: Path) -> bytearray:
    output = bytearray()
    with tempfile.TemporaryFile() as errors:
        process = await trio.lowlevel.open_process(
            argv,
            cwd=folder,
            env=git_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=errors,
        )
        assert process.stdout
        try:
            with trio.move_on_after(TIME_LIMIT_S) as deadline:
                while len(output) < MAX_OUTPUT_BYTES and (
                    data := await process.stdout.receive_some()
                ):
                    output += data
        finally:
            process.kill()
            with trio.CancelScope(shield=True):
                await process.stdout.aclose()
                await process.wait()
        errors.seek(0)
        complaint = errors.read(1000).decode(errors="replace").strip()
    if deadline.cancelled_caught:
        raise SearchError(f"The search took over {TIME_LIMIT_S} seconds. Narrow the path.")
    if complaint and not output and "No files were searched" not in complaint:
        raise SearchError(complaint)
    return output
