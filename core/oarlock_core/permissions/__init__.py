"""Pure: what a command would do, and whether effects are allowed, asked about or denied."""

from .commands import Analysis, Part, analyse
from .policy import DANGEROUS, judge, worst

__all__ = ["DANGEROUS", "Analysis", "Part", "analyse", "judge", "worst"]
