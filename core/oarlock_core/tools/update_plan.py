from typing import Annotated

from msgspec import Meta

from ..protocol.entries import PlanStep
from .base import Action, Result, Tool, ToolContext, ToolError


class UpdatePlan(Tool):
    """Show the user your plan for work of three or more steps. Send the whole plan each time, with
    short steps and one of them in progress, and update it as you finish each."""

    name = "update_plan"
    plan: Annotated[list[PlanStep], Meta(max_length=100)]

    async def prepare(self, context: ToolContext) -> Action:
        if not all(0 < len(step.step.strip()) <= 1000 for step in self.plan):
            raise ToolError("Each step needs a text of up to 1,000 characters.")

        async def run(result: Result) -> None:
            if self.plan:
                context.set_plan(self.plan)
            result.text = "Plan updated." if self.plan else "An empty plan changes nothing."

        return Action([], run)
