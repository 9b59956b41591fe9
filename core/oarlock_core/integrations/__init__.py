"""Other people's tools and agents: MCP and ACP. Nothing starts until it is needed."""

from .hub import Integrations

__all__ = ["Integrations"]
