"""Everything that one session has of the machine."""

import contextlib
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import trio

from ..protocol.changes import CaptureProgress, FileChange, Uncaptured
from ..protocol.errors import OarlockError
from ..protocol.prompts import Effect
from ..sandbox import Access, Masks, PathPolicy, Sandbox, Zones
from ..snapshots import FileTransaction, Recording, Snapshots, TrackedFolders
from ..store import Blobs
from ..system import printable
from .scope import SkippedPaths
from .shell import Shell

T = TypeVar("T")
PROGRESS_S = 0.3


@dataclass
class CommandPaths:
    """What a command's words say of the files it changes. `named` paths are in the project, and
    `outside` ones are those that it could move files from. It is `allowed` to write those of the
    guarded paths that it was asked about."""

    named: list[Path] = field(default_factory=list)
    outside: list[Path] = field(default_factory=list)
    allowed: list[Path] = field(default_factory=list)


@dataclass
class Workspace:
    """`announce` stores the steps about to be written, for a roll-back after a crash.

    `capture` is set while a command waits for the project to be copied, and `on_status` is called
    when it changes.
    """

    session_id: str
    policy: PathPolicy
    sandbox: Sandbox
    shell: Shell
    blobs: Blobs
    open_snapshots: Callable[[], Snapshots]
    announce: Callable[[Sequence[FileChange]], None]
    on_status: Callable[[], None]
    capture: CaptureProgress | None = None

    def __post_init__(self) -> None:
        self.skipped_paths = SkippedPaths(self.policy)

    @property
    def project(self) -> Path:
        return self.policy.project

    @property
    def snapshots(self) -> Snapshots:
        return self.open_snapshots()

    @property
    def transaction(self) -> FileTransaction:
        return FileTransaction(self.project, self.snapshots.table)

    async def write(self, steps: Sequence[FileChange]) -> None:
        """Not cancellable once begun. The caller journals the steps before it next waits."""
        snapshots, transaction = self.snapshots, self.transaction

        def apply() -> None:
            self.policy.quarantine.accept(self.project / step.path for step in steps)
            with snapshots.writing(steps):
                transaction.apply(steps)

        self.announce(steps)
        try:
            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(apply)
        except OarlockError as error:
            # Nothing was written, so a roll-back could only take someone else's save.
            if error.problem.code == "undo_conflict":
                self.announce([])
            raise

    async def prepare_snapshots(self) -> None:
        """Runs beside a turn, so that its first command need not wait for a first snapshot."""
        snapshots = self.snapshots
        snapshots.expect_anything()
        self.skipped_paths.expect_anything()
        self.policy.expect_anything()
        await trio.to_thread.run_sync(self.shell.sandbox.secrets.look_ahead, abandon_on_cancel=True)
        await trio.to_thread.run_sync(snapshots.survey, self.session_id, abandon_on_cancel=True)

    async def _with_progress(self, snapshots: Snapshots, work: Callable[[], T]) -> T:
        async def show() -> None:
            try:
                while True:
                    await trio.sleep(PROGRESS_S)
                    self.capture = snapshots.progress
                    self.on_status()
            finally:
                if self.capture:
                    self.capture = None
                    self.on_status()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(show)
            try:
                return await trio.to_thread.run_sync(work, abandon_on_cancel=True)
            except Exception as error:
                failure = error
            finally:
                nursery.cancel_scope.cancel()
        raise failure  # Out here it stays itself, and does not become a group.

    async def guarded(self) -> list[Path]:
        """The files and folders that undo could not bring back: the project itself, if the store
        has failed."""
        snapshots = self.snapshots
        paths = await self._with_progress(snapshots, snapshots.guarded)
        return [self.project / path for path in sorted(paths)]

    async def name_guarded(self, path: Path) -> str:
        """For a question. It ends with a slash if the user could mark it as rebuildable."""
        markable = path != self.project and await trio.to_thread.run_sync(can_be_marked, path)
        return printable(os.path.join(path, "") if markable else str(path))

    async def protected(self) -> list[Path]:
        """Every `.git` in the project, and what runs later."""
        return await trio.to_thread.run_sync(self.policy.guarded, abandon_on_cancel=True)

    async def secrets(self) -> list[Path]:
        return await trio.to_thread.run_sync(self.policy.secrets, abandon_on_cancel=True)

    async def masks_for(self, effects: Iterable[Effect]) -> Masks:
        """For the result of a file tool, or of any call, that has these effects."""
        known, secret = self.shell.sandbox.secrets, ("read_secret", "write_protected")
        revealed = [Path(effect.target) for effect in effects if effect.kind in secret]
        if known.has_learned and not revealed:
            return known.masks()
        return await trio.to_thread.run_sync(known.masks_on_revealing, revealed)

    async def zones(self, access: Access) -> Zones:
        """For a command whose changes are not recorded."""
        self.policy.expect_anything()
        return await trio.to_thread.run_sync(self.policy.zones_for, access)

    def _names(self, paths: Iterable[Path]) -> set[str]:
        """As the snapshots spell them, whether each is a file or a folder."""
        names = {"/".join(path.relative_to(self.project).parts) for path in paths}
        return names | {f"{name}/" for name in names if name}

    async def before_command(
        self, access: Access | None, paths: CommandPaths | None = None
    ) -> tuple[Zones | None, Recording]:
        """With no `access` there is no sandbox. A command that cannot write to the project is
        not recorded: whatever changes meanwhile is someone else's doing."""
        self.shell.remove_placeholders()
        snapshots, paths = self.snapshots, paths or CommandPaths()
        recording = Recording(self.session_id, wanted=not (access and access.read_only))
        recording.named = {name for name in self._names(paths.named) if name == printable(name)}

        def begin() -> tuple[Zones | None, Recording]:
            guarded: Iterable[str] = ()
            if recording.wanted:
                recording.watch_outside(map(str, paths.outside))
                guarded = snapshots.begin(recording, self._names(paths.allowed) if access else None)
            uncaptured = (self.project / name for name in guarded)
            return self.policy.zones_for(access, uncaptured) if access else None, recording

        try:
            return await self._with_progress(snapshots, begin)
        except BaseException:
            recording.wanted = False
            raise

    async def after_command(
        self, recording: Recording, go_on: bool = False
    ) -> tuple[list[FileChange], list[Uncaptured]]:
        """Not cancellable. With `go_on` the recording starts afresh, leaving no gap."""
        if not recording.wanted:
            return [], []
        has_jobs = self._has_writing_jobs
        with trio.CancelScope(shield=True):
            found = await trio.to_thread.run_sync(self.snapshots.end, recording, go_on, has_jobs)
        if has_jobs:
            await self.after_jobs()  # The last may have ended just now.
        return found

    @property
    def _has_writing_jobs(self) -> bool:
        running = (self.shell.jobs[job.id] for job in self.shell.running_jobs())
        return any(job.zones is None or not job.access.read_only for job in running)

    async def after_jobs(self) -> None:
        """Stops recording for background jobs, if none is left. Not cancellable."""
        if not self._has_writing_jobs:
            with trio.CancelScope(shield=True), contextlib.suppress(OarlockError):
                await trio.to_thread.run_sync(self.snapshots.end_jobs, self.session_id)

    async def unreported_changes(
        self, reported: Callable[[], Iterable[FileChange]]
    ) -> tuple[list[FileChange], list[Uncaptured]]:
        """What background jobs changed, and calls that a crash or a full disk cut short. The same
        changes come back until they are among those `reported`, which the journal has."""
        snapshots = self.snapshots
        try:
            found = await trio.to_thread.run_sync(snapshots.unreported, self.session_id)
        except OarlockError:  # They stay in the store, for a later turn.
            return [], []
        known = {change.id for change in reported()} if found else set()
        new = [r for r in found if not r.changes or r.changes[0].id not in known]
        if done := [r.id for r in found if not r.changes or r not in new]:
            with contextlib.suppress(OarlockError):
                await trio.to_thread.run_sync(snapshots.table.forget_recordings, done)
        changes = sorted((c for r in new for c in r.changes), key=lambda change: change.at_us)
        return changes, [note for recording in new for note in recording.uncaptured]


def can_be_marked(folder: Path) -> bool:
    """Whether the user may call it rebuildable: it is a folder, and holds no tracked file."""
    return folder.is_dir() and not TrackedFolders(folder.parent).among([f"{folder.name}/"])
