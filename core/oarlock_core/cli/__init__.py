"""The command line."""

from .main import Desktop, main

__all__ = ["Desktop", "main"]
