"""Effects, the mode, rules and grants make a ruling. Deny beats ask, and ask beats allow."""

from collections.abc import Callable, Container, Iterable
from typing import get_args

from msgspec.structs import replace

from ..protocol.prompts import Effect, EffectKind, Mode, Ruling
from ..sandbox import Rule

# Most rulings need none.
ReadGrants = Callable[[], Container[Effect]]
DANGEROUS = ("discard", "delete", "force_push")
READS = ("call", "read", "inspect")
RUNS = ("run", "opaque")
ASKED_IN_PLAN = (
    *("read_outside", "read_secret", "read_variable", "fetch", "mcp_call"),
    *("network", "host", "registries", "host_port"),
)


def judge(
    effect: Effect,
    label: str,
    mode: Mode,
    grants: ReadGrants,
    unsandboxed: bool,
    rule: Rule | None = None,
) -> Ruling:
    """`unsandboxed` says that the effect is a command's, and that no sandbox will hold it."""
    ruling = _without_rules(replace(effect, unfenced=unsandboxed), label, mode, grants)
    # No rule lifts plan mode.
    if rule is None or ruling.decision == "deny" or ruling.decision == rule.decision == "allow":
        return ruling
    return replace(ruling, decision=rule.decision, reason="rule", rule=str(rule), cause=rule.cause)


def _without_rules(effect: Effect, label: str, mode: Mode, grants: ReadGrants) -> Ruling:
    kind, unsandboxed = effect.kind, effect.unfenced
    if mode == "unrestricted" or kind in READS:
        return Ruling(effect, label, "allow", "mode")
    if mode == "plan" and kind not in ASKED_IN_PLAN:
        if kind in RUNS and not unsandboxed:
            return Ruling(effect, label, "allow", "sandboxed")
        return Ruling(effect, label, "deny", "no_sandbox" if kind in RUNS else "mode")
    if kind in DANGEROUS:
        return Ruling(effect, label, "ask", "dangerous")
    ordinary = kind in (*RUNS, "write")
    if ordinary and mode == "auto" and not unsandboxed:
        return Ruling(effect, label, "allow", "sandboxed" if kind in RUNS else "mode")
    if effect in grants():
        return Ruling(effect, label, "allow", "granted")
    if not ordinary:
        return Ruling(effect, label, "ask", "always_asks")
    return Ruling(effect, label, "ask", "no_sandbox" if unsandboxed else "mode")


def worst(rulings: Iterable[Ruling]) -> EffectKind:
    return max((ruling.effect.kind for ruling in rulings), key=get_args(EffectKind).index)
