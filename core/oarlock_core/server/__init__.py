"""The core, wired together, and its JSON-RPC front door."""

from .core import Core, open_core

__all__ = ["Core", "open_core"]
