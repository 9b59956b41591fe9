"""Sessions: their lifecycle, journal and feed."""

from . import export, undo
from .changes import changed_files, diffs, own_part
from .clients import Client, Clients
from .export import fenced
from .full_disk import await_room, is_for_lack_of_room
from .inbox import InboxKeeper
from .integrations import Integrations
from .launches import Launch, Launches, Secrets, check_caps
from .limits import ReachedCap
from .registry import Sessions, resolve_project
from .services import Services, TeammatePart, problem_of
from .session import Session
from .state import SessionState
from .turn_changes import turn_changes

__all__ = [
    "Client",
    "Clients",
    "InboxKeeper",
    "Integrations",
    "Launch",
    "Launches",
    "ReachedCap",
    "Secrets",
    "Services",
    "Session",
    "SessionState",
    "Sessions",
    "TeammatePart",
    "await_room",
    "changed_files",
    "check_caps",
    "diffs",
    "export",
    "fenced",
    "is_for_lack_of_room",
    "own_part",
    "problem_of",
    "resolve_project",
    "turn_changes",
    "undo",
]
