"""One turn: ask the model, run its calls, and go on until it has finished."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..context import History
from ..protocol.entries import AssistantMessage, Entry, Note, Text, ToolCall, ToolResult
from ..protocol.errors import OarlockError
from ..protocol.stamps import new_id
from ..providers import ProviderError
from .compactor import Compactor
from .host import Host
from .remedies import Remedies
from .repetition import RepetitionGuard
from .retries import complete
from .runner import run_calls

MAX_STALLS = 4
CUT_OFF = "Your reply was cut off by a length limit. Go on from there, in smaller pieces."
GO_ON = {
    "max_tokens": CUT_OFF,
    "model_context_window_exceeded": CUT_OFF,
    "schema_enforcement_failed": "Your reply was malformed. Try again.",
    "tool_use": "Your reply held no call. Make the call, or give your answer.",
    "empty": "Your reply was empty. Go on, or give your answer.",
}


async def run_turn(host: Host, unfinished: AssistantMessage | None = None) -> None:
    """Raises `OarlockError` when the turn fails. Whoever cancels it closes the open calls.

    `unfinished` is the answer that a restart cut in on. Its calls that have no result are run.
    """
    compactor, guard = Compactor(host), RepetitionGuard()
    stalls = 0
    while True:
        message, unfinished = unfinished or await ask_model(host, compactor), None
        if message.stop_reason == "refusal":
            raise OarlockError("model_refused")
        if calls := open_calls(message, host.history.entries):
            results = await run_calls(host, calls)
            host.limits.count_calls(all_failed=all(result.status != "ok" for result in results))
            if warning := guard.check(calls, results):
                host.commit(Note("event", warning))
        if message.stop_reason == "model_context_window_exceeded":
            await compactor.compact("overflow")
        step = next_step(message, stalls, host.has_steering())
        if step.finished and not await host.await_agents():
            stops = await host.hooks.let_stop(message)
            if stops and not host.has_steering():
                return
        if (stalls := step.stalls) > MAX_STALLS:
            raise OarlockError("output_limit")
        if step.reminder:
            host.commit(Note("event", step.reminder))


@dataclass(frozen=True)
class NextStep:
    """`stalls` counts the replies in a row that neither did anything nor finished."""

    finished: bool = False
    stalls: int = 0
    reminder: str | None = None


def next_step(message: AssistantMessage, stalls: int, steered: bool) -> NextStep:
    """What follows a reply, once its calls have run."""
    calls = [block for block in message.blocks if isinstance(block, ToolCall)]
    reason = message.stop_reason
    if steered or any(call.defect is None for call in calls):
        return NextStep()
    if reason == "pause_turn":
        return NextStep(stalls=stalls)
    if calls:  # Their results say what was wrong with them.
        return NextStep(stalls=stalls + 1)
    is_empty = not any(isinstance(block, Text) for block in message.blocks)
    if reason == "end_turn" and is_empty and not stalls:
        reason = "empty"  # Asked once; a second silence ends the turn.
    if reason in GO_ON:
        return NextStep(stalls=stalls + 1, reminder=GO_ON[reason])
    return NextStep(finished=True)


def open_calls(message: AssistantMessage, entries: Sequence[Entry]) -> list[ToolCall]:
    """Its calls that have no result among the entries."""
    later = itertools.takewhile(lambda entry: entry.position > message.position, reversed(entries))
    answered = {entry.call_id for entry in later if isinstance(entry, ToolResult)}
    return [b for b in message.blocks if isinstance(b, ToolCall) and b.id not in answered]


def _answer_with_no_reply(history: History) -> AssistantMessage | None:
    """The last answer, if what was to follow it has gone, as a withdrawn message has."""
    if not history.awaits_user:
        return None
    last = next((e for e in reversed(history.entries) if isinstance(e, AssistantMessage)), None)
    return last if last and last.stop_reason != "pause_turn" else None


async def ask_model(host: Host, compactor: Compactor) -> AssistantMessage:
    remedies = Remedies(host, compactor)
    while True:
        await host.limits.before_request()
        connection = await host.model.connect()
        await host.catch_up()
        if (last := _answer_with_no_reply(host.history)) is not None:
            return last
        if await compactor.make_room():
            await host.catch_up()
        history, draft_id = host.history, new_id()
        request = history.request_for(connection.model, host.model.effort)
        try:
            completion, cost = await complete(host, connection, request, draft_id)
            break
        except ProviderError as error:
            await remedies.apply(error)
    calls = [block for block in completion.blocks if isinstance(block, ToolCall)]
    for number, call in enumerate(calls):
        # Some servers number their calls from 0 in every reply.
        if call.id in history.call_ids or any(call.id == other.id for other in calls[:number]):
            call.id = f"call_{new_id()}"
        # Commands and profiles written for Claude Code speak of `Read` and `WebFetch`.
        plain = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", call.name).lower()
        if call.name not in host.tools and plain in host.tools:
            call.name = plain
        if completion.stop_reason == "schema_enforcement_failed":
            call.defect = "the reply did not follow its schema; try again"
    blocks, reason, usage = completion.blocks, completion.stop_reason, completion.usage
    message = AssistantMessage(connection.model.id, blocks, reason, usage, cost, id=draft_id)
    host.commit(message)
    return message
