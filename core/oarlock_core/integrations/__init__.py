"""Other people's tools and agents: MCP and ACP."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import trio

from ..protocol.feed import Event
from ..protocol.integrations import IntegrationCommand
from ..store import Store
from ..tools import Offer


class Integrations:
    def __init__(self, store: Store, nursery: trio.Nursery, emit: Callable[[Event], None]) -> None:
        pass

    async def tools_for(self, project: Path) -> list[Offer]:
        return []

    async def handle(self, command: IntegrationCommand[Any]) -> object:
        raise NotImplementedError(command.method)
