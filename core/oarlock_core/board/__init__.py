"""The board: tasks that run side by side, each in its own worktree."""

from .board import Board
from .delegation import Delegation
from .fields import as_title, clean_text
from .merging import hooks_option
from .messages import review as review_message
from .projects import find as find_repository_of
from .standing import has_passed, is_busy, state_of
from .task_store import ending_id

__all__ = [
    "Board",
    "Delegation",
    "as_title",
    "clean_text",
    "ending_id",
    "find_repository_of",
    "has_passed",
    "hooks_option",
    "is_busy",
    "review_message",
    "state_of",
]
