from ..system import decode, encode_like, follow_line_ends, line_end
from . import seen
from .base import Action, Tool, ToolContext, ToolError
from .notebook import open_notebook
from .rewriting import prepare_rewrite


class Write(Tool):
    """Create a file, and any missing folders, or replace one that you have read whole. To change
    part of a file, use edit."""

    name = "write"
    path: str
    content: str

    async def prepare(self, context: ToolContext) -> Action:
        label = context.workspace.policy.label(context.resolve(self.path))

        def rewrite(old: bytes | None) -> tuple[bytes, str]:
            if not old:
                return self.content.encode(), f"Wrote {self.path}."
            if (file := decode(old)) is None:
                raise ToolError(f"{self.path} is a binary file. To replace it, remove it first.")
            self._require_seen(context.seen.get(label), old, file.text)
            text = self.content
            if "\r\n" not in text:
                text = follow_line_ends(file.text, text, line_end(file.text, 0))
            return encode_like(old, file, text), f"Wrote {self.path}."

        return await prepare_rewrite(context, self.path, rewrite, whole=True)

    def _require_seen(self, record: str | None, old: bytes, text: str) -> None:
        if record == seen.whole(old):
            return
        if record is None:
            raise ToolError(f"{self.path} exists. Read it before you replace it.")
        if not seen.is_current(record, old):
            raise ToolError(f"{self.path} has changed since you read it. Read it again first.")
        if open_notebook(self.path, text):
            raise ToolError(
                f"That would lose parts of {self.path} that you have not seen. Use edit."
            )
        known = text[: seen.first_unseen(record)]
        line, column = known.count("\n") + 1, len(known.rpartition("\n")[2]) + 1
        place = f"offset={line}" + f", column={column}" * (column > 1)
        raise ToolError(
            f"You have not seen all of {self.path}, so that would delete unseen text."
            f" Use edit, or read the rest first, from {place}."
        )
