"""Fills a data folder with long or many sessions, without running them."""

from pathlib import Path

from oarlock_core.protocol.entries import (
    AssistantMessage,
    Text,
    TurnEnded,
    TurnStarted,
    UserMessage,
)
from oarlock_core.protocol.feed import SessionInfo
from oarlock_core.protocol.stamps import new_id, now_ms
from oarlock_core.store import DataFolder, Store

ANSWER = "Answer {}. The **parser** reads `config.toml` once.\n\n- it checks keys\n- it caches"


def seed_sessions(data, project, messages, count=1, title="Seeded"):
    """Each session has that many messages, and twice as many entries. Returns their ids."""
    store, ids, at = Store(DataFolder(Path(data))), [], now_ms()
    with store.database.transaction():
        store.preferences.open_project(str(project))
        for number in range(count):
            name, model = f"{title} {number}" if count > 1 else title, "claude-sonnet-5-6"
            info = SessionInfo(new_id(), str(project), name, at, at, model, None, "auto")
            store.sessions.add(info, new_id())
            journal, position = store.journal(info.id), 0
            for turn in range(1, messages // 2 + 1):
                for entry in (
                    TurnStarted(new_id()),
                    UserMessage(new_id(), f"Question {turn}"),
                    AssistantMessage(model, [Text(ANSWER.format(turn))], "end_turn"),
                    TurnEnded("completed", "auto"),
                ):
                    position += 1
                    entry.id, entry.position, entry.at, entry.turn = new_id(), position, at, turn
                    journal.append(entry)
            ids.append(info.id)
    store.database.close()
    return ids
