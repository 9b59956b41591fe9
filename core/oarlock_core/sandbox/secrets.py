"""Decides which files are secrets."""

import contextlib
import hashlib
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..git import Git, GitRepository, find_repository, split_paths
from ..system import find_program, has_rebuild_marker, read_regular
from .credentials import has_secret_name, is_env_name, is_wide, looks_secret, may_be_secret
from .filters import NOTICE, credentials_of
from .record import FactFile, digest
from .zones import folders_above, is_within

HEAD_BYTES = 64 * 2**10
UNMERGED = "unmerged"
Stamp = tuple[int, int, int]


def stamp_of(path: Path | str) -> Stamp | None:
    """Changes whenever the file does."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_ctime_ns, status.st_size, status.st_ino


def is_suspect(path: str, head_bytes: int = HEAD_BYTES) -> bool:
    """Whether its name or its beginning is a secret's. Never blocks on a pipe."""
    name = os.path.basename(path)
    try:
        if not (may_be_secret(name) and stat.S_ISREG(os.stat(path).st_mode)):
            return False
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0))
        try:
            head = os.read(descriptor, head_bytes)
            encoding = "utf-16" if is_wide(head) else "latin-1"
            return looks_secret(name, head.decode(encoding, "replace"))
        finally:
            os.close(descriptor)
    except (OSError, ValueError):
        return has_secret_name(name) and os.path.isfile(path)


class SecretFiles:
    """A secret is a suspect file that git does not track and that the agent did not write.

    A task's worktree has a `checkout`. Oarlock commits there unasked, so a file counts as tracked
    only if the user has it too, or as long as it is what was staged.
    """

    def __init__(self, root: Path, record: FactFile, checkout: Path | None = None) -> None:
        self.checkout = checkout
        self._root = str(root)
        self._record = record
        self._verdicts: dict[Path, tuple[object, bool]] = {}
        # Files that a link with a secret's name leads to.
        self.linked: frozenset[Path] = frozenset()

    def learn_link(self, link: Path) -> Path | None:
        """Returns where it leads, if that may be a secret by the link's name."""
        if has_secret_name(link.name) and link.is_symlink() and link.is_file():
            self.linked |= {target := link.resolve()}
            return target
        return None

    def is_secret(self, resolved: Path) -> bool:
        suspect = resolved in self.linked or is_suspect(str(resolved))
        return suspect and not self._is_rebuildable(resolved) and bool(self.among([resolved]))

    def _is_rebuildable(self, path: Path) -> bool:
        for folder in folders_above(str(path)):
            if folder == self._root or not is_within(folder, self._root):
                break
            with contextlib.suppress(OSError):
                if self.is_tool_folder(folder, os.listdir(folder)):
                    return True
        return False

    def is_tool_folder(self, folder: str, names: Iterable[str]) -> bool:
        """A marker cannot reveal what was hidden before it came."""
        if not has_rebuild_marker(os.path.basename(folder), set(names)):
            return False
        return not (self.known_below(folder) or os.fsencode(folder) in self._record.facts.ordinary)

    def known_below(self, folder: str) -> bool:
        below = os.fsencode(os.path.join(folder, ""))
        return any(secret.startswith(below) for secret in list(self._record.facts.secrets))

    def among(self, suspects: Iterable[Path]) -> list[Path]:
        stamps: dict[Path, object] = {}
        unknown: dict[GitRepository | None, list[Path]] = {}
        repositories: dict[Path, GitRepository | None] = {}
        for path in suspects:
            if (folder := path.parent) not in repositories:
                repositories[folder] = find_repository(folder)
            repository = repositories[folder]
            index = repository and stamp_of(repository.git_dir / "index")
            stamps[path] = stamp_of(path), index, len(self._record.facts.written)
            if self._verdicts.get(path, (None,))[0] != stamps[path]:
                unknown.setdefault(repository, []).append(path)
        for repository, paths in unknown.items():
            staged = _staged(repository, paths) if repository and find_program("git") else {}
            users = _in_checkout(repository, staged) if self.checkout and repository else staged
            for path in paths:
                blob = staged.get(path)
                verdict = self._judge(path, blob, path in users or blob == UNMERGED)
                self._verdicts[path] = stamps[path], verdict
        if unknown:
            self._record.save()
        return sorted(path for path in stamps if self._verdicts[path][1])

    def _judge(self, path: Path, staged: str | None, is_tracked: bool) -> bool:
        facts, name = self._record.facts, os.fsencode(path)
        if is_tracked and name not in facts.secrets:
            return False
        with contextlib.suppress(OSError):
            data = read_regular(path)
            is_staged = staged and staged == blob_id(data, len(staged))
            if digest(data) in facts.written or (is_staged and staged not in facts.withheld):
                facts.secrets.discard(name)
                return False
        if is_within(str(path), self._root):
            facts.secrets.add(name)
        return os.path.isfile(path)

    def note_written(self, paths: Iterable[Path]) -> None:
        """The agent wrote all that these hold now. What anyone adds later is judged anew."""
        for path in paths:
            if os.fsencode(path) not in self._record.facts.secrets and is_suspect(str(path)):
                with contextlib.suppress(OSError):
                    self._record.facts.written.add(digest(read_regular(path)))
                    self._record.facts.authored.add(os.fsencode(path))
                    self._record.facts.values.update(map(_value_hash, credentials_of(path)))
                    self._record.save()

    def is_made_up(self, credential: str) -> bool:
        """Whether the agent has written it."""
        return _value_hash(credential) in self._record.facts.values

    def given_to_git(self, paths: list[Path], since: float) -> set[str]:
        """The blobs that git has stored since then, of those of a task's files that are neither the
        agent's nor tracked by the user. A merge stores none: git has those contents already."""
        if not (paths and (repository := find_repository(Path(self._root)))):
            return set()
        staged, users = _staged(repository, paths), _in_checkout(repository, paths)
        found: set[str] = set()
        for path in (path for path in paths if path not in users):
            with contextlib.suppress(OSError):
                if digest(data := read_regular(path)) not in self._record.facts.written:
                    blobs = filter(None, (blob_id(data, 40), blob_id(data, 64), staged.get(path)))
                    found.update(blob for blob in blobs if _stored_at(repository, blob) >= since)
        return found

    def stand_ins_given_to_git(self, hidden: list[Path], since: float) -> set[str]:
        """The blob of the note in a hidden file's place, if `git add -f` has staged it since."""
        if not (hidden and (repository := find_repository(Path(self._root)))):
            return set()
        notes = (blob_id(NOTICE.encode(), length) for length in (40, 64))
        stored = {blob for blob in notes if _stored_at(repository, blob) >= since}
        inside = [path for path in hidden if repository.root in path.parents]
        return stored and stored.intersection(_staged(repository, inside).values())

    def replaced_since(self, commit: str, since: float) -> Iterator[tuple[Path, str, str]]:
        """What a task's later commits hold that git has stored since then, looks like a secret, is
        not the agent's, and is no longer in the file: each path, its blob and its text."""
        if not (repository := find_repository(Path(self._root))):
            return
        git = Git(repository.root)
        later = git.versions("--ignore-missing", "HEAD", f"^{commit}")  # HEAD may be unborn.
        versions = {(git.folder / name, blob) for name, blob in later}
        for path, blob in (each for each in versions if may_be_secret(each[0].name)):
            if _stored_at(repository, blob) < since:
                continue
            with contextlib.suppress(OSError):
                if blob == blob_id(read_regular(path), len(blob)):
                    continue
            data = git.output("cat-file", "blob", blob)
            text = data[:HEAD_BYTES].decode(errors="replace")
            is_foreign = (
                looks_secret(path.name, text) and digest(data) not in self._record.facts.written
            )
            if is_foreign and not _in_checkout(repository, [path]):
                yield path, blob, text

    def withhold(self, blobs: set[str]) -> None:
        """These stay secrets, though they are staged or committed."""
        self._record.facts.withheld |= blobs
        self._record.save()
        self._verdicts.clear()

    def is_generated(self, path: Path) -> bool:
        return os.fsencode(path) in self._record.facts.generated

    def note_generated(self, path: Path) -> None:
        """A command made up its credentials, so it is no file for the user to fill in."""
        self._record.facts.generated.add(os.fsencode(path))

    def is_fixture(self, path: Path) -> bool:
        """Whether the agent wrote it once, and it is not the kind that users fill in."""
        return os.fsencode(path) in self._record.facts.authored and not is_env_name(path.name)

    def was_written(self, content_hash: str) -> bool:
        """By the agent. Snapshots keep only the start of a hash."""
        return any(each.startswith(content_hash) for each in list(self._record.facts.written))

    def note_made_unsandboxed(self, paths: Iterable[Path]) -> None:
        """In a task's worktree they are the agent's work, unless they may be copies of the user's
        own, which such a command can read."""
        if checkout := self.checkout:
            inside = (p for p in paths if is_within(str(p), self._root) and not is_env_name(p.name))
            self.note_written(
                p for p in inside if not os.path.lexists(checkout / p.relative_to(self._root))
            )

    def adopt(self, paths: Iterable[Path]) -> None:
        """These were taken for secrets, but a command wrote them."""
        for path in paths:
            self._record.facts.secrets.discard(os.fsencode(path))
            self.note_written([path])

    def forget_missing(self) -> None:
        for name in list(known := self._record.facts.secrets):
            try:
                os.lstat(name)
            except (FileNotFoundError, NotADirectoryError):
                known.discard(name)
            except OSError:
                continue


def _stored_at(repository: GitRepository, blob: str) -> float:
    with contextlib.suppress(OSError):
        return (repository.common_dir / "objects" / blob[:2] / blob[2:]).stat().st_mtime
    return 0


def _value_hash(value: str) -> str:
    return digest(value.encode(errors="replace"))[:16]


def blob_id(data: bytes, length: int) -> str:
    """Git's name for that content, in a repository whose names are that long."""
    return hashlib.new(
        "sha1" if length == 40 else "sha256", b"blob %d\0" % len(data) + data
    ).hexdigest()


def _in_checkout(repository: GitRepository, paths: Iterable[Path]) -> set[Path]:
    """Those of a worktree's files that the checkout's last commit has, but for a changed `.env`:
    a task before this one may have put that there as a placeholder."""
    git, found = Git(repository.root), set[Path]()
    names = [str(path.relative_to(git.folder)) for path in paths]
    for start in range(0, len(names), 500):
        query = "ls-tree", "-z", "--name-only", "main-worktree/HEAD", "--"
        listed = git.attempt("--literal-pathspecs", *query, *names[start : start + 500]).stdout
        found |= {git.folder / name for name in split_paths(listed)}
    if settings := [str(p.relative_to(git.folder)) for p in found if is_env_name(p.name)]:
        literal = git.without_own_filters().using(GIT_LITERAL_PATHSPECS=1)
        changed = literal.attempt("diff", "-z", "--name-only", "--no-ext-diff", "--", *settings)
        found -= {git.folder / name for name in split_paths(changed.stdout)}
    return found


def _staged(repository: GitRepository, paths: list[Path]) -> dict[Path, str]:
    root, found = repository.root, {}
    names = [str(path.relative_to(root)) for path in paths]
    for start in range(0, len(names), 500):
        query = (
            "--literal-pathspecs",
            "ls-files",
            "-z",
            "--stage",
            "--",
            *names[start : start + 500],
        )
        for entry in split_paths(Git(root).attempt(*query).stdout):
            about, _, name = entry.partition("\t")
            _, blob, stage = about.split()
            found[root / name] = blob if stage == "0" else UNMERGED
    return found
