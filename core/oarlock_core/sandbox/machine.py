"""What the sandboxes of all sessions share."""

import contextlib
import functools
import logging
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import trio

from ..git import find_repository, origin_of
from ..protocol.app import SandboxStatus, Settings
from ..protocol.errors import OarlockError
from ..protocol.stamps import new_id
from ..store import DataFolder
from ..system import home, remove_tree
from . import closed_files, own_branch, registries
from .hosts import NetworkHost
from .installed import system_zones, tool_zones
from .policy import PathPolicy
from .probe import probe
from .protected import ProtectedFiles
from .quarantine import Marker, Quarantine
from .record import FactFile
from .secrets import SecretFiles, is_suspect

# Each takes memory, and change notices that the user's other programs need too.
MAX_WATCHED_PROJECTS = 12
# Of a project that holds the home folder, this many entries are searched for secrets.
MAX_HOME_ENTRIES = 200_000
# On a busy machine a tool may be too slow to name its registry. One that hangs is given up on.
MAX_REGISTRY_ATTEMPTS = 3
log = logging.getLogger(__name__)


@dataclass
class RegistryAnswers:
    """What the package tools of one environment have said so far."""

    hosts: set[NetworkHost] = field(default_factory=set)
    attempts_left: int = MAX_REGISTRY_ATTEMPTS


class Sandbox:
    """Gives each session its policy, and knows whether the sandbox works here."""

    def __init__(self, data: DataFolder, settings: Callable[[], Settings]) -> None:
        self._data = data
        self._settings = settings
        self._status: SandboxStatus | None = None
        self._probing = trio.Lock()
        self._asking_tools = trio.Lock()
        self._registries: dict[object, RegistryAnswers] = {}
        self._lock = threading.Lock()
        self._watched: dict[Path, Quarantine] = {}
        # The others last as long as a session at work holds them.
        self._projects = weakref.WeakValueDictionary[Path, Quarantine]()
        # Credentials that stay in a task's commits, where any session's `git log --all` finds them.
        self.committed: dict[str, str] = {}

    async def status(self) -> SandboxStatus:
        async with self._probing:
            self._status = self._status or await probe()
        return self._status

    @property
    def may_work(self) -> bool:
        """As far as is known without waiting for the probe."""
        return self._status.state == "working" if self._status else sys.platform != "win32"

    def policy(self, session_id: str, project: Path) -> PathPolicy:
        protection = functools.partial(self._protection, project)
        return PathPolicy(project, self._data, session_id, self._settings, protection)

    def _protection(self, project: Path) -> Quarantine:
        with self._lock:
            known = self._watched.pop(project, None) or self._projects.get(project)
            known = self._watched[project] = self._projects[project] = known or self._protect(
                project
            )
            if len(self._watched) > MAX_WATCHED_PROJECTS:
                self._watched.pop(next(iter(self._watched))).files.index.release()
            return known

    def release(self, project: Path) -> None:
        with self._lock:
            if known := self._watched.pop(project, None):
                known.files.index.release()

    def _protect(self, project: Path) -> Quarantine:
        """A subfolder's commands read its whole repository, unless that is the home folder."""
        own_home, repository = Path(os.path.realpath(home())), find_repository(project)
        root = (
            repository.root
            if repository and not own_home.is_relative_to(repository.root)
            else project
        )
        skipped, limit = [self._data.path], None
        if own_home.is_relative_to(project):
            tools = tool_zones(project, self._settings(), system_zones())
            root, limit, skipped = own_home, MAX_HOME_ENTRIES, [*skipped, *tools]
        files = ProtectedFiles(root, self._record_of(root), skipped, limit)
        files.index.secrets.checkout = self._checkout_of(root)
        return Quarantine(files, self._data.sandbox_of(root))

    def _checkout_of(self, root: Path) -> Path | None:
        origin = origin_of(root, self._data.worktrees)
        return None if origin == root else origin

    def _record_of(self, root: Path) -> FactFile:
        return FactFile(self._data.sandbox_of(root) / "record.json")

    def secrets_among(self, root: Path, paths: Iterable[str]) -> list[str]:
        """Which of a repository's files are secrets now. Blocks, and remembers nothing: the
        agent may be writing one of them."""
        suspects = {root / path: path for path in paths if is_suspect(str(root / path))}
        if not suspects:
            return []
        copy = FactFile(None)
        copy.facts = self._record_of(root).facts
        secrets = SecretFiles(root, copy, self._checkout_of(root))
        return [suspects[file] for file in secrets.among(suspects)]

    def withheld_blobs(self, root: Path) -> set[str]:
        """Those of the secrets that commands gave to git in a task's worktree. Blocks."""
        return self._record_of(root).facts.withheld

    def recover(self) -> None:
        """Finishes what commands left undone when the core last died. Blocks."""
        for folder in self._data.sandbox.glob("commit-*"):
            own_branch.take_in(folder)
        for record in self._data.sandbox.glob("marked-*"):
            closed_files.unmark(record)
        for file in self._data.sandbox.glob("*/running-*.json"):
            try:
                marker = msgspec.json.decode(file.read_bytes(), type=Marker)
                quarantine = self._protection(Path(os.fsdecode(marker.root)))
                quarantine.recover(file, marker)
                quarantine.files.index.release()
            except (OSError, OarlockError, msgspec.DecodeError) as error:
                log.warning("Could not recover %s: %r", file, error)
            file.unlink(missing_ok=True)

    async def registries(self, policy: PathPolicy) -> list[NetworkHost]:
        """The hosts that "Package registries" stands for, in the client's environment."""
        named = await trio.to_thread.run_sync(registries.configured_registries, policy)
        path = registries.trusted_path(policy.project, self._data.path)
        answers = self._registries.setdefault((home(), path, *named), RegistryAnswers())
        async with self._asking_tools:
            if answers.attempts_left and (await self.status()).state == "working":
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._ask_tools, answers, path)
        added = map(NetworkHost.parse, self._settings().registry_hosts)
        return sorted({*named, *answers.hosts, *added})

    async def _ask_tools(self, answers: RegistryAnswers, path: str) -> None:
        project = self._data.scratch / (name := f"registries-{new_id()}") / "project"
        project.mkdir(parents=True)
        files = ProtectedFiles(project, FactFile(None), limit=1)
        protection = Quarantine(files, project.parent)
        policy = PathPolicy(project, self._data, name, self._settings, lambda: protection)
        policy.cache = project.parent / "cache"
        try:
            with contextlib.suppress(OSError):  # The next request tries again.
                hosts, complete = await registries.ask_tools(policy, path)
                answers.hosts |= hosts
                answers.attempts_left = 0 if complete else answers.attempts_left - 1
        finally:
            remove_tree(project.parent)
