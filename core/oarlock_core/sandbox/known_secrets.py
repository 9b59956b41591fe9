"""The secret values that one session masks."""

from collections.abc import Iterable
from pathlib import Path

from . import filters
from .credentials import assignments, is_distinctive
from .masking import Masks
from .policy import PathPolicy
from .protected import Survey, files_at
from .variables import (
    secret_values,
    withheld_variables,
)

MAX_REVEALED_FILES = 200
# The values of a granted file that have no telling name are masked from this length on.
MIN_PLAIN_CHARS = 12


class KnownSecrets:
    """Those that a session has come across, and those that any session's command `committed`."""

    def __init__(self, policy: PathPolicy, committed: dict[str, str]) -> None:
        self._policy = policy
        self.committed = committed
        self._values: dict[str, str] = {}
        self._masks = Masks({})
        self.has_learned = False

    def remember(self, values: dict[str, str]) -> None:
        new = {v: name for v, name in values.items() if v not in self._values and is_distinctive(v)}
        if new:
            self._values = self._values | new
            self._masks = Masks(self._values)

    def learn(self, survey: Survey | None = None) -> None:
        """Those of the environment and of git, and with a survey the project's. Blocks."""
        files = self._policy.files
        values = files.git_credentials(survey.git if survey else ())
        values |= files.credentials(survey) if survey else {}
        self.remember(values | self.committed | secret_values(withheld_variables()))
        self.has_learned = True

    def look_ahead(self) -> None:
        """Does now what a turn's first command would wait for. Blocks."""
        self.learn(self._policy.files.survey())

    def masks_on_revealing(self, paths: Iterable[Path]) -> Masks:
        """Of the paths that a call opens, the secrets are masked. Blocks."""
        self.learn()
        return self.masks(filter(self._policy.is_secret, paths))

    def masks(self, revealed: Iterable[Path] = (), given: dict[str, str] | None = None) -> Masks:
        """For all the secrets known so far. What is `revealed` or `given` is masked in full, this
        once: a password such as `postgres` cannot be masked for good. Blocks, if any is."""
        values, plain, policy = dict(given or {}), dict[str, str](), self._policy
        for file in (f for path in revealed for f in sorted(files_at(path))[:MAX_REVEALED_FILES]):
            # What only a rule keeps from the model is no credential.
            if not policy.rules.restricts("Read", file) or policy.files.index.secrets.is_secret(
                file
            ):
                values |= filters.credentials_of(file)
                text = filters.read_text(file)
                plain |= {v: key for key, v in assignments(text) if len(v) >= MIN_PLAIN_CHARS}
        self.remember(values | self.committed)
        return Masks(plain | values | self._values) if values or plain else self._masks
