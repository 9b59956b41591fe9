"""Pure: what a command would do, and whether effects are allowed, asked about or denied."""

from .commands import Analysis, CommandPart, TooManyParts, analyse
from .policy import DANGEROUS, ReadGrants, judge, worst
from .rules import PATH_KINDS, rule_for

__all__ = [
    "DANGEROUS",
    "PATH_KINDS",
    "Analysis",
    "CommandPart",
    "ReadGrants",
    "TooManyParts",
    "analyse",
    "judge",
    "rule_for",
    "worst",
]
