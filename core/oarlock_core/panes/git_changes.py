"""What git says has changed, as lists and as patches. Everything here blocks."""

import contextlib
import functools
import hashlib
import os
import re
import stat
from dataclasses import dataclass

from ..git import complaint
from ..protocol.changes import ChangeKind, DiffSources, FileDiff, Hunk
from ..protocol.errors import OarlockError
from ..protocol.source_control import ChangeArea, LineCount, ListedChange, ShownDiff
from ..sandbox import is_suspect, stamp_of
from ..system import MAX_FILE_BYTES, decode, read_regular
from .checkout import Checkout
from .files import shown_line

MAX_DIFF_LINES = 5000
MAX_TEXT_BYTES = 2**20
MAX_COLOURED_CHARS = 100_000
MAX_COUNTED_FILES = 5000
# Of a listing, which must be quick. Staging and committing look at them all.
MAX_CHECKED_FOR_SECRETS = 500
KINDS: dict[str, ChangeKind] = {"A": "added", "D": "deleted"}
# A submodule's own config could run programs.
COMPARING = ("--no-renames", "--ignore-submodules=dirty")
# Spelled out in full, so that no preference of the user's changes the format.
DIFF = (
    *("-c", "diff.suppressBlankEmpty=false", "-c", "diff.autoRefreshIndex=true"),
    *("-c", f"core.bigFileThreshold={MAX_FILE_BYTES}"),
    *("diff", "--no-ext-diff", "--no-textconv", "--no-color", *COMPARING),
)
PATCH = (
    *(*DIFF, "--full-index", "-U3", "--inter-hunk-context=0", "--submodule=short"),
    *("--src-prefix=a/", "--dst-prefix=b/"),
)
HUNK_START = re.compile(rb"^(?=@@ -)", re.MULTILINE)
# A file that became a link has two patches.
NEXT_PATCH = re.compile(rb"^diff --git ", re.MULTILINE)
HUNK_RANGE = re.compile(r"@@ -(\d+)(,0)?\S* \+(\d+)(,0)?")
MODES = re.compile(rb"^old mode (\d+)\nnew mode (\d+)\n", re.MULTILINE)


def uncommitted(checkout: Checkout) -> list[ListedChange]:
    """A file that is partly staged is listed twice."""
    files, untracked = [], 0
    for entry in checkout.reading.paths("status", "--porcelain", "-uall", *COMPARING):
        code, path = entry[:2], checkout.shown(entry[3:])
        if code == "??":
            untracked += 1
            secret = untracked <= MAX_CHECKED_FOR_SECRETS and _is_secret(checkout, entry[3:])
            files.append(ListedChange(path, "added", "untracked", secret=secret))
        elif "U" in code or code in ("AA", "DD"):
            files.append(ListedChange(path, "modified", "conflicted"))
        else:
            areas: tuple[ChangeArea, ...] = ("staged", "unstaged")
            for letter, area in zip(code, areas, strict=True):
                if letter != " ":
                    files.append(ListedChange(path, KINDS.get(letter, "modified"), area))
    return sorted(files, key=lambda file: file.path)


def _untracked(checkout: Checkout) -> list[str]:
    return checkout.reading.paths("ls-files", "--others", "--exclude-standard")


def untracked_secrets(checkout: Checkout) -> list[str]:
    return [path for path in _untracked(checkout) if _is_secret(checkout, path)]


def _is_secret(checkout: Checkout, path: str) -> bool:
    full = os.path.join(checkout.root, path)
    return _was_suspect(full, stamp_of(full))


@functools.lru_cache(maxsize=2 * MAX_CHECKED_FOR_SECRETS)
def _was_suspect(path: str, stamp: object) -> bool:
    return is_suspect(path)


def against_base(checkout: Checkout) -> list[ListedChange]:
    """Committed or not."""
    words = checkout.reading.paths("diff", "--name-status", *COMPARING, checkout.fork_point(), "--")
    files = [
        ListedChange(checkout.shown(path), KINDS.get(letter, "modified"), "branch")
        for letter, path in zip(words[::2], words[1::2], strict=True)
    ]
    files += [ListedChange(checkout.shown(p), "added", "untracked") for p in _untracked(checkout)]
    return sorted(files, key=lambda file: file.path)


def _sides(checkout: Checkout, area: ChangeArea) -> list[str]:
    if area == "branch":
        return [checkout.fork_point()]
    return {"staged": ["--cached"], "conflicted": ["HEAD"]}.get(area, [])


def line_counts(checkout: Checkout, areas: list[ChangeArea]) -> list[LineCount]:
    counts = []
    for area in areas:
        listing = (*DIFF, "-z", "--numstat", *_sides(checkout, area), "--")
        for entry in checkout.reading.run(*listing).split("\0")[:-1]:
            added, removed, path = entry.split("\t", 2)
            if added != "-":
                counts.append(LineCount(checkout.shown(path), area, int(added), int(removed)))
    for path in _untracked(checkout)[:MAX_COUNTED_FILES]:
        with contextlib.suppress(OSError):
            data = _content(checkout, path)
            if b"\0" not in data[:8000]:
                lines = data.count(b"\n") + (data[-1:] not in (b"", b"\n"))
                counts.append(LineCount(checkout.shown(path), "untracked", lines, 0))
    return counts


def _content(checkout: Checkout, path: str) -> bytes:
    full = checkout.root / path
    return (
        os.fsencode(os.readlink(full)) if full.is_symlink() else read_regular(full, MAX_TEXT_BYTES)
    )


@dataclass
class Patch:
    """One file's, as git wrote it."""

    header: bytes
    hunks: list[bytes]

    @property
    def version(self) -> str:
        return hashlib.sha256(b"".join([self.header, *self.hunks])).hexdigest()[:32]

    def only(self, hunk: int) -> bytes:
        """A change of mode belongs to no hunk."""
        return MODES.sub(b"", self.header) + self.hunks[hunk]


def patch_of(checkout: Checkout, file: ListedChange) -> Patch:
    path = checkout.path_of(file.path)
    if file.area == "untracked":
        if (full := checkout.root / path).is_dir() and not full.is_symlink():
            return Patch(b"", [])
        if full.is_symlink():  # Git would follow one that leads to a folder.
            return Patch(b"", [b"@@ -0,0 +1 @@\n+" + _content(checkout, path) + b"\n"])
        sides = ["--no-index", "--", os.devnull, f"./{path}"]
    else:
        sides = [*_sides(checkout, file.area), "--", path]
    result = checkout.reading.attempt(*PATCH, *sides)
    if result.returncode > 1:
        raise OarlockError("git_failed", command="diff", detail=complaint(result))
    header, *hunks = HUNK_START.split(result.stdout)
    return Patch(header, hunks)


def show(checkout: Checkout, file: ListedChange) -> ShownDiff:
    patch = patch_of(checkout, file)
    decoded = decode(b"".join(NEXT_PATCH.split(hunk)[0] for hunk in patch.hunks))
    binary = decoded is None or b"\nBinary files " in patch.header
    hunks: list[Hunk] = []
    added, removed, room = 0, 0, MAX_DIFF_LINES
    for line in decoded.text.split("\n") if decoded else ():
        if found := HUNK_RANGE.match(line):
            # An empty range is numbered by the line before it.
            starts = int(found[1]) + bool(found[2]), int(found[3]) + bool(found[4])
            hunks += [Hunk(*starts, [])] if room > 0 else []
        elif line[:1] in ("+", "-", " "):
            added, removed, room = added + (line[0] == "+"), removed + (line[0] == "-"), room - 1
            if room >= 0:
                hunks[-1].lines.append(shown_line(line))
    modes = MODES.search(patch.header)
    old, new = (stat.S_IMODE(int(mode, 8)) for mode in modes.groups()) if modes else (None, None)
    text = _new_text(checkout, file) if hunks and room >= 0 else None
    sources = sources_of(text, hunks)
    diff = FileDiff(
        file.path, file.kind, added, removed, hunks, binary, room < 0, old, new, sources
    )
    return ShownDiff(diff, patch.version, text)


def _new_text(checkout: Checkout, file: ListedChange) -> str | None:
    path = checkout.path_of(file.path)
    try:
        if file.kind == "deleted":
            return ""
        if file.area == "staged":
            return as_shown(checkout.git.output("cat-file", "blob", f":0:{path}"))
        return as_shown(_content(checkout, path))
    except (OSError, OarlockError):
        return None


def as_shown(data: bytes) -> str | None:
    if len(data) > MAX_TEXT_BYTES or not (file := decode(data)):
        return None
    return "\n".join(map(shown_line, file.text.removesuffix("\n").split("\n")))


def sources_of(text: str | None, hunks: list[Hunk]) -> DiffSources | None:
    """The old side is the new one with the hunks taken back."""
    if text is None or len(text) > MAX_COLOURED_CHARS:
        return None
    lines = text.split("\n")
    for hunk in reversed(hunks):
        start, length = hunk.new_start - 1, sum(line[0] != "-" for line in hunk.lines)
        lines[start : start + length] = [line[1:] for line in hunk.lines if line[0] != "+"]
    return DiffSources("\n".join(lines), text)
