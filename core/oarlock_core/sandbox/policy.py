"""Which paths a session may read and write. File tools and both sandboxes follow it."""

import dataclasses
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

from ..git import find_repository, origin_of
from ..protocol.app import Settings
from ..protocol.prompts import Effect, EffectKind
from ..store import DataFolder
from ..system import environ, home, printable
from .credentials import may_be_secret
from .protected import ProtectedFiles
from .quarantine import Quarantine
from .rules import Rule, Rules, folded
from .settings import parse_rules
from .stores import credential_stores
from .view import View, is_sealed
from .zones import TEMP, Access, Rights, Zones, is_within, nearest

TEMP_VARIABLE = re.compile(r"\$(TMPDIR|\{TMPDIR(:?-[^}]*)?\})(?=/|$)")
HOME_VARIABLE = re.compile(r"(~|\$HOME|\$\{HOME\})(?=/|$)")


class PathPolicy:
    """One session's. `protection` gives what its project's sessions share."""

    def __init__(
        self,
        project: Path,
        data: DataFolder,
        session_id: str,
        settings: Callable[[], Settings],
        protection: Callable[[], Quarantine],
    ) -> None:
        self.project = project
        self.data = data
        self.settings = settings
        self.scratch = data.scratch / session_id
        self.temp = self.scratch / "tmp"
        self.outputs = self.scratch / "output"
        # A task's worktree shares its project's private home, and its rules.
        self.origin = origin_of(project, data.worktrees)
        self.cache = data.cache_of(self.origin)
        self.skills: list[Path] = []
        # Whether commands now run in a sandbox, and so have a temp folder of their own.
        self.sandboxed = True
        self._protection = protection
        self._held: Quarantine | None = None
        self._written_outside: frozenset[Path] = frozenset()
        self._given_rules: dict[str, list[Rule]] = {}
        self._rules: tuple[Settings, Rules] | None = None

    @property
    def files(self) -> ProtectedFiles:
        return self.quarantine.files

    @property
    def quarantine(self) -> Quarantine:
        self._held = self._protection()
        return self._held

    @cached_property
    def view(self) -> View:
        """Found once for each turn."""
        return View(self.project, self.data, self.settings())

    @cached_property
    def _hidden(self) -> list[Path]:
        return [*credential_stores(), self.data.path]

    @cached_property
    def _folded_hidden(self) -> dict[str, Rights]:
        return dict.fromkeys(map(folded, self._hidden), "hidden")

    @property
    def holds_home(self) -> bool:
        return is_within(os.path.realpath(home()), str(self.project))

    def create_folders(self) -> None:
        for folder in (self.temp, self.outputs, self.cache):
            folder.mkdir(parents=True, exist_ok=True)

    def expect_anything(self) -> None:
        """Has the user's tools and files looked at anew, as a turn begins."""
        for name in ("view", "_hidden", "_folded_hidden"):
            vars(self).pop(name, None)
        self.files.expect_anything()

    def release(self) -> None:
        """Call it when nothing runs: what is known of the project's files may then be dropped."""
        self._held = None

    def set_rules(self, origin: str, rules: Iterable[Rule]) -> None:
        """Replaces the rules that came from there."""
        self._given_rules[origin], self._rules = list(rules), None

    def allow(self, texts: Iterable[str]) -> None:
        """Sets the allow rules that came with the work itself."""
        self.set_rules("launch", parse_rules("allow", texts, self.project))

    @property
    def rules(self) -> Rules:
        settings, known = self.settings(), self._rules
        if known is None or known[0] is not settings:
            written = (r for r in settings.rules if r.project in (None, str(self.origin)))
            own = [Rule.parse(rule.decision, rule.text, self.project) for rule in written]
            given = (rule for listed in self._given_rules.values() for rule in listed)
            known = self._rules = settings, Rules([*own, *given])
        return known[1]

    def resolve(self, path: str, base: Path | None = None) -> Path:
        """$TMPDIR is the commands' temp folder. So is /tmp, apart from what the machine has."""
        private = self.sandboxed and sys.platform == "linux"
        if found := TEMP_VARIABLE.match(path):
            path = f"{self.temp if self.sandboxed else machine_temp()}{path[found.end() :]}"
        elif found := HOME_VARIABLE.match(path):
            path = f"{home()}{path[found.end() :]}"
        given = (base or self.project) / path
        if private and self.is_in_temp(given) and (rest := given.relative_to(TEMP)).parts:
            own = self.temp / rest
            made = os.path.isfile(own) or (os.path.lexists(own) and not os.path.lexists(given))
            given = own if made or not os.path.lexists(TEMP / rest.parts[0]) else given
        self.files.learn_link(given)
        # A path that is made anew is parsed and spelled anew.
        return given if (real := os.path.realpath(given)) == str(given) else Path(real)

    def is_in_temp(self, path: Path) -> bool:
        """Whether a command in the Linux sandbox would find its own temp folder there."""
        text, project = os.path.normpath(path), str(self.project)
        is_temp = is_within(text, str(TEMP)) and is_within(str(path), str(TEMP))
        if not is_temp or (is_within(text, project) and is_within(project, str(TEMP))):
            return False
        others = (self.project.parent, self.data.path, home())
        inside = (str(folder) for folder in others if folder != TEMP)
        return not any(is_within(text, f) for f in inside if is_within(f, str(TEMP)))

    def label(self, path: Path | str) -> str:
        text, project = str(path if isinstance(path, Path) else Path(path)), str(self.project)
        if is_within(text, project):
            text = text[len(project) :].lstrip(os.sep).replace(os.sep, "/") or "."
        return printable(text)

    def _own_zones(self) -> Zones:
        readable: Zones = dict.fromkeys([*self.skills, self.outputs], "read")
        return readable | dict.fromkeys([self.project, self.temp], "write")

    def _rights(self, path: Path) -> str | None:
        zones = self._folded_hidden | {folded(zone): r for zone, r in self._own_zones().items()}
        text = folded(path)
        return zones.get(text) or (nearest(zones, text) or (None, None))[1]

    def is_scratch(self, path: Path) -> bool:
        return path.is_relative_to(self.temp)

    def is_secret(self, path: Path) -> bool:
        """Or hidden by a rule."""
        return self._is_secret(path, self._rights(path))

    def _is_secret(self, path: Path, rights: str | None) -> bool:
        if rights == "hidden" or path.parts[1:2] == ("proc",):
            return True
        if is_within(str(path), str(self.scratch)):
            return False
        return self.rules.restricts("Read", path) or self.files.index.secrets.is_secret(path)

    def is_sealed(self, path: Path) -> bool:
        return is_sealed(path, self.data)

    def hidden_under(self, folder: Path) -> tuple[str, ...]:
        """Relative paths, each with a slash added, of the hidden zones below a folder."""
        base = os.path.join(folder, "")
        by_rule = (p.root for p in self.rules.paths("Read", "deny", "ask") if not p.glob)
        below = (str(p) for p in (*self._hidden, *by_rule) if folded(p).startswith(folded(base)))
        return tuple(f"{Path(path[len(base) :]).as_posix()}/" for path in below)

    def listable(self, folder: Path, paths: Iterable[str]) -> list[str]:
        """Of relative paths that go through no link, those whose names may be shown."""
        kept = list(paths)
        if hidden := tuple(map(folded, self.hidden_under(folder))):
            kept = [path for path in kept if not folded(f"{path}/").startswith(hidden)]
        for pattern in self.rules.paths("Read", "deny", "ask"):
            if pattern.glob and not pattern.matches(folder):
                kept = [path for path in kept if not pattern.matches(os.path.join(folder, path))]
        return kept

    def without_secrets(self, folder: Path, paths: Iterable[str]) -> list[str]:
        """Of such paths, those whose contents may be shown. Blocks."""
        kept, secrets = self.listable(folder, paths), self.files.index.secrets
        if folder.is_relative_to(self.scratch):
            return kept
        if folder.is_relative_to(self.files.root) and not self.holds_home:
            found = set(self.secrets())
        else:
            named = (folder / path for path in kept if may_be_secret(os.path.basename(path)))
            found = set(filter(secrets.is_secret, {*named, *secrets.linked}))
        names = {p.relative_to(folder).as_posix() for p in found if p.is_relative_to(folder)}
        return [path for path in kept if path not in names] if names else kept

    def reading(self, path: Path) -> Effect:
        kind: EffectKind = "read" if (rights := self._rights(path)) else "read_outside"
        return Effect(
            "read_secret" if self._is_secret(path, rights) else kind, printable(str(path))
        )

    def writing(self, path: Path) -> Effect:
        kind: EffectKind = "write" if self._rights(path) == "write" else "write_outside"
        in_git = ".git" in Path(self.label(path).lower()).parts
        if self.is_scratch(path):
            pass
        elif self.is_secret(path) or in_git or self.rules.restricts("Edit", path):
            kind = "write_protected"
        elif kind == "write" and self.holds_home:
            kind = "write_home"
        elif kind == "write" and self.files.runs_later(path):
            kind = "write_runs_later"
        return Effect(kind, printable(str(path)))

    def secrets(self) -> list[Path]:
        """Blocks, as do the methods below."""
        return self.files.survey().secrets

    def guarded(self) -> list[Path]:
        """Every `.git`, and what runs later."""
        survey = self.files.survey()
        return sorted(survey.git | survey.guarded)

    def note_written(self, path: Path) -> None:
        """The agent wrote it with a file tool, so it is no secret, and commands can read it."""
        if not self.is_scratch(path):
            was_secret = not path.is_relative_to(self.project) and self.is_secret(path)
            self.files.index.secrets.note_written([] if was_secret else [path])
            self._written_outside |= set() if was_secret or self._rights(path) else {path}

    def with_rules(self, access: Access) -> Access:
        """Adds what allow rules give every command, so that a check, which cannot ask, has it."""
        rules = self.rules
        if not any(rule.decision == "allow" for rule in rules):
            return access

        def allows(subject: str, target: Path | str = "") -> bool:
            return (rule := rules.find(subject, target)) is not None and rule.decision == "allow"

        reading = rules.paths("Read", "allow")
        secrets = [
            s for s in (self.secrets() if reading else ()) if any(p.singles_out(s) for p in reading)
        ]
        # Shown for good, the real home would take the place of the private one.
        roots = [p.root for p in reading if not p.glob and not home().is_relative_to(p.root)]
        # One outside the project, such as the file that holds a registry's login.
        files = (root for root in roots if root not in secrets and os.path.isfile(root))
        secrets += [file for file in files if self.is_secret(file) and not self.is_sealed(file)]
        outside = [
            root for root in roots if self.reading(root).kind == "read_outside" and root != TEMP
        ]
        return dataclasses.replace(
            access,
            registries=access.registries or allows("Registries"),
            variables=[*access.variables, *(n for n in environ() if allows("Env", n))],
            read_paths=[
                *access.read_paths,
                *(p for p in (*secrets, *outside) if allows("Read", p)),
            ],
        )

    def zones_for(self, access: Access, uncaptured: Iterable[Path] = ()) -> Zones:
        """`uncaptured` paths are read-only because undo could not bring them back."""
        own = self._own_zones()
        own |= dict.fromkeys([self.scratch / "stand-ins", *self._written_outside], "read")
        repository = find_repository(self.project)
        access = self.with_rules(access)
        zones = self.view.zones(access, own, repository, self.files, self.rules, list(uncaptured))
        return {path: zones[path] for path in sorted(zones, key=str)}


def machine_temp() -> str:
    return environ().get("TMPDIR") or tempfile.gettempdir()
