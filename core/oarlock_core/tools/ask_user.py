from typing import Annotated

from msgspec import Meta

from ..protocol.prompts import Question
from .base import Action, Result, Tool, ToolContext, ToolError


class AskUser(Tool):
    """Ask the user about a choice that is theirs to make and that the code cannot settle. Give a
    few short options, the best first; the user can always write their own answer."""

    name = "ask_user"
    questions: Annotated[list[Question], Meta(min_length=1, max_length=6)]

    async def prepare(self, context: ToolContext) -> Action:
        async def run(result: Result) -> None:
            if (answers := await context.ask(self.questions)) is None:
                raise ToolError("Nobody is there to ask. Choose, and say what you assumed.")
            result.text = "\n\n".join(
                f"{asked.question}\n→ {answer.strip() or '[skipped]'}"
                for asked, answer in zip(self.questions, answers, strict=True)
            )

        return Action([], run)
