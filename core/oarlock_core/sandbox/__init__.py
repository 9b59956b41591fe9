"""What commands may reach: the path policy, rules, secrets, bubblewrap, Seatbelt and the proxy."""

from . import limits, network
from .aftermath import clear_up
from .authorship import FinishedCommand
from .confinement import Confinement
from .credentials import assignments, is_env_name, may_be_secret
from .filters import read_text
from .hosts import NetworkHost
from .machine import Sandbox
from .masking import MARK, MaskedStream, Masks
from .own_branch import OwnBranch
from .placeholders import remove_placeholders
from .policy import PathPolicy
from .proxy import Refusal
from .quarantine import HEARTBEAT_S, HeldFile
from .registries import configured_registries
from .remotes import Remote, find_remotes
from .rules import Rule, Rules, strictest
from .secrets import is_suspect, stamp_of
from .session import SessionSandbox
from .settings import check_settings, parse_rules
from .standby import ShellStart, Standby, Standbys
from .stores import credential_stores
from .variables import withheld_variables
from .zones import TEMP, VISIBLE, Access, Zones, rights_in, zone_of

__all__ = [
    "HEARTBEAT_S",
    "MARK",
    "TEMP",
    "VISIBLE",
    "Access",
    "Confinement",
    "FinishedCommand",
    "HeldFile",
    "MaskedStream",
    "Masks",
    "NetworkHost",
    "OwnBranch",
    "PathPolicy",
    "Refusal",
    "Remote",
    "Rule",
    "Rules",
    "Sandbox",
    "SessionSandbox",
    "ShellStart",
    "Standby",
    "Standbys",
    "Zones",
    "assignments",
    "check_settings",
    "clear_up",
    "configured_registries",
    "credential_stores",
    "find_remotes",
    "is_env_name",
    "is_suspect",
    "limits",
    "may_be_secret",
    "network",
    "parse_rules",
    "read_text",
    "remove_placeholders",
    "rights_in",
    "stamp_of",
    "strictest",
    "withheld_variables",
    "zone_of",
]
