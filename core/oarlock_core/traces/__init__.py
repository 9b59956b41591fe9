"""A record of everything that ran. It never drives state, and its failure never fails a turn."""

from .recorder import Recorder
from .storage import TraceStorage

__all__ = ["Recorder", "TraceStorage"]
