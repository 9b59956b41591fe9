"""Tells the model what the sandbox blocked, where there is evidence of it, and how to ask."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..sandbox import (
    VISIBLE,
    PathPolicy,
    Refusal,
    Zones,
    assignments,
    configured_registries,
    is_env_name,
    network,
    read_text,
    rights_in,
    zone_of,
)
from ..workspace import ShellCommand

TAIL_CHARS, MAX_LINES, MAX_HINTS = 6000, 40, 5
ASK = "If the task needs it, run the command again with"
OR_REGISTRIES = ", or for a package registry with access.registries"
READ_ONLY = re.compile(r"read-?only (file system|database)|EROFS|resource busy|EBUSY", re.I)
NOT_PERMITTED = re.compile(r"permission denied|not permitted|EACCES|EPERM", re.I)
NOT_FOUND = re.compile(r"no such file|not found|ENOENT|not exist|can(no|')t (find|connect)", re.I)
PATH = re.compile(r"'([^']+)'|\"([^\"]+)\"|‘([^’]+)’|`([^`']+)[`']|([^\s:'\"(),]+)")
REFUSED = re.compile(
    r"connection refused|ECONNREFUSED|(couldn't|could not|failed to) connect", re.I
)
PORT = re.compile(r"(?::|port(?:[ =]|: )|-p ?)(\d{2,5})\b", re.I)
NO_ROUTE = re.compile(r"name resolution|EAI_AGAIN|not resolve host|network is unreachable", re.I)
UNRESOLVED = re.compile(
    r"(?:EAI_AGAIN|resolve host(?:name)?:?|host='|lookup) ?([\w-]+(?:\.[\w-]+)+)"
)
MISSING = re.compile(
    r"KeyError|not (set|defined|found|provided)|undefined|unbound|missing|required|must be set"
    r"|environment|ImproperlyConfigured|NotPresent",
    re.I,
)
COMPLAINT = re.compile(
    r"""error|fail|invalid|unable|missing|expected|pars|\bnot?\b|cannot|line \d|: |["'`‘]""", re.I
)
NEEDS_KEY = re.compile(r"failed to sign the data")


def advice(command: ShellCommand, output: str) -> list[str]:
    notes = [f"[{note}]" for note in command.take_notes()]
    if command.zones is None or command.setup is None:
        return notes
    refusals = command.setup.proxy.take_refusals() if command.setup.proxy else []
    tail = output[-TAIL_CHARS:]
    hints = [*host_hints(refusals, ASK, "access.hosts", OR_REGISTRIES), *_variables(command, tail)]
    # A search that succeeds may only be quoting an error.
    if command.exit_code or not command.access.read_only:
        hints += _paths(command, command.zones, tail)
    if command.exit_code:
        hints += [*_secret_files(command, tail), *_connections(command, tail)]
    elif not command.access.read_only:  # A pipe into `tail` hides the failure.
        hints += _ports(command, tail, named_in=tail)
    return [*notes, *(f"[{hint}]" for hint in list(dict.fromkeys(hints))[:MAX_HINTS])]


def host_hints(refusals: list[Refusal], ask: str, argument: str, other: str = "") -> Iterator[str]:
    def named(refusal: Refusal) -> str:
        usual = refusal.host.port in (80, 443) and not refusal.host.is_loopback
        return refusal.host.name if usual else str(refusal.host)

    if hosts := ", ".join(dict.fromkeys(named(r) for r in refusals if r.reason == "not_granted")):
        yield f"The sandbox refused a connection to {hosts}. {ask} {argument}{other}."
    for refusal in refusals:
        if refusal.reason == "denied":
            yield f"The user's rule {refusal.detail} forbids connecting to {named(refusal)}."
        elif refusal.reason == "private":
            yield (
                f"{named(refusal)} is at the private address {refusal.detail}, which the sandbox"
                f" refused. {ask} that address in {argument} too."
            )


def _is_missed(name: str, tail: str) -> bool:
    """Whether an error is about that setting, on its line or the next."""
    flags = re.IGNORECASE if "_" in name else 0
    mentions = re.finditer(rf"^.*\b{re.escape(name)}\b.*\n?.*", tail, flags | re.MULTILINE)
    return any(MISSING.search(found[0]) for found in mentions)


def _variables(command: ShellCommand, tail: str) -> Iterator[str]:
    assert command.setup
    for name in command.setup.withheld:
        used = re.search(rf"\$\{{?{re.escape(name)}\b", command.text)
        if used or (command.exit_code and _is_missed(name, tail)):
            yield f"The sandbox withheld the variable {name}. {ASK} it in access.variables."


def missed_secrets(command: ShellCommand, output: str) -> list[Path]:
    """The hidden files that a failed command seems to have needed."""
    survey, zones = command.setup and command.setup.survey, command.zones or {}
    tail = output[-TAIL_CHARS:]
    hidden = [path for path in (survey.secrets if survey else ()) if zones.get(path) == "filtered"]
    # A name in a listing is no evidence.
    said = "\n".join([command.text, *filter(COMPLAINT.search, tail.splitlines())])
    named = [p for p in hidden if re.search(rf"(?<![\w.]){re.escape(p.name)}(?![\w.])", said)]
    meant = [p for p in named if p.parent == command.policy.project or p.parent.name in said]
    missed = [
        path
        for path in hidden
        if is_env_name(path.name)
        and any(_is_missed(key, tail) for key, _ in assignments(read_text(path)))
    ]
    others = [] if set(missed) & set(meant) else missed
    return [*(meant or named), *others]


def _secret_files(command: ShellCommand, tail: str) -> Iterator[str]:
    yield from (_hidden(path, command.policy) for path in missed_secrets(command, tail))
    if NEEDS_KEY.search(tail):
        yield f"The sandbox hides the signing key. {ASK} ~/.gnupg or ~/.ssh in access.read_paths."


def _ports(command: ShellCommand, tail: str, named_in: str) -> Iterator[str]:
    if command.private and REFUSED.search(tail):
        ports = set(map(int, PORT.findall(named_in))) & network.listening_on_host()
        registries = configured_registries(command.policy) if ports else []
        for port in sorted(ports - {*command.access.host_ports}):
            is_registry = any(host.is_loopback and host.port == port for host in registries)
            how = "access.registries" if is_registry else "it in access.host_ports"
            yield f"Port {port} of the user's machine is outside the sandbox. {ASK} {how}."


def _connections(command: ShellCommand, tail: str) -> Iterator[str]:
    if not command.private:
        return
    yield from _ports(command, tail, named_in=f"{command.text} {tail}")
    if NO_ROUTE.search(tail) and (found := UNRESOLVED.search(tail) or NO_ROUTE.search(tail)):
        host = f" {found[1]}" if found.re is UNRESOLVED else " the network"
        yield (
            f"The program tried to reach{host} directly, and the sandbox has only a proxy. Have it"
            " use $https_proxy, with access.hosts, or else ask for access.network."
        )


def _paths(command: ShellCommand, zones: Zones, tail: str) -> Iterator[str]:
    policy = command.policy
    folders = ["", *re.findall(r"\bcd +([\w./~-]+)", command.text)[:3]]
    lines = [
        s
        for s in tail.splitlines()
        if any(e.search(s) for e in (READ_ONLY, NOT_PERMITTED, NOT_FOUND))
    ]
    for line in lines[-MAX_LINES:]:
        if not command.exit_code and NOT_FOUND.search(line):
            continue
        for word in _named_in(line):
            places = (policy.resolve(word, policy.resolve(folder)) for folder in folders)
            if hint := next(
                filter(None, (_blocked(p, line, command, zones) for p in places)), None
            ):
                yield hint
                break


def _named_in(line: str) -> Iterator[str]:
    """Quoted words and words with a slash, but for the program that speaks, and else any."""
    found = [m for m in PATH.finditer(line[:1000]) if m.start() or line[m.end() :].count(":") < 2]
    likely = [m for m in found if not m[5] or "/" in m[5] or line[m.end() :].startswith(":")]
    words = (next(filter(None, m.groups())) for m in likely)
    yield from (re.sub(r"^/{2,}", "/", w) for w in words if w.isprintable() and len(w) < 255)


def _blocked(path: Path, line: str, command: ShellCommand, zones: Zones) -> str | None:
    policy, rights = command.policy, rights_in(zones, path)
    if policy.is_scratch(path) or policy.is_sealed(path):
        return None
    if not READ_ONLY.search(line):
        on_machine = os.path.lexists(path)
        if (
            rights not in (*VISIBLE, "filtered")
            and on_machine
            and path not in policy.project.parents
        ):
            return _hidden(path, policy)
        if rights == "hidden" and NOT_PERMITTED.search(line):
            return _hidden(zone_of(zones, path) or path, policy)
        if "not permitted" not in line.lower():  # Which is how macOS says read-only.
            return None
    if rights == "write":  # It cannot be moved, for the sake of something that it holds.
        below = (z for z in zones if zones[z] != "write" and z.is_relative_to(path))
        if (held := next(below, None)) is None or path == policy.project:
            return None
        path = held
    elif rights in ("private", "store", "cache"):
        return None
    elif path.is_relative_to(policy.project) and command.access.read_only:
        return f"You only read for now, so the sandbox keeps {policy.label(path)} read-only."
    if (rule := _denying(policy, path, "Edit", "Read")) is not None:
        return f"The user's rule {rule} forbids changing {policy.label(path)}."
    return f"The sandbox keeps {policy.label(path)} read-only. {ASK} it in access.write_paths."


def _denying(policy: PathPolicy, path: Path, *subjects: str) -> str | None:
    rules = (rule for subject in subjects for rule in policy.rules.of(subject, "deny"))
    return next((str(rule) for rule in rules if rule.matches(path)), None)


def _hidden(path: Path, policy: PathPolicy) -> str:
    if (rule := _denying(policy, path, "Read")) is not None:
        return f"The user's rule {rule} forbids reading {policy.label(path)}."
    return f"The sandbox hides {policy.label(path)}. {ASK} it in access.read_paths."
