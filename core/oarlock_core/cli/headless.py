"""Runs a command against a core in this process, and turns its end into an exit code."""

from collections.abc import Awaitable, Callable

import trio

from ..protocol.errors import OarlockError
from ..protocol.feed import Event
from ..server import Core, open_core
from ..server.signals import cancel_on_signal
from ..sessions import Session
from ..sessions.registry import resolve_project
from ..sessions.services import problem_of
from ..store import DataFolder
from .terminal import complain, is_attended

DONE, FAILED, USAGE, INTERRUPTED = 0, 1, 2, 130


def with_core(
    work: Callable[[Core], Awaitable[int]], emit: Callable[[Event], None] = lambda event: None
) -> int:
    async def main() -> int:
        async with (
            cancel_on_signal(),
            open_core(DataFolder.from_environment(), emit, is_attended()) as core,
        ):
            return await work(core)
        return INTERRUPTED

    try:
        return trio.run(main)
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        broken_pipe = isinstance(error, ExceptionGroup) and error.subgroup(BrokenPipeError)
        if not broken_pipe:
            complain(problem_of(error))
        return FAILED


def find_session(core: Core, folder: str, session_id: str | None) -> Session:
    if session_id is None:
        project = str(resolve_project(folder))
        if not (sessions := core.sessions.of_project(project)):
            raise OarlockError("no_sessions", path=project)
        session_id = sessions[0].id
    return core.sessions.get(session_id)
