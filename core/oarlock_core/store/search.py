"""Full-text search over what users and models wrote."""

import re

import msgspec

from ..protocol.app import SearchHit
from ..protocol.entries import AssistantMessage, Entry, Text, UserMessage
from .database import Database

# These scripts have no spaces, so each character is a token and a word is a phrase.
UNSPACED = re.compile(
    "([\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f])"
)
MAX_WORDS = 20


def searchable_text(entry: Entry) -> str:
    if isinstance(entry, AssistantMessage):
        return "\n".join(block.text for block in entry.blocks if isinstance(block, Text))
    return entry.text if isinstance(entry, UserMessage) else ""


class SearchIndex:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, number: int, entry: Entry) -> None:
        if text := searchable_text(entry):
            sql = "INSERT INTO search (rowid, text) VALUES (?, ?)"
            self._database.run(sql, number, UNSPACED.sub(r" \1 ", text))

    def find(self, query: str, limit: int) -> list[SearchHit]:
        """Latest first. Every word must be there, whole or as the start of a word."""
        words = [word for word in query.split()[:MAX_WORDS] if re.search(r"[^\W_]", word)]
        if not words:
            return []
        phrases = (UNSPACED.sub(r" \1 ", re.sub(r'["\0]', " ", word)) for word in words)
        rows = self._database.run(
            "SELECT sessions.id, project, title, body FROM search"
            " JOIN entries ON number = search.rowid JOIN sessions ON sessions.id = session_id"
            " WHERE search MATCH ? AND lead_id IS NULL ORDER BY search.rowid DESC LIMIT ?",
            " ".join(f'"{phrase}"*' for phrase in phrases),
            limit,
        )
        hits = []
        for session_id, project, title, body in rows:
            entry = msgspec.json.decode(body, type=Entry)
            excerpt = _excerpt(" ".join(searchable_text(entry).split()), words)
            hits.append(
                SearchHit(session_id, project, title, entry.id, entry.position, entry.at, *excerpt)
            )
        return hits


def _excerpt(text: str, words: list[str]) -> tuple[str, str, str]:
    match = re.search("|".join(map(re.escape, [" ".join(words), *words])), text, re.IGNORECASE)
    start, end = match.span() if match else (0, 0)
    before = text[:start] if start <= 40 else "…" + text[start - 40 : start]
    return before, text[start:end], text[end : end + 120]
