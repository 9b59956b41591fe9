"""The one place that wires the core together."""

import contextlib
import logging
import logging.handlers
from collections.abc import AsyncIterator, Callable
from typing import TypeVar, cast

import trio

from ..protocol.commands import Command, SessionCommand
from ..protocol.feed import Event
from ..providers import Catalogue
from ..sessions import Services, Sessions
from ..store import DataFolder, Store
from ..workspace.workspace import Machine
from .app_commands import handle_app_command
from .session_commands import handle_session_command

R = TypeVar("R")


class Core:
    def __init__(self, services: Services) -> None:
        self.services = services
        self.sessions = Sessions(services)

    async def handle(self, command: Command[R]) -> R:
        if isinstance(command, SessionCommand):
            return cast(R, await handle_session_command(self.sessions, command))
        return cast(R, await handle_app_command(self.services, self.sessions, command))


@contextlib.asynccontextmanager
async def open_core(
    folder: DataFolder, emit: Callable[[Event], None], attended: bool
) -> AsyncIterator[Core]:
    """Leaving it interrupts every turn, and ends every command and job."""
    store = Store(folder)
    _log_to(folder)
    async with trio.open_nursery() as nursery:
        machine = Machine(folder, store.blobs, nursery)
        core = Core(Services(store, Catalogue(store), machine, nursery, emit, attended))
        await core.sessions.repair_abandoned()
        nursery.start_soon(core.sessions.follow_other_processes)
        yield core
        nursery.cancel_scope.cancel()
    core.sessions.close()
    store.database.close()


def _log_to(folder: DataFolder) -> None:
    """Only Oarlock's own messages: an SDK's debug log would hold headers."""
    handler = logging.handlers.RotatingFileHandler(
        folder.logs / "core.log", maxBytes=2**20, backupCount=3, encoding="utf-8", delay=True
    )
    handler.setFormatter(logging.Formatter("%(asctime)s %(process)d %(levelname)s %(message)s"))
    logging.getLogger("oarlock_core").handlers = [handler]
    logging.getLogger("bs4").addHandler(logging.NullHandler())
    logging.raiseExceptions = False
