"""How one command is confined."""

from dataclasses import dataclass, field
from pathlib import Path

from . import own_branch
from .masking import Masks
from .protected import Survey
from .proxy import Proxy
from .quarantine import Baseline


@dataclass
class Confinement:
    """How one command runs: `argv` goes before it. `withheld` has the names of variables."""

    variables: dict[str, str]
    masks: Masks
    argv: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)
    mounted_on: list[str] = field(default_factory=list)
    proxy: Proxy | None = None
    host_ports: set[int] = field(default_factory=set)
    survey: Survey | None = None
    baseline: Baseline | None = None
    # The commit that a task's worktree is at, if the command can write to git.
    head: str | None = None
    # The task's branch, if the command can commit there and do no more.
    branch: own_branch.OwnBranch | None = None
    staged_git: Path | None = None
    index_marks: Path | None = None

    @property
    def leaves_work(self) -> bool:
        """Whether `clear_up` has anything to do."""
        return bool(self.baseline or self.staged_git or self.index_marks)
