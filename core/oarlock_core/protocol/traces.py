"""Runs, their spans, and the commands that read them."""

from .commands import Command, R


class TraceCommand(Command[R]):
    pass
