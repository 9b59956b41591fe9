"""Projects, tasks, and the commands on them."""

from .commands import Command, R
from .feed import Event


class BoardChanged(Event):
    method = "board.changed"


class BoardCommand(Command[R]):
    pass
