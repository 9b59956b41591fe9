"""The one path from a call to the permission to run it."""

import itertools
from collections.abc import Callable

from ..permissions import DANGEROUS, worst
from ..protocol.entries import Approval, ToolCall
from ..protocol.prompts import ApprovalPrompt, Mode, Ruling
from ..protocol.stamps import now_ms
from ..protocol.traces import Span
from ..sandbox import Masks
from ..tools import Action, BoundTool, Refused, ToolContext, rule_on
from .host import Host

IN_PLAN_MODE = "Refused: nothing may be changed in plan mode. Put this step in your plan."
NO_SANDBOX = "Refused: with no sandbox, plan mode runs only commands that provably just read."
CAUSES = {
    None: "their rule {} asks",
    "hook": "their hook asks: {}",
    "hook_failed": "their hook in {} failed",
    "rules_unreadable": "their rules in {} could not be read",
}


class Unanswered(Refused):
    """The call needed an answer, and nobody was there to give one."""


async def authorised(
    host: Host, call: ToolCall, tool: BoundTool, make_context: Callable[[], ToolContext]
) -> Action:
    context, workspace = make_context(), host.workspace
    workspace.policy.sandboxed = context.mode != "unrestricted" and workspace.sandbox.may_work
    action, waits = await tool.prepare(call.input, context), itertools.count()
    while host.limits.detached and _asks_for_lack_of_room(host, action):
        await host.limits.await_room(next(waits))
        action = await tool.prepare(call.input, context)
    await authorise(host, call, action, context.mode)
    return action


def _asks_for_lack_of_room(host: Host, action: Action) -> bool:
    """Such a question would still be waiting for the user long after there was room again."""
    is_uncaptured = any(effect.kind == "write_uncaptured" for effect in action.effects)
    return is_uncaptured and host.workspace.snapshots.met_full_disk


async def authorise(host: Host, call: ToolCall, action: Action, mode: Mode) -> None:
    """Raises `Refused`. `mode` is the one that the action was prepared in."""
    rulings = rule_on(action, call.name, host.workspace.policy, mode, host.user.grants)
    span = host.trace.tool_call(call.id, call.name)
    _note_rulings(span, action, rulings)
    if denied := [ruling for ruling in rulings if ruling.decision == "deny"]:
        span.permission = "refused"
        if rule := denied[0].rule:
            raise Refused(f"Refused: the user's rule {rule} forbids this. Do not try another way.")
        raise Refused(NO_SANDBOX if denied[0].reason == "no_sandbox" else IN_PLAN_MODE)
    asked = [ruling for ruling in rulings if ruling.decision == "ask"]
    if not asked:
        span.permission = "allowed"
        return
    if action.preview:
        action.preview = (await masks_for(host, action, mode)).within(action.preview)
    asked_at = now_ms()
    decision = await host.user.approve(_prompt(call, action, rulings, asked))
    span.attributes["approval_wait_ms"] = now_ms() - asked_at
    if decision is None:
        span.permission = "refused"
        needs = ", ".join(dict.fromkeys(map(_need, asked)))
        raise Unanswered(
            f"Refused: this needs the user's approval ({needs}), and nobody is there to ask."
            " Go on without it if you can, and say what is left to do."
        )
    host.commit(Approval(call.id, rulings, decision.choice, decision.feedback))
    span.permission = "denied" if decision.choice == "deny" else "approved"
    if decision.choice == "deny":
        advice = decision.feedback.strip()
        instead = f"They say: {advice}" if advice else "Do not try it another way."
        raise Refused(f"The user denied this. {instead}")
    if host.mode == "plan" and mode != "plan":
        raise Refused(IN_PLAN_MODE)


def _need(ruling: Ruling) -> str:
    """Names a path that undo cannot cover, so that the model can work around it."""
    if ruling.rule:
        return CAUSES[ruling.cause].format(ruling.rule)
    if ruling.effect.kind == "write_uncaptured":
        return f"undo has no copy of {ruling.label}"
    return ruling.effect.kind.replace("_", " ")


async def masks_for(host: Host, action: Action, mode: Mode) -> Masks:
    """For whatever it shows. A command's own output is masked as it comes."""
    if mode == "unrestricted":
        return Masks({})
    return await host.workspace.masks_for(() if action.shell else action.effects)


def _note_rulings(span: Span, action: Action, rulings: list[Ruling]) -> None:
    if rulings:
        deciding = max(rulings, key=lambda ruling: ("allow", "ask", "deny").index(ruling.decision))
        span.attributes["permission_reason"] = deciding.reason
        span.attributes["effects"] = ", ".join(dict.fromkeys(r.effect.kind for r in rulings))
    if action.shell:
        span.attributes["sandboxed"] = action.shell.sandboxed


def _prompt(
    call: ToolCall, action: Action, rulings: list[Ruling], asked: list[Ruling]
) -> ApprovalPrompt:
    shell = action.shell
    return ApprovalPrompt(
        id="",
        call_id=call.id,
        tool=call.name,
        headline=worst(asked),
        dangerous=any(ruling.effect.kind in DANGEROUS for ruling in asked),
        rulings=rulings,
        command=shell.command if shell else None,
        summary_complete=shell is None
        or any(ruling.effect.command == shell.command.strip() for ruling in asked),
        sandboxed=shell is not None and shell.sandboxed,
        reason=shell.reason if shell else None,
        preview=action.preview,
        details=action.details,
        after_call=action.after_call,
    )
