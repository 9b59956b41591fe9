"""Runs a task's set-up command and checks."""

from collections.abc import Sequence
from pathlib import Path

import trio

from ..extensions import Setup
from ..git import named
from ..protocol.errors import OarlockError
from ..protocol.stamps import now_ms
from ..protocol.tasks import CheckResult
from ..sandbox import Access, Zones
from ..sessions import Services
from ..tools import missed_secrets
from ..workspace import Machine

TIMEOUT_S = 1800
# Each is a mount, and bubblewrap takes only so many.
MAX_HIDDEN_FILES = 1000


async def can_sandbox(machine: Machine) -> bool:
    return (await machine.sandbox.status()).state == "working"


async def run_commands(
    services: Services,
    task_id: str,
    folder: Path,
    commands: list[str],
    access: Access | None,
    hidden: Sequence[Path] = (),
    allow: Sequence[str] = (),
) -> list[CheckResult]:
    """In a workspace of their own, which no server that the agent left running is part of.
    With no `access` there is no sandbox. The rules that bind the agent bind these too."""
    machine = services.machine
    if access and not await can_sandbox(machine):
        raise OarlockError("sandbox_needed")
    workspace = machine.workspace(f"task-{task_id}", folder, lambda steps: None, lambda: None)
    policy = workspace.policy
    policy.create_folders()
    policy.set_rules("settings files", Setup(services.store, policy).rules)
    policy.allow(allow)
    unreadable: Zones = dict.fromkeys(hidden[:MAX_HIDDEN_FILES], "hidden")
    results = []
    try:
        for text in commands:
            zones = await workspace.zones(access) | unreadable if access else None
            command, started = workspace.shell.command(text, access or Access(), zones), now_ms()
            with trio.move_on_after(TIMEOUT_S):
                await workspace.shell.run(command)
            output = command.output.take().rstrip()
            if command.exit_code and (missed := missed_secrets(command, output)):
                names = named(map(policy.label, missed))
                output += f"\n[The sandbox hides what looks like a secret: {names}]"
            results.append(CheckResult(text, command.exit_code, output, now_ms() - started))
    finally:
        workspace.shell.release()
    return results
