"""Sessions: their lifecycle, journal and feed."""

from .registry import Sessions
from .services import Services
from .session import Session

__all__ = ["Services", "Session", "Sessions"]
