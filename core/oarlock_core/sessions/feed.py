"""A session's live state, and the numbered updates that tell of it."""

from collections import deque
from collections.abc import Callable

from ..protocol import PROTOCOL_VERSION
from ..protocol.entries import AssistantMessage, Entry, Note, ToolResult
from ..protocol.errors import OarlockError
from ..protocol.feed import (
    Change,
    Committed,
    Delta,
    Draft,
    DraftBlock,
    DraftDropped,
    DraftKind,
    LiveTool,
    Reloaded,
    Status,
    StatusChanged,
    ToolProgress,
    Update,
)
from ..protocol.stamps import new_id

RING_SIZE = 512


def for_clients(entry: Entry) -> Entry:
    """A hidden message keeps its place, but its text stays in the core."""
    if isinstance(entry, Note):
        return Note(
            entry.topic, "", id=entry.id, position=entry.position, at=entry.at, turn=entry.turn
        )
    return entry


class Feed:
    """`draft`, `tools` and `status` are always the state as of `sequence`."""

    def __init__(self, session_id: str, status: Status, emit: Callable[[Update], None]) -> None:
        self._session_id = session_id
        self._emit = emit
        self._ring: deque[Update] = deque(maxlen=RING_SIZE)
        self._pending: list[str] = []
        self._pending_block: tuple[str, int, DraftKind] = ("", 0, "text")
        self._last_index = 0
        self.epoch = new_id()
        self.sequence = 0
        self.draft: Draft | None = None
        self.tools: dict[str, LiveTool] = {}
        self.status = status

    def _publish(self, change: Change) -> None:
        self.sequence += 1
        update = Update(PROTOCOL_VERSION, self._session_id, self.epoch, self.sequence, change)
        self._ring.append(update)
        self._emit(update)

    def add_delta(self, draft_id: str, index: int, kind: DraftKind, text: str) -> None:
        """Deltas wait to be merged until `flush`, or until any other update."""
        if self._pending_block != (draft_id, index, kind):
            self.flush()
            self._pending_block = (draft_id, index, kind)
        self._pending.append(text)

    def flush(self) -> None:
        if not self._pending:
            return
        text, (draft_id, index, kind) = "".join(self._pending), self._pending_block
        self._pending.clear()
        if self.draft is None or self.draft.id != draft_id:
            self.draft = Draft(draft_id, [])
        blocks = self.draft.blocks
        # A provider's indexes may skip; the feed's do not.
        if not blocks or index != self._last_index or kind != blocks[-1].kind:
            blocks.append(DraftBlock(kind, ""))
        self._last_index = index
        blocks[-1] = DraftBlock(kind, blocks[-1].text + text)
        self._publish(Delta(draft_id, len(blocks) - 1, kind, text))

    def drop_draft(self) -> None:
        self._pending.clear()
        if self.draft:
            self.draft = None
            self._publish(DraftDropped())

    def commit(self, entry: Entry) -> None:
        self.flush()
        if isinstance(entry, AssistantMessage):
            self.draft = None
        elif isinstance(entry, ToolResult):
            self.tools.pop(entry.call_id, None)
        self._publish(Committed(for_clients(entry)))

    def show_tool(self, tool: LiveTool) -> None:
        self.tools[tool.call_id] = tool
        self._publish(ToolProgress(tool))

    def set_status(self, status: Status) -> None:
        if status != self.status:
            self.flush()
            self.status = status
            self._publish(StatusChanged(status))

    def begin_epoch(self) -> None:
        self.epoch, self.sequence = new_id(), 0
        self._ring.clear()
        self._publish(Reloaded())

    def replay(self, epoch: str, sequence: int) -> list[Update]:
        missed = self.sequence - sequence
        if epoch != self.epoch or not 0 <= missed <= len(self._ring):
            raise OarlockError("replay_unavailable")
        return list(self._ring)[len(self._ring) - missed :]
