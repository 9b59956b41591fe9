"""The tools that the model can call. Each class's docstring is its description."""

import functools
from collections.abc import Mapping

from . import seen
from .agents import AGENT_TOOLS
from .arguments import unquoted
from .ask_user import AskUser
from .base import (
    Action,
    BoundTool,
    Refused,
    Result,
    ShellCall,
    SubAgents,
    Tool,
    ToolContext,
    ToolError,
    bind,
)
from .bash import Bash
from .blocked import missed_secrets
from .browser import BrowserTool
from .content import read_content, text_of
from .edit import Edit
from .glob import Glob
from .grep import Grep
from .job import JobTool, follow_jobs, job_news
from .list import List
from .read import Read
from .rulings import rule_on
from .update_plan import UpdatePlan
from .web_fetch import WebFetch
from .write import Write

WORKER_TOOLS = (Read, List, Glob, Grep, Bash, JobTool, WebFetch, BrowserTool, Write, Edit)
LEAD_TOOLS = (*WORKER_TOOLS, UpdatePlan, AskUser, *AGENT_TOOLS)


@functools.cache
def built_in_tools(sub_agent: bool) -> Mapping[str, BoundTool]:
    """A sub-agent's profile chooses among those that it may have."""
    return {tool.name: bind(tool) for tool in (WORKER_TOOLS if sub_agent else LEAD_TOOLS)}


__all__ = [
    "Action",
    "BoundTool",
    "Refused",
    "Result",
    "ShellCall",
    "SubAgents",
    "Tool",
    "ToolContext",
    "ToolError",
    "bind",
    "built_in_tools",
    "follow_jobs",
    "job_news",
    "missed_secrets",
    "read_content",
    "rule_on",
    "seen",
    "text_of",
    "unquoted",
]
