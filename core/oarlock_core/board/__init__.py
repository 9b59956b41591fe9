"""The board: tasks that run side by side, each in its own worktree."""

from typing import Any

from ..protocol.board import BoardCommand
from ..protocol.commands import CreateSession
from ..protocol.feed import Event, SessionInfo
from ..sessions import Services, Sessions


class Board:
    def __init__(self, services: Services, sessions: Sessions) -> None:
        pass

    async def run(self, drives_queue: bool) -> None:
        """Lives as long as the core. Only the window's core takes up tasks left in the queue."""

    def observe(self, event: Event) -> None:
        """Sees every event that the core emits."""

    async def create_session(self, command: CreateSession) -> SessionInfo:
        raise NotImplementedError

    async def handle(self, command: BoardCommand[Any]) -> object:
        raise NotImplementedError(command.method)
