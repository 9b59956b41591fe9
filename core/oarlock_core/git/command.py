"""Runs git. Everything here blocks, so it belongs in a worker thread."""

import os
import re
import subprocess
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, TypeVar, TypeVarTuple

import trio

from ..protocol.errors import OarlockError
from ..system import (
    THROWAWAY,
    add_git_setting,
    environ,
    find_program,
    printable,
    user_environment,
)

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
TIMEOUT_S = 1800
MAX_DETAIL_CHARS = 4000
MAX_NAMED = 10
# The user's choices, as opposed to the variables that would point git at another repository.
KEPT = re.compile(r"GIT_((AUTHOR|COMMITTER)_(NAME|EMAIL)|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|SSH.*)")
UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": "true", "GIT_MERGE_AUTOEDIT": "no"}
INERT = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}", "--no-optional-locks")
# A partial clone fetches what it lacks, through whatever program its config names.
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


def git_environment() -> dict[str, str]:
    return {k: v for k, v in user_environment().items() if not k.startswith("GIT_")}


def split_paths(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


async def in_thread(function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """When cancelled, git is left to finish: cutting it short would leave its locks behind."""
    return await trio.to_thread.run_sync(function, *arguments, abandon_on_cancel=True)


@dataclass(frozen=True)
class Git:
    """As it comes, it runs no hook and fetches nothing. `acting` is git as the user runs it."""

    folder: Path
    options: Sequence[str] = INERT
    variables: dict[str, str] = field(default_factory=OFFLINE.copy)

    @classmethod
    def acting(cls, folder: Path | str) -> Self:
        return cls(Path(folder), (), {})

    def using(self, **variables: object) -> Self:
        added = {name: str(value) for name, value in variables.items()}
        return replace(self, variables=self.variables | added)

    def own_filters(self) -> set[str]:
        """The filters that the repository's config defines, as opposed to the user's."""
        query = ("config", "--show-scope", "--name-only", "-z", "--get-regexp", r"^filter\.")
        words = split_paths(self.attempt(*query).stdout)
        pairs = zip(words[::2], words[1::2], strict=True)
        return {key.rpartition(".")[0] for scope, key in pairs if scope in ("local", "worktree")}

    def without_own_filters(self) -> Self:
        off = {"clean": "", "smudge": "", "process": "", "required": "false"}
        variables: dict[str, str] = {}
        for name in self.own_filters():
            for key, value in off.items():
                add_git_setting(variables, f"{name}.{key}", value)
        return self.using(**variables)

    def attempt(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        kept = {name: value for name, value in environ().items() if KEPT.fullmatch(name)}
        try:
            return subprocess.run(
                [find_program("git") or "git", *self.options, *arguments],
                cwd=self.folder,
                input=stdin,
                capture_output=True,
                env=git_environment() | kept | UNATTENDED | self.variables,
                timeout=TIMEOUT_S,
                start_new_session=True,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise OarlockError("git_failed", command=arguments[0], detail=str(error)) from error

    def output(self, *arguments: str, stdin: bytes = b"") -> bytes:
        result = self.attempt(*arguments, stdin=stdin)
        if result.returncode:
            raise OarlockError("git_failed", command=arguments[0], detail=complaint(result))
        return result.stdout

    def run(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.output(*arguments, stdin=stdin)).removesuffix("\n")

    def versions(self, *revisions: str) -> set[tuple[str, str]]:
        """Each path that those commits add or change, with the blob that they put there."""
        options = "--raw", "--no-abbrev", "--no-renames", "--diff-filter=AM", "--no-show-signature"
        words = self.paths("log", *options, "--format=", *revisions, "--")
        return {(path, raw.split()[3]) for raw, path in zip(words[::2], words[1::2], strict=True)}

    def paths(self, command: str, *arguments: str) -> list[str]:
        return split_paths(self.output(command, "-z", *arguments))

    def succeeds(self, *arguments: str) -> bool:
        return self.attempt(*arguments).returncode == 0

    def commit_at(self, name: str) -> str | None:
        found = self.attempt("rev-parse", "-q", "--verify", f"{name}^{{commit}}")
        return None if found.returncode else found.stdout.decode().strip()

    def tip(self, branch: str) -> str | None:
        """Only a branch of exactly that name counts, never a revision such as `main~1`."""
        found = self.attempt("show-ref", "--verify", "--hash", f"refs/heads/{branch}")
        return None if found.returncode else found.stdout.decode().strip()

    def current_branch(self) -> str | None:
        reference = os.fsdecode(self.attempt("symbolic-ref", "-q", "HEAD").stdout)
        return reference.strip().removeprefix("refs/heads/") or None

    def worktrees(self) -> list[dict[str, str]]:
        """The main one first, each with git's own attributes: `worktree`, `branch`, `bare`..."""
        listing = os.fsdecode(self.output("worktree", "list", "--porcelain", "-z"))
        records = (record.split("\0") for record in listing.split("\0\0") if record)
        return [dict(line.partition(" ")[::2] for line in record) for record in records]

    def submodules(self) -> dict[str, str]:
        """The commit that the index has for each."""
        entries = (entry.partition("\t") for entry in self.paths("ls-files", "--stage"))
        return {path: about.split()[1] for about, _, path in entries if about.startswith("160000")}

    def unstaged(self) -> list[str]:
        """Changed and new files. Git is kept out of submodules, whose config may run programs
        too. A repository inside this one ends with a slash."""
        changed = self.paths("diff-files", "--name-only", "--ignore-submodules=dirty")
        caches = (f"--exclude={name}/" for name in THROWAWAY)
        new = self.paths("ls-files", "--others", "--exclude-standard", *caches)
        return list(dict.fromkeys([*changed, *new]))

    def stage(self, paths: Sequence[str]) -> None:
        """Git refuses to look for a file in a folder that has become a link."""
        folders = {self.folder / os.path.dirname(path) for path in paths}
        linked = {folder for folder in folders if os.path.realpath(folder) != str(folder)}
        gone = {path for path in paths if self.folder / os.path.dirname(path) in linked}
        others = [path for path in paths if path not in gone]
        for how, these in (("--force-remove", gone), ("--remove", others)):
            if listed := b"".join(os.fsencode(path) + b"\0" for path in these):
                self.run("update-index", "--add", "--replace", how, "-z", "--stdin", stdin=listed)


def complaint(result: subprocess.CompletedProcess[bytes]) -> str:
    return (result.stdout + result.stderr).decode(errors="replace").strip()[-MAX_DETAIL_CHARS:]


def named(paths: Iterable[str]) -> str:
    """Paths for an error message."""
    listed = sorted(paths)
    rest = f" (+{len(listed) - MAX_NAMED})" if len(listed) > MAX_NAMED else ""
    return printable(", ".join(listed[:MAX_NAMED])) + rest
