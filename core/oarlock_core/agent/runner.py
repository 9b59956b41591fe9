"""Runs tool calls. Every call passes through the one authorisation here."""

import functools
import itertools
import logging
import time
from collections.abc import Callable, Iterator
from typing import Literal

import trio

from ..protocol.entries import RefusedCall, ToolCall, ToolResult
from ..protocol.errors import OarlockError
from ..protocol.feed import LiveTool
from ..protocol.prompts import Question, QuestionPrompt
from ..protocol.stamps import now_ms
from ..sandbox import Masks
from ..system import printable
from ..tools import Action, BoundTool, Refused, Result, ToolContext, ToolError
from ..workspace import SearchError
from .authorisation import Unanswered, authorise, authorised, masks_for
from .host import Host

ResultStatus = Literal["ok", "failed", "denied", "interrupted"]
Ran = tuple[ToolCall, BoundTool, ToolResult]
STOPPED = "[Interrupted before it finished, by the user or at their time cap.]"
NEVER_RAN = "[Interrupted: this call did not run.]"
MAY_HAVE_RUN = "[Interrupted: Oarlock stopped during this call, which may have partly run.]"
log = logging.getLogger(__name__)


async def run_calls(host: Host, calls: list[ToolCall]) -> list[ToolResult]:
    """Adjacent read-only calls run at the same time; the others, in order."""
    host.display.show_phase("tools")
    results: dict[str, ToolResult] = {}

    async def run(batch: list[ToolCall]) -> None:
        ran: list[Ran] = []
        for call in batch:
            results[call.id] = await run_call(host, call, ran.append)
        for each in ran:
            await host.hooks.after_call(*each)

    def is_read_only(call: ToolCall) -> bool:
        return call.name in host.tools and host.tools[call.name].read_only

    for read_only, adjacent in itertools.groupby(calls, is_read_only):
        group = list(adjacent)
        if read_only and len(group) > 1:
            async with trio.open_nursery() as nursery:
                for call in group:
                    host.trace.tool_call(call.id, call.name)  # Tasks start in any order.
                    nursery.start_soon(run, [call])
        else:
            for batch in _batches(group):
                await run(batch)
    return [results[call.id] for call in calls]


def _batches(calls: list[ToolCall]) -> Iterator[list[ToolCall]]:
    """The hooks after a call wait for the end of its batch: a formatter that ran before an `edit`
    could make it miss."""
    for _, adjacent in itertools.groupby(calls, lambda c: c.name in ("edit", "write")):
        group = list(adjacent)
        end = max((n for n, call in enumerate(group, 1) if call.name == "edit"), default=0)
        if end:
            yield group[:end]
        yield from ([call] for call in group[end:])


async def run_call(host: Host, call: ToolCall, on_ran: Callable[[Ran], None]) -> ToolResult:
    await trio.lowlevel.checkpoint_if_cancelled()
    host.trace.tool_call(call.id, call.name)
    result = Result()
    started: float | None = None
    started_at = 0
    refused: list[RefusedCall] = []
    asking = False
    masks = Masks({})

    def show_output(output: str) -> None:
        host.display.show_tool(LiveTool(call.id, started_at, output))

    async def ask(questions: list[Question]) -> list[str] | None:
        nonlocal asking
        asking = True
        answers = await host.user.ask(QuestionPrompt("", call.id, questions))
        asking = False
        if answers is None:
            refused.append(RefusedCall(call.name, questions[0].question[:200]))
        return answers

    async def authorise_more(action: Action) -> None:
        try:
            await authorise(host, call, action, host.mode)
        except Unanswered:
            refused.append(RefusedCall(call.name, call.subject))
            raise

    def context() -> ToolContext:
        set_plan = functools.partial(host.set_plan, call.id)
        place = call.id, host.workspace, host.team, host.mode, host.history.seen
        return ToolContext(*place, show_output, set_plan, ask, authorise_more, host.user.grants)

    def finish(status: ResultStatus, text: str) -> ToolResult:
        duration = None if started is None else int((time.monotonic() - started) * 1000)
        fields = {name: value for name, value in vars(result).items() if name != "failed"}
        fields |= {
            "text": printable(masks.text(text)),
            "diff": masks.within(result.diff),
            "duration_ms": duration,
            "refused": refused,
        }
        entry = ToolResult(call.id, call.name, status, **fields)
        host.commit(entry)
        return entry

    try:
        call, tool = await host.hooks.before_call(call, _tool_for(host, call))
        action = await authorised(host, call, tool, context)
        masks = await masks_for(host, action, host.mode)
        started, started_at = time.monotonic(), now_ms()
        show_output("")
        await action.run(result)
    except Refused as refusal:
        if isinstance(refusal, Unanswered):
            refused.append(RefusedCall(call.name, call.subject))
        return finish("denied", str(refusal))
    except Exception as error:
        entry = finish("failed", _explain(error))
    except BaseException:
        if not host.limits.suspending:
            finish("interrupted", f"{result.text}\n{STOPPED}".lstrip())
        elif started is not None and not asking:  # Otherwise the next core takes it up.
            finish("interrupted", f"{result.text}\n{MAY_HAVE_RUN}".lstrip())
        raise
    else:
        entry = finish("failed" if result.failed else "ok", result.text)
    if started is not None:
        on_ran((call, tool, entry))
    return entry


def _tool_for(host: Host, call: ToolCall) -> BoundTool:
    if call.defect:
        raise ToolError(f"This call did not run: {call.defect}.")
    if call.name not in host.tools:
        names = ", ".join(host.tools)
        raise ToolError(f"There is no tool named {call.name}. The tools are: {names}.")
    return host.tools[call.name]


def _explain(error: Exception) -> str:
    match error:
        case ToolError() | SearchError():
            return str(error)
        case OSError():
            return f"{error.strerror}: {error.filename}" if error.filename else str(error)
        case OarlockError(problem=problem):
            facts = ": ".join(map(str, problem.params.values()))
            return f"The call failed: {facts or problem.code.replace('_', ' ')}."
    log.exception("A tool failed")
    return f"The tool failed unexpectedly: {error!r}"
