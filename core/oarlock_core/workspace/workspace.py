"""Everything that one session has of the machine."""

import contextlib
import functools
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from pathlib import Path

import trio

from ..protocol.changes import FileChange
from ..protocol.errors import OarlockError
from ..store import Blobs, DataFolder
from .batches import Batches
from .fence import Access, Fence, Zones
from .sandbox import Sandbox
from .secrets import credential_stores
from .shell import Shell
from .snapshots import Snapshots


@dataclass
class Workspace:
    """`announce` stores the steps about to be written, for a roll-back after a crash."""

    session_id: str
    fence: Fence
    sandbox: Sandbox
    shell: Shell
    blobs: Blobs
    open_snapshots: Callable[[], Snapshots]
    announce: Callable[[Sequence[FileChange]], None]

    @property
    def project(self) -> Path:
        return self.fence.project

    @property
    def snapshots(self) -> Snapshots:
        return self.open_snapshots()

    @property
    def batches(self) -> Batches:
        return Batches(self.project, self.snapshots.table)

    async def write(self, steps: Sequence[FileChange]) -> None:
        """Not cancellable once begun. The caller journals the steps before it next waits."""
        batches = self.batches
        self.announce(steps)
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(batches.apply, steps, self.session_id)

    async def tend_snapshots(self) -> None:
        """Runs beside a turn, so that its first command need not wait for a first snapshot."""
        with contextlib.suppress(OarlockError):  # Said where a snapshot is needed.
            snapshots = self.snapshots
            snapshots.expect_anything()
            await trio.to_thread.run_sync(snapshots.survey, abandon_on_cancel=True)
            await trio.to_thread.run_sync(snapshots.trim, abandon_on_cancel=True)

    async def secrets(self) -> list[Path]:
        return (await self._sensitive())[0]

    async def zones(self, access: Access) -> Zones:
        return self.fence.zones_for(access, *await self._sensitive())

    async def _sensitive(self) -> tuple[list[Path], list[Path]]:
        def look(snapshots: Snapshots) -> tuple[list[Path], list[Path]]:
            env_files, git_dirs = snapshots.sensitive()
            return [path.resolve() for path in self.fence.env_files.untracked(env_files)], git_dirs

        return await trio.to_thread.run_sync(look, self.snapshots, abandon_on_cancel=True)


class Machine:
    """What all sessions share."""

    def __init__(self, folder: DataFolder, blobs: Blobs, nursery: trio.Nursery) -> None:
        self._folder = folder
        self._blobs = blobs
        self._nursery = nursery
        self._snapshots: dict[Path, Snapshots] = {}
        self.sandbox = Sandbox()

    def snapshots(self, project: Path) -> Snapshots:
        if project not in self._snapshots:
            hidden = [*credential_stores(), self._folder.path]
            self._snapshots[project] = Snapshots(
                project, self._folder.snapshots_of(project), hidden
            )
        return self._snapshots[project]

    def forget_all_but(self, projects: Container[Path]) -> None:
        for project in [path for path in self._snapshots if path not in projects]:
            self._snapshots.pop(project).close()

    def workspace(
        self,
        session_id: str,
        project: Path,
        announce: Callable[[Sequence[FileChange]], None],
        on_jobs: Callable[[], None],
    ) -> Workspace:
        folder = self._folder
        fence = Fence(project, folder.path, folder.scratch / session_id, folder.cache_of(project))
        shell = Shell(fence, self._nursery, on_jobs)
        snapshots = functools.partial(self.snapshots, project)
        return Workspace(session_id, fence, self.sandbox, shell, self._blobs, snapshots, announce)
