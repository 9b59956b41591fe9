"""The `bash` tool."""

import time
from collections.abc import Callable
from typing import Annotated

import trio
from msgspec import Meta

from ..protocol.changes import FileChange
from ..sandbox import FinishedCommand, PathPolicy, Zones, is_suspect
from ..workspace import MAX_COMMAND_BYTES, ShellCommand
from .base import Action, Result, ShellCall, Tool, ToolContext, ToolError
from .blocked import advice
from .command_effects import AccessRequest, CommandAssessment, assess_command, is_sandboxed
from .held_files import ask_about_held_files
from .patience import progress_of, wait_while_working

JOB_START_S = 2


class Bash(Tool):
    """Run a bash command in the project's root; nothing carries over between calls. There is no
    input, and whatever the command leaves running ends with it: for a server or a watcher set
    `background`, and later commands can reach it on localhost. With no `timeout_s` it gets 2
    minutes, or 10 if it is still working. Long output is cut, and saved to a file. Commands are
    sandboxed: they see the project and the user's tools, write to the project, $TMPDIR and a
    private home, and have no network, secret files or secret variables. For more, set `access` with
    a short `reason`, and the user is asked: `registries` to install dependencies, other `hosts` by
    name, `read_paths`, `write_paths` (a missing one is made as a folder), `variables`, `host_ports`
    for services on the user's machine, or as a last resort the whole `network`. Git commands need
    no `access`; the user is asked about them."""

    name = "bash"
    command: str
    timeout_s: Annotated[float, Meta(gt=0, le=3600)] | None = None
    background: bool = False
    access: AccessRequest | None = None

    async def prepare(self, context: ToolContext) -> Action:
        if not self.command.strip() or "\0" in self.command:
            raise ToolError("The command is empty, or holds a NUL character.")
        if len(self.command.encode()) > MAX_COMMAND_BYTES:
            raise ToolError("The command is over 120 KB. Write it to a file, and run that.")
        sandboxed = await is_sandboxed(context)
        request = self.access or AccessRequest()
        assessment = await assess_command(
            self.command, request, context, sandboxed, self.background
        )

        async def run(result: Result) -> None:
            await self._run_recorded(context, assessment, sandboxed, result)
            if sandboxed:
                await ask_about_held_files(context, result)

        return Action(
            assessment.effects,
            run,
            shell=ShellCall(self.command, sandboxed, request.reason or None, assessment.parts),
            details=assessment.details,
        )

    async def _run_recorded(
        self, context: ToolContext, assessment: CommandAssessment, sandboxed: bool, result: Result
    ) -> None:
        workspace, access = context.workspace, assessment.access
        shell = workspace.shell
        zones, recording = await workspace.before_command(
            access if sandboxed else None, assessment.paths
        )
        result.uncaptured = list(assessment.uncaptured)
        command = shell.command(self.command, access, zones)
        notes: list[str] = []
        started = time.time()
        try:
            _create_granted_paths(assessment, zones or {})
            notes = await (self._start_job if self.background else self._run)(context, command)
        finally:
            result.changes, uncaptured = await workspace.after_command(recording)
            result.uncaptured += uncaptured
            report(command, notes, result)
        if result.changes and not sandboxed:
            await trio.to_thread.run_sync(
                self._note_made, workspace.policy, result.changes, started
            )

    def _note_made(self, policy: PathPolicy, changes: list[FileChange], started: float) -> None:
        """The user may have saved a file meanwhile, so it must be new, named, or the agent's."""
        secrets = policy.files.index.secrets
        command = FinishedCommand(self.command, policy.project, secrets, started)
        secrets.note_made_unsandboxed(
            path
            for change in changes
            if not change.unsure and is_suspect(str(path := policy.project / change.path))
            if change.before is None
            or path.name in self.command
            or secrets.was_written(change.before.hash)
            if not command.finds_users_key(path, change.before is None)
        )

    async def _run(self, context: ToolContext, command: ShellCommand) -> list[str]:
        notes = []

        async def time_out() -> None:
            if seconds := self.timeout_s:
                await trio.sleep(seconds)
            else:
                seconds = await wait_while_working(lambda: progress_of(command))
            notes.append(f"[timed out after {seconds:g} s; raise timeout_s, or set background]")
            nursery.cancel_scope.cancel()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(time_out)
            nursery.start_soon(_show_output, command, context.show_output)
            await context.workspace.shell.run(command)
            nursery.cancel_scope.cancel()
        return notes if command.exit_code is None else []

    async def _start_job(self, context: ToolContext, command: ShellCommand) -> list[str]:
        context.workspace.shell.start_job(command)
        while not (command.pid or command.ended.is_set()):  # Its set-up has no part in the wait.
            await trio.sleep(0.02)
        with trio.move_on_after(JOB_START_S):
            while not (command.ended.is_set() or command.ports):
                await trio.sleep(0.02)
        return []


def report(command: ShellCommand, notes: list[str], result: Result) -> None:
    output = command.output.take().rstrip()
    running = bool(command.id) and not command.ended.is_set()
    if running:
        ports = f", listening on {', '.join(map(str, command.ports))}" if command.ports else ""
        notes = [f"[running in the background as {command.id}{ports}]"]
    elif command.exit_code:
        notes = [f"[exit code {command.exit_code}]"]
    result.text = "\n".join([output, *notes, *advice(command, output)]).strip("\n") or "[no output]"
    result.exit_code = command.exit_code
    result.failed = not running and command.exit_code != 0


def _create_granted_paths(assessment: CommandAssessment, zones: Zones) -> None:
    for path in assessment.access.write_paths:
        if path in zones and not path.exists():
            if path in assessment.new_files:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()
            else:
                path.mkdir(parents=True)


async def _show_output(command: ShellCommand, show: Callable[[str], None]) -> None:
    shown = 0
    while True:
        await trio.sleep(0.1)
        if command.output.total != shown:
            shown = command.output.total
            show(command.output.live_tail())
