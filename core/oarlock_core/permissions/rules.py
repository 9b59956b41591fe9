"""Finds the rule that decides an effect."""

from collections.abc import Sequence
from pathlib import Path

from ..protocol.prompts import Effect
from ..sandbox import NetworkHost, Rule, Rules, strictest
from .commands import CommandPart
from .policy import DANGEROUS

READS = ("read", "read_outside", "read_secret")
WRITES = ("write", "write_outside", "write_protected", "write_runs_later", "write_home")
PATH_KINDS = (*READS, *WRITES, "write_uncaptured")
# A rule for a whole folder does not open these: it must name the file.
SINGLED_OUT = ("read_secret", "write_protected", "write_runs_later")
# What `Bash(...)` allows. Any more access needs a rule of its own.
RUNNING = ("inspect", "run", "git_write", "git_fetch", "git_push")
BY_NAME = {"read_variable": "Env", "registries": "Registries", "mcp_call": "mcp"}


def rule_for(effect: Effect, rules: Rules, parts: Sequence[CommandPart] = ()) -> Rule | None:
    """`parts` are those of the command that has the effect."""
    own = [part for part in parts if effect.command in (part.covers, part.text)]
    return strictest([*_on_target(effect, rules), _on_command(effect, rules, own)])


def _on_target(effect: Effect, rules: Rules) -> list[Rule | None]:
    kind, target = effect.kind, effect.target
    if kind in READS:
        return _on_path(effect, rules.of("Read"))
    if kind in PATH_KINDS:
        # What may not be read may not be changed. A lost undo is asked about whatever the rules.
        edits = rules.of("Edit") if kind in WRITES else rules.of("Edit", "deny", "ask")
        return _on_path(effect, [*edits, *rules.of("Read", "deny", "ask")])
    if kind in BY_NAME:
        return [rules.find(BY_NAME[kind], target)]
    if kind == "network":  # The whole network would reach a denied host too.
        return [*rules.of("Host", "deny", "ask")]
    if kind in ("host", "fetch", "host_port"):
        host = NetworkHost("localhost", int(target)) if kind == "host_port" else _host(target)
        found = rules.find("Host", host)
        if found and found.decision == "allow" and host.is_loopback and _is_wide(found):
            found = None
        return [found, rules.find("WebFetch", host) if kind == "fetch" else None]
    if kind in ("git_fetch", "git_push") and not target.startswith("/"):
        host = _host(target if "://" in target else target.partition(":")[0])
        return [rule for rule in rules.of("Host", "deny", "ask") if rule.matches(host)]
    return []


def _host(text: str) -> NetworkHost:
    try:
        return NetworkHost.parse(text)
    except ValueError:
        return NetworkHost(text)


def _is_wide(rule: Rule) -> bool:
    return isinstance(rule.pattern, NetworkHost) and rule.pattern.is_wildcard


def _on_path(effect: Effect, rules: list[Rule]) -> list[Rule | None]:
    if not rules:
        return []
    path = Path(effect.target)
    matching = (rule for rule in rules if rule.matches(path))
    needs_name = effect.kind in SINGLED_OUT
    return [r for r in matching if r.decision != "allow" or not needs_name or r.singles_out(path)]


def _on_command(effect: Effect, rules: Rules, parts: list[CommandPart]) -> Rule | None:
    """A deny sees through wrappers and paths. An allow must fit each part as it is written."""
    for rule in rules.of("Bash", "deny", "ask"):
        if any(rule.matches(form) for part in parts for form in (part.text, *part.forms)):
            return rule
    allowing = rules.of("Bash", "allow")
    if effect.kind in DANGEROUS:
        allowing = [rule for rule in allowing if rule.pattern and "*" not in rule.text]
    elif effect.kind == "opaque":
        allowing = [rule for rule in allowing if rule.pattern is None]
    elif effect.kind not in RUNNING:
        return None
    found = [
        next((r for r in allowing if r.matches(" ".join(p.text.split()))), None) for p in parts
    ]
    return found[0] if found and all(found) else None
