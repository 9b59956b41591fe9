"""The tools that the model can call. Each class's docstring is its description."""

import functools
from collections.abc import Mapping

from ..protocol.feed import Role
from .agents import AGENT_TOOLS
from .ask_user import AskUser
from .base import Action, Offer, Result, ShellCall, Team, ToolContext, ToolError, offer
from .bash import Bash
from .edit import Edit
from .glob import Glob
from .grep import Grep
from .job import Job
from .list import List
from .read import Read
from .update_plan import UpdatePlan
from .web_fetch import WebFetch
from .write import Write

EXPLORER_TOOLS = (Read, List, Glob, Grep, Bash, Job, WebFetch)
WORKER_TOOLS = (*EXPLORER_TOOLS, Write, Edit)
LEAD_TOOLS = (*WORKER_TOOLS, UpdatePlan, AskUser, *AGENT_TOOLS)


@functools.cache
def tools_of(role: Role | None) -> Mapping[str, Offer]:
    """With no role, those of a session that the user talks to."""
    tools = {None: LEAD_TOOLS, "worker": WORKER_TOOLS, "explorer": EXPLORER_TOOLS}[role]
    return {tool.name: offer(tool) for tool in tools}


__all__ = ["Action", "Offer", "Result", "ShellCall", "Team", "ToolContext", "ToolError", "tools_of"]
