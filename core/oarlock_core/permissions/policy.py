"""Effects, the mode and the grants make a ruling. Deny beats ask, and ask beats allow."""

from collections.abc import Container, Iterable
from typing import get_args

from msgspec.structs import replace

from ..protocol.prompts import Effect, EffectKind, Mode, Ruling

DANGEROUS = ("discard", "delete", "force_push")
READS = ("read", "inspect")
RUNS = ("run", "opaque")
ASKED_IN_PLAN = ("read_outside", "read_secret", "network", "host_port", "fetch", "mcp_call")


def judge(
    effect: Effect, label: str, mode: Mode, grants: Container[Effect], unfenced: bool
) -> Ruling:
    """`unfenced` says that the effect is a command's, and that no sandbox will hold it."""
    kind, effect = effect.kind, replace(effect, unfenced=unfenced)
    if mode == "unrestricted" or kind in READS:
        return Ruling(effect, label, "allow", "mode")
    if mode == "plan" and kind not in ASKED_IN_PLAN:
        if kind in RUNS and not unfenced:
            return Ruling(effect, label, "allow", "sandboxed")
        return Ruling(effect, label, "deny", "no_sandbox" if kind in RUNS else "mode")
    if kind in DANGEROUS:
        return Ruling(effect, label, "ask", "dangerous")
    ordinary = kind in (*RUNS, "write")
    if ordinary and mode == "auto" and not unfenced:
        return Ruling(effect, label, "allow", "sandboxed" if kind in RUNS else "mode")
    if effect in grants:
        return Ruling(effect, label, "allow", "granted")
    if not ordinary:
        return Ruling(effect, label, "ask", "always_asks")
    return Ruling(effect, label, "ask", "no_sandbox" if unfenced else "mode")


def worst(rulings: Iterable[Ruling]) -> EffectKind:
    return max((ruling.effect.kind for ruling in rulings), key=get_args(EffectKind).index)
