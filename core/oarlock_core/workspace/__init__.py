"""One session's use of the system, git, the sandbox and snapshots."""

from .browser import BrowserError, find_browser
from .globs import GlobError, Globs, split_globs
from .machine import Machine
from .mentions import find_files
from .scope import SkippedPaths, ignored_entries, is_ignored
from .search import Found, Line, PatternError, SearchError, grep, is_text, list_files
from .shell import MAX_COMMAND_BYTES
from .shell_command import BrowserCommand, ShellCommand
from .workspace import CommandPaths, Workspace

__all__ = [
    "MAX_COMMAND_BYTES",
    "BrowserCommand",
    "BrowserError",
    "CommandPaths",
    "Found",
    "GlobError",
    "Globs",
    "Line",
    "Machine",
    "PatternError",
    "SearchError",
    "ShellCommand",
    "SkippedPaths",
    "Workspace",
    "find_browser",
    "find_files",
    "grep",
    "ignored_entries",
    "is_ignored",
    "is_text",
    "list_files",
    "split_globs",
]
