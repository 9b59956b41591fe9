"""Clears up after a command: its commits, its guarded files, and the secrets that appeared."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from . import closed_files, filters, own_branch
from .authorship import FinishedCommand
from .confinement import Confinement
from .credentials import credentials_in
from .known_secrets import KnownSecrets
from .policy import PathPolicy
from .secrets import stamp_of
from .zones import Access


@dataclass
class Aftermath:
    """What kept a command's commit from its branch, and the secrets that appeared as it ran.

    If it gave one of those to git, the task's branch `was_reset` to where the command found it.
    """

    lost_commit: str | None = None
    was_reset: bool = False
    new_secrets: list[str] = field(default_factory=list)


def clear_up(
    policy: PathPolicy,
    masked: KnownSecrets,
    text: str,
    access: Access,
    setup: Confinement,
    is_job: bool,
) -> Aftermath:
    """Blocks."""
    aftermath = Aftermath(own_branch.take_in(setup.staged_git) if setup.staged_git else None)
    if setup.index_marks:
        closed_files.unmark(setup.index_marks)
    if not ((baseline := setup.baseline) and setup.survey):
        return aftermath
    quarantine, known = policy.quarantine, set(setup.survey.secrets)
    files, secrets = policy.files, policy.files.index.secrets
    command = FinishedCommand(text, policy.project, secrets, baseline.started)
    opened = (*access.read_paths, *access.write_paths)

    def own(paths: Iterable[Path]) -> list[Path]:
        # No sign will do for a job, which runs while the user works.
        return [
            path
            for path in paths
            if not (is_job or access.variables or any(map(policy.is_secret, opened)))
            if command.wrote(path, *quarantine.novelty(path, baseline))
        ]

    try:
        if secrets.checkout and access.git != "read":
            found = files.index.refresh().suspects - known
            saved = [p for p in found if (stamp_of(p) or [0])[0] >= command.started * 1e9]
            secrets.adopt(own(saved))
            aftermath.was_reset = _keep_out_of_git(masked, command, saved, [*known], setup)
    finally:
        survey = quarantine.end(baseline)
    if made := own(path for path in survey.secrets if path not in known):
        secrets.adopt(made)
        survey = files.survey()
    masked.remember(files.credentials(survey))
    aftermath.new_secrets = [policy.label(p) for p in survey.secrets if p not in known]
    return aftermath


def _keep_out_of_git(
    masked: KnownSecrets,
    command: FinishedCommand,
    saved: list[Path],
    hidden: list[Path],
    setup: Confinement,
) -> bool:
    """For a task's secrets that were `saved` as it ran, or `hidden` from it. Says whether the
    branch was reset."""
    secrets, since = command.secrets, command.started
    blobs = secrets.given_to_git(saved, since) | secrets.stand_ins_given_to_git(hidden, since)
    values: dict[str, str] = {}
    for path, blob, text in secrets.replaced_since(setup.head, since) if setup.head else ():
        if found := command.users_keys_in_replaced(path, credentials_in(text, path.name)):
            values |= found
            blobs.add(blob)
    masked.remember(values)
    if blobs and setup.branch and setup.head:
        setup.branch.reset(setup.head)
        return True
    # After a merge, a reset would turn the base's changes into the task's.
    secrets.withhold(blobs)
    for path in secrets.among(saved) if blobs else ():
        values |= filters.credentials_of(path)
    masked.committed.update(values)
    return False
