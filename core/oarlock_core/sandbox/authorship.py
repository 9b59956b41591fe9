"""Tells the files that a command wrote from the secrets that the user saved while it ran.

The system does not say who wrote a file, so this goes by signs, and doubt makes a secret.
"""

import contextlib
import os
import re
import time
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from .credentials import KEY_FILE, holds_token, is_env_name
from .filters import credentials_of, read_text
from .secrets import SecretFiles, is_suspect

# A person takes longer than this to see a file, and fill it in.
REACTION_S = 1
MAX_WORDS = 200
SCRIPT_FILES = {"make": "Makefile"} | dict.fromkeys(("npm", "pnpm", "yarn", "bun"), "package.json")


@dataclass
class FinishedCommand:
    """Its methods take files that look like secrets, and block."""

    text: str
    folder: Path
    secrets: SecretFiles
    started: float
    ended: float = field(default_factory=time.time)

    @cached_property
    def _sources(self) -> str:
        """Its text, that of the scripts and templates that it names, and of those they name."""
        text = self.text
        for _ in range(2):
            words = [*dict.fromkeys(re.findall(r"[\w./-]+", text))][:MAX_WORDS]
            paths = (self.folder / SCRIPT_FILES.get(word, word) for word in words if word[0] != "/")
            text = "\n".join([self.text, *(read_text(p) for p in paths if not is_suspect(str(p)))])
        return text

    def _is_at_start_or_end(self, path: Path) -> bool:
        """Whether it was last written then, by the part of the command that names it, if any."""
        last_part = re.split(r"&&|;|\n", self.text.strip("; \n"))[-1]
        can_be_last = path.name in last_part or path.name not in self.text
        with contextlib.suppress(OSError):
            written = os.stat(path).st_mtime
            is_last = can_be_last and written >= self.ended - REACTION_S
            return is_last or written <= self.started + REACTION_S
        return False

    def wrote(self, path: Path, is_new: bool, is_in_new_folder: bool) -> bool:
        if is_in_new_folder or path.name in self.text or self.secrets.is_fixture(path):
            return not self.finds_users_key(path, is_new)
        if is_new and self._is_at_start_or_end(path) and path.name in self._sources:
            # A script that names a `.env` most likely only reads it.
            return not self.finds_users_key(path, is_new=not is_env_name(path.name))
        return False

    def _unknown_among(self, path: Path, credentials: dict[str, str]) -> dict[str, str]:
        """Those of a file's that neither the agent nor a template gave."""
        if KEY_FILE.fullmatch(path.name):
            return {}
        templates = (read_text(f"{path}.{end}") for end in ("example", "sample", "template"))
        known = "\n".join([self._sources, *templates])
        return {
            value: name
            for value, name in credentials.items()
            if not (value in known or self.secrets.is_made_up(value))
        }

    def _redirects_to(self, path: Path) -> bool:
        return bool(re.search(rf">\s*\S*{re.escape(path.name)}(?![\w.-])", self.text))

    def users_keys_in_replaced(self, path: Path, credentials: dict[str, str]) -> dict[str, str]:
        """Of contents that the file no longer has. When those were written is unknown, so only a
        brief command can account for them."""
        unknown = self._unknown_among(path, credentials)
        made_up = self._redirects_to(path) and self.ended - self.started <= 2 * REACTION_S
        return {} if made_up and not any(map(holds_token, unknown)) else unknown

    def finds_users_key(self, path: Path, is_new: bool) -> bool:
        """Whether the file has a credential that the command cannot account for.

        It can make one up, but then it makes the file, redirects to it or generates it again. Only
        a service can issue a token.
        """
        unknown = self._unknown_among(path, credentials_of(path))
        is_env = is_env_name(path.name)
        is_redirected = self._redirects_to(path)
        is_remade = not is_env and self.secrets.is_generated(path) and path.name in self._sources
        if unknown and (is_new or is_redirected or is_remade) and self._is_at_start_or_end(path):
            self.secrets.note_generated(path)
            return is_env and any(map(holds_token, unknown))
        return bool(unknown)
