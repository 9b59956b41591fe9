"""Rules on everything that a prepared call would do."""

from ..permissions import PATH_KINDS, ReadGrants, judge, rule_for
from ..protocol.prompts import Effect, Mode, Ruling
from ..sandbox import PathPolicy, Rules, strictest
from .base import Action


def rule_on(
    action: Action, tool: str, policy: PathPolicy, mode: Mode, grants: ReadGrants
) -> list[Ruling]:
    rules, shell = policy.rules, action.shell
    if action.rule and action.rule.decision == "allow":
        rules = Rules([*rules, action.rule])
    unsandboxed = shell is not None and not shell.sandboxed
    on_call = strictest([action.rule, rules.find("*")])
    on_call = on_call if on_call and on_call.decision != "allow" else None
    rulings = []
    for effect in action.effects or ([Effect("call", tool)] if on_call else []):
        rule = strictest([on_call, rule_for(effect, rules, shell.parts if shell else ())])
        is_path = effect.kind in PATH_KINDS or (effect.kind == "external" and effect.target)
        label = policy.label(effect.target) if is_path else effect.target
        rulings.append(judge(effect, label, mode, grants, unsandboxed, rule))
    return rulings
