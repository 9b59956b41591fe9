"""The tools that the model can call. Each class's docstring is its description."""

from .ask_user import AskUser
from .base import Action, Offer, Result, ShellCall, ToolContext, ToolError, offer
from .bash import Bash
from .edit import Edit
from .glob import Glob
from .grep import Grep
from .job import Job
from .list import List
from .read import Read
from .update_plan import UpdatePlan
from .write import Write

TOOLS: dict[str, Offer] = {
    tool.name: offer(tool)
    for tool in (Read, Write, Edit, List, Glob, Grep, Bash, Job, UpdatePlan, AskUser)
}

__all__ = ["TOOLS", "Action", "Offer", "Result", "ShellCall", "ToolContext", "ToolError"]
