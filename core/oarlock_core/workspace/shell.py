"""Runs one session's commands, and keeps its background jobs and its browser."""

import contextlib
import functools
import math
import os
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path

import trio

from ..git import in_thread, named
from ..protocol.errors import OarlockError
from ..protocol.feed import Job
from ..protocol.stamps import new_id
from ..sandbox import (
    HEARTBEAT_S,
    Access,
    Confinement,
    MaskedStream,
    NetworkHost,
    PathPolicy,
    Sandbox,
    SessionSandbox,
    ShellStart,
    Standby,
    Standbys,
    Zones,
    clear_up,
    limits,
    network,
    remove_placeholders,
)
from ..system import Output, Process, Scrollback, find_program, ports_of_tree, remove_tree
from .browser import Browser, DevTools, command_line
from .shell_command import BrowserCommand, ShellCommand

# Git locks its index even to restore a file, so it gets a copy. On one line, so that the shell's
# errors keep their line numbers.
SPARE_INDEX = (
    'git() { case "$1 ${2-}" in "restore "*|"checkout --") ('
    'index=$(command git rev-parse --git-path index) && spare=$(mktemp "$TMPDIR/index.XXXXXX")'
    ' || exit; trap \'rm -f "$spare"\' EXIT; cp -p "$index" "$spare" &&'
    ' GIT_INDEX_FILE=$spare command git -c core.splitIndex=false "$@"'
    ');; *) command git "$@";; esac; }; '
)
NEW_SECRETS = (
    "Hidden from now on, as secrets that the user may have saved meanwhile: {}. If one is your"
    " work, make it under a new name with a short command that names it, or ask the user to"
    " `git add` it."
)
WAS_RESET = (
    "A secret had been added to git, so what this command staged or committed was taken back. No"
    " file changed. Commit again, and the secret is left out."
)
# One argument may not exceed 128 KB on Linux.
MAX_COMMAND_BYTES = 120_000
# As a shell reports SIGKILL.
KILLED = 137
BROWSER_EXIT_S = 2
# How many jobs that have ended keep their live log.
KEPT_LOGS = 5


class Shell:
    """Runs one session's commands, each within its limits, and keeps its background jobs."""

    def __init__(
        self,
        policy: PathPolicy,
        machine: Sandbox,
        nursery: trio.Nursery,
        on_jobs: Callable[[], None],
    ) -> None:
        self._policy = policy
        self._machine = machine
        self._nursery = nursery
        self._on_jobs = on_jobs
        self.sandbox = SessionSandbox(policy, machine.committed)
        self._standbys = Standbys()
        self._mounted_on: set[str] = set()
        self.jobs: dict[str, ShellCommand] = {}
        self.browser: BrowserCommand | None = None

    def command(self, text: str, access: Access, zones: Zones | None) -> ShellCommand:
        output = Output(self._policy.outputs / f"{new_id()}.log")
        return ShellCommand(text, access, zones, output, self._policy)

    def _running(self) -> list[ShellCommand]:
        return [job for job in self.jobs.values() if not job.ended.is_set()]

    def running_jobs(self) -> list[Job]:
        return [Job(job.id, job.text, job.ports) for job in self._running()]

    async def run(self, command: ShellCommand) -> None:
        """A command that cannot start says why in its output, and exits with 126."""
        try:
            async with trio.open_nursery() as command.relays:
                try:
                    await self._run(command, await self._set_up(command))
                except (OSError, OarlockError) as error:
                    command.output.add(f"The command could not start: {error}".encode())
                    command.exit_code = 126
                command.relays.cancel_scope.cancel()
        finally:
            with trio.CancelScope(shield=True):
                await self._clear_up(command)

    async def _set_up(self, command: ShellCommand) -> Confinement:
        if command.zones is None:
            command.setup = await trio.to_thread.run_sync(
                self.sandbox.without_sandbox, command.access
            )
            return command.setup
        if any(rule.decision == "allow" for rule in self._policy.rules):
            command.access = await trio.to_thread.run_sync(self._policy.with_rules, command.access)
        wanted = command.access.registries and not command.access.network
        registries = await self._machine.registries(self._policy) if wanted else []
        own_ports = {port for job in self._running() for port in job.ports}
        assert command.relays
        command.setup = await self.sandbox.set_up(
            command.text, command.access, command.zones, registries, own_ports, command.relays
        )
        return command.setup

    async def _run(self, command: ShellCommand, setup: Confinement) -> None:
        policy, started = self._policy, time.time()
        if not command.channel:  # The browser goes through its proxy, even to the loopback.
            await self._bridge_ports(command, setup)
        shell = [*setup.argv, find_program("bash") or "sh"]
        start = ShellStart(shell, policy.project, setup.variables, setup.mounted_on)
        self._mounted_on.update(setup.mounted_on)
        await self._standbys.wait_for_others(start)
        await trio.lowlevel.checkpoint_if_cancelled()
        output = MaskedStream(setup.masks, command.output.add)
        if not command.access.unmasked:  # It can read a secret that is saved while it runs.
            command.output.mask = lambda text: self.sandbox.secrets.masks().text(text)
        folders = [
            policy.project,
            policy.temp if command.zones else Path(setup.variables["TMPDIR"]),
        ]
        usage = limits.ResourceMonitor(limits.CommandLimits.of(policy.settings()), folders)
        process = await self._start(command, start, output.add)
        command.pid = process.pid
        stop = trio.CancelScope()
        assert command.relays
        command.relays.start_soon(self._watch_usage, command, usage, stop)
        try:
            with stop:
                command.exit_code = await process.wait()
        finally:
            output.close()
        if stop.cancelled_caught:
            command.exit_code = KILLED
        cleaning = functools.partial(limits.remove_large_files, policy.temp, started - 1)
        if usage.filled_disk and (removed := await in_thread(cleaning)):
            command.notes.append(f"Removed from $TMPDIR: {', '.join(removed[:10])}")

    async def _start(
        self, command: ShellCommand, start: ShellStart, on_output: Callable[[bytes], None]
    ) -> Process:
        assert command.setup
        has_bash, namespaces = start.argv[-1] != "sh", self.sandbox.namespaces
        text = SPARE_INDEX * command.access.spare_index + command.text
        contained = command.zones is not None and sys.platform == "linux"

        def start_anew() -> Process:
            argv, channel = [*start.argv, "-c", text], command.channel
            process = Process(argv, start.folder, start.variables, on_output, contained, channel)
            if not channel:  # On a busy machine, the browser's pages would seem to hang.
                limits.lower_priority(process.pid)
            return process

        is_one_of_a_kind = command.id or command.channel or command.setup.staged_git
        if is_one_of_a_kind or not (contained and has_bash and namespaces):
            return start_anew()
        process = await self._standbys.run(start, text, namespaces.root, on_output)
        process = process or start_anew()
        for standby in self._standbys.prepare(start):
            if start.mounted_on:
                self._nursery.start_soon(self._tidy_after_start, standby)
        return process

    async def _tidy_after_start(self, standby: Standby) -> None:
        await standby.wait_until_started()
        self.remove_placeholders()

    def remove_placeholders(self) -> None:
        """Call it before looking at what has changed in the project."""
        self._standbys.dismiss_outdated()
        remove_placeholders(self._mounted_on)

    async def _watch_usage(
        self, command: ShellCommand, usage: limits.ResourceMonitor, stop: trio.CancelScope
    ) -> None:
        assert command.pid
        assert command.setup
        baseline, beat = command.setup.baseline, trio.current_time()
        unlimited = trio.CapacityLimiter(math.inf)
        await trio.sleep(limits.CHECK_S)
        if not command.channel:  # The first time misses a child that was just being forked.
            limits.lower_priority(command.pid)
        while not stop.cancel_called:
            if reason := await trio.to_thread.run_sync(
                usage.excess, command.pid, limiter=unlimited
            ):
                command.notes.append(f"Stopped: {reason}. The user sets the limit in Settings.")
                stop.cancel()
            if baseline and trio.current_time() > beat + HEARTBEAT_S:
                beat = trio.current_time()
                with contextlib.suppress(OSError):
                    os.utime(baseline.marker)
            await trio.sleep(limits.CHECK_S)

    async def _clear_up(self, command: ShellCommand) -> None:
        try:
            self.remove_placeholders()
            if (setup := command.setup) and setup.leaves_work:
                ran = command.text, command.access, setup, bool(command.id or command.channel)
                aftermath = await trio.to_thread.run_sync(
                    clear_up, self._policy, self.sandbox.secrets, *ran
                )
                if aftermath.new_secrets:
                    command.notes.append(NEW_SECRETS.format(named(aftermath.new_secrets)))
                if aftermath.was_reset:
                    command.notes.append(WAS_RESET)
                    command.exit_code = command.exit_code or 1
                if problem := aftermath.lost_commit:
                    command.notes.append(f"Its commit did not reach the branch: {problem}")
                    command.exit_code = command.exit_code or 1
        except (OSError, OarlockError) as error:
            command.notes.append(f"What it wrote could not be checked for guarded files: {error}")
        finally:
            command.ended.set()

    async def _bridge_ports(self, command: ShellCommand, setup: Confinement) -> None:
        """While it runs, it reaches its granted host ports and the session's other servers."""
        if (namespaces := self.sandbox.namespaces) is None:
            return
        ports = set(setup.host_ports if command.private else ())
        for job in self._running():
            if job.pid and job.private != command.private:
                ports.update(await trio.to_thread.run_sync(ports_of_tree, job.pid))
        sides: list[network.Side] = [namespaces.inside, network.host]
        near, far = sides if command.private else sides[::-1]
        assert command.relays
        for port in ports:
            with contextlib.suppress(OSError):  # Taken: whatever listens there answers instead.
                command.relays.start_soon(
                    network.relay, await network.listen(near, port), far, port
                )

    def start_job(self, command: ShellCommand) -> None:
        # Not a counter: the model may still remember jobs from before a restart.
        command.id = f"job-{new_id()[:4]}"
        command.output.scrollback = Scrollback()
        for old in [job for job in self.jobs.values() if job.ended.is_set()][:-KEPT_LOGS]:
            old.output.scrollback = None
        self.jobs[command.id] = command
        self._nursery.start_soon(self._run_job, command)
        self._on_jobs()

    async def _run_job(self, job: ShellCommand) -> None:
        with job.scope:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._watch_ports, job)
                await self.run(job)
                nursery.cancel_scope.cancel()
        self._on_jobs()

    async def _watch_ports(self, job: ShellCommand) -> None:
        pause = 0.05
        while True:
            await trio.sleep(pause := min(pause * 1.3, 3))
            ports = await trio.to_thread.run_sync(ports_of_tree, job.pid) if job.pid else []
            if ports != job.ports:
                job.ports = ports
                self._on_jobs()

    def _running_job(self, job_id: str) -> ShellCommand:
        if (job := self.jobs.get(job_id)) is None or job.ended.is_set():
            raise OarlockError("job_not_found")
        return job

    async def stop_job(self, job_id: str) -> None:
        job = self._running_job(job_id)
        job.scope.cancel()
        await job.ended.wait()

    def side_of(self, port: int) -> network.Side | None:
        """The network in which one of its jobs listens on that port."""
        for job in self._running():
            if port in job.ports:
                namespaces = self.sandbox.namespaces
                return namespaces.inside if job.private and namespaces else network.host
        return None

    async def publish(self, job_id: str, port: int) -> str:
        """Uses the same port on the host where it is free, since pages often name their own."""
        job = self._running_job(job_id)
        if port not in job.ports:
            raise OarlockError("port_unavailable", port=port, detail="nothing listens on it")
        if job.private and port not in job.published:
            namespaces = self.sandbox.namespaces
            assert namespaces
            assert job.relays
            listener = await network.listen_preferring(network.host, port)
            self._running_job(job_id)
            job.published[port] = listener.socket.getsockname()[1]
            job.relays.start_soon(network.relay, listener, namespaces.inside, port)
        return f"http://localhost:{job.published.get(port, port)}/"

    async def server_ports(self) -> set[int]:
        """Those that its jobs listen on at this moment."""
        pids = [job.pid for job in self._running() if job.pid]
        return {port for pid in pids for port in await trio.to_thread.run_sync(ports_of_tree, pid)}

    async def start_browser(self, program: Path, access: Access, zones: Zones | None) -> None:
        """With a new profile. If it cannot start, its connection ends at once."""
        await self.close_browser()
        profile = self._policy.temp / f"browser-{new_id()[:8]}"
        command = self.command(command_line(program, profile, zones is not None), access, zones)
        ours, command.channel = socket.socketpair()
        devtools = DevTools(trio.SocketStream(trio.socket.from_stdlib_socket(ours)))
        self.browser = BrowserCommand(Browser(devtools), command)
        self._nursery.start_soon(self._run_browser, self.browser, profile)
        while not (command.pid or command.ended.is_set()):
            await trio.sleep(0.01)

    async def _run_browser(self, running: BrowserCommand, profile: Path) -> None:
        command, devtools = running.command, running.browser.devtools
        assert command.channel

        async def talk() -> None:
            await devtools.run()
            command.scope.deadline = trio.current_time() + BROWSER_EXIT_S

        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(talk)
                with command.channel, command.scope:
                    await self.run(command)
                devtools.end("The browser has exited.")
        finally:
            with trio.CancelScope(shield=True), contextlib.suppress(OSError):
                await trio.to_thread.run_sync(remove_tree, profile)
            running.closed.set()

    def let_browser_reach(self, access: Access, anew: bool) -> None:
        """The session's servers, and the hosts of this call. Those of earlier calls stay open to
        it unless it starts `anew`, with another page."""
        setup = self.browser and self.browser.command.setup
        if setup and setup.proxy:
            # The proxy finds those in the session's own network by itself.
            outside = [job for job in self._running() if not job.private]
            own = [NetworkHost("localhost", port) for job in outside for port in job.ports]
            hosts = setup.proxy.policy
            hosts.rules, hosts.granted = self._policy.rules, [*access.granted_hosts, *own]
            hosts.asked = [*(() if anew else hosts.asked), *access.hosts]

    async def close_browser(self) -> None:
        if running := self.browser:
            running.browser.devtools.end("The browser was closed.")
            await running.closed.wait()
            self.browser = None

    def release(self) -> None:
        """Frees the session's namespaces, unless a job is in them."""
        self._standbys.dismiss()
        self.remove_placeholders()
        if not self._running():
            self._mounted_on.clear()
            self.sandbox.close()
            self._policy.release()

    async def close(self) -> None:
        await self.close_browser()
        for job in self._running():
            job.scope.cancel()
        for job in self._running():
            await job.ended.wait()
        self.release()
