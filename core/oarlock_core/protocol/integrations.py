"""MCP servers and external agents."""

from .commands import Command, R


class IntegrationCommand(Command[R]):
    pass
