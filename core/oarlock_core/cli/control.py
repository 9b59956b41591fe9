"""`oarlock status`, `answer`, `stop` and `quit`."""

import contextlib
import os
import re
import sys
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path

import click
import msgspec

from ..client import CoreClient
from ..protocol.commands import Answer, Approve, Quit, StopTurn
from ..protocol.errors import OarlockError, Problem
from ..protocol.inbox import GetInbox, InboxItem, StopAll
from ..protocol.prompts import ApprovalChoice, Prompt, QuestionPrompt
from .asking import describe, option_for
from .headless import DONE, FAILED, USAGE, connect, find_session, with_core
from .progress import describe_wait
from .terminal import complain, dollars, note, one_line, program, say, wording

MAX_ENDINGS_SHOWN = 10
CONSENT = ("allow", "approve", "accept", "y", "yes", "ok", "okay", "允许", "允許", "同意", "好")
ORDER = ("asking", "waiting", "running", "queued", "ended")


def show_status(as_json: bool) -> int:
    def work(core: CoreClient) -> int:
        inbox = core.insist(GetInbox())
        if as_json:
            sys.stdout.buffer.write(msgspec.json.encode(inbox) + b"\n")
            return DONE
        live = sorted((i for i in inbox.items if not i.ending), key=lambda i: ORDER.index(i.state))
        ended = [item for item in inbox.items if item.ending]
        for item in live:
            _show_item(item)
        for each in inbox.jobs:
            about = f"{one_line(each.job.command, 60)}  ({os.path.basename(each.project)})"
            name = f"task {each.task_id}" if each.task_id else each.session_id
            say(f"{'background':<11}  {name:<16}  {about}")
        if not (live or inbox.jobs):
            say("Nothing is running.")
        if ended:
            say("")
        for item in ended[:MAX_ENDINGS_SHOWN]:
            _show_item(item)
        if hidden := ended[MAX_ENDINGS_SHOWN:]:
            say(f"… and {len(hidden)} that ended earlier; --json lists them.")
        if inbox.day_cost:
            say(f"\nToday's work has cost {dollars(inbox.day_cost, inbox.day_cost_is_partial)}.")
        return DONE

    return with_core(work)


def _name_of(item: InboxItem) -> str:
    if item.room_id and item.ending:
        return "room"
    return f"task {item.task_id}" if item.task_id else item.id


def _show_item(item: InboxItem) -> None:
    state: str = item.state
    details = [describe_wait(item.wait)] if item.wait else []
    facts = [os.path.basename(item.project), f"{datetime.fromtimestamp(item.at / 1000):%a %H:%M}"]
    if ending := item.ending:
        outcome = "stopped" if ending.outcome == "cancelled" else ending.outcome
        state = ending.awaits or ("verified" if ending.verified else outcome)
        facts += [] if ending.cost is None else [dollars(ending.cost, ending.cost_is_partial)]
        details += [wording(ending.problem)] if ending.problem else []
        details += [one_line(f"Refused: {call.tool} {call.subject}") for call in ending.refused]
    for prompt in item.prompts:
        details += [text for text, _ in describe(prompt)]
        answers = "TEXT" if isinstance(prompt, QuestionPrompt) else "allow|deny"
        details.append(f"To answer: {program()} answer --id {prompt.id} {answers}")
    say(f"{state:<11}  {_name_of(item):<16}  {one_line(item.title, 60)}  ({', '.join(facts)})")
    for line in "\n".join(details).splitlines():
        say(f"    {line}")


def _is_in(folder: str, item: InboxItem) -> bool:
    return Path(folder).resolve().is_relative_to(item.project)


def answer(
    folder: str,
    session_id: str | None,
    prompt_id: str | None,
    words: list[str],
    scope: ApprovalChoice,
) -> int:
    def work(core: CoreClient) -> int:
        waiting = [
            (item, prompt)
            for item in core.insist(GetInbox()).items
            for prompt in item.prompts
            if prompt_id in (None, prompt.id) and session_id in (None, item.session_id)
        ]
        waiting = [each for each in waiting if _is_in(folder, each[0])] or waiting
        if not waiting:
            raise OarlockError("prompt_gone" if prompt_id else "nothing_to_answer")
        if len(waiting) > 1:
            complain(Problem("several_questions", {"count": len(waiting)}))
            return USAGE
        ((item, prompt),) = waiting
        assert item.session_id
        core.call(reply := _reply(item.session_id, prompt, words, scope))
        note(f"{_name_of(item)}, {one_line(item.title, 60)}:")
        for text, _ in describe(prompt):
            note(f"    {text}")
        note(_describe_reply(reply))
        return DONE

    return with_core(work)


def _reply(
    session_id: str, prompt: Prompt, words: list[str], scope: ApprovalChoice
) -> Approve | Answer:
    text = " ".join(words)
    if not isinstance(prompt, QuestionPrompt):
        if text.lower() == "allow":
            return Approve(session_id, prompt.id, scope)
        if _sounds_like_consent(text):
            raise click.UsageError(
                "Say `allow`, with `--for` to make it last, or `deny`. "
                "Other words deny, and go to the agent."
            )
        return Approve(session_id, prompt.id, "deny", "" if text.lower() == "deny" else text)
    questions = prompt.questions
    answers = [text] if len(questions) == 1 else words
    if text == "deny":
        answers = [""] * len(questions)
    if len(answers) != len(questions):
        raise click.UsageError(f"It asks {len(questions)} questions: give one argument for each.")
    return Answer(session_id, prompt.id, list(map(option_for, questions, answers)))


def _sounds_like_consent(text: str) -> bool:
    """As `yes`, `alow` and `allow for session` do, which must not be taken for a denial."""
    words = re.findall(r"\w+", text.lower())
    return 0 < len(words) <= 3 and bool(get_close_matches(words[0], CONSENT, cutoff=0.8))


def _describe_reply(reply: Approve | Answer) -> str:
    if isinstance(reply, Answer):
        return f"Answered: {'; '.join(reply.answers)}" if any(reply.answers) else "Skipped."
    if reply.choice == "deny":
        return f"Denied, and told the agent: {reply.feedback}" if reply.feedback else "Denied."
    return "Allowed." if reply.choice == "once" else f"Allowed for this {reply.choice}."


def stop(folder: str, session_id: str | None, everything: bool) -> int:
    def work(core: CoreClient) -> int:
        if everything:
            count = core.insist(StopAll())
            note(f"Stopped {count}." if count else "Nothing is running.")
            return DONE
        inbox = core.insist(GetInbox())
        live = [item for item in inbox.items if not item.ending]
        own = [item for item in live if _is_in(folder, item) and not item.task_id]
        latest = max(own, key=lambda item: item.at).session_id if own else None
        session = find_session(core, folder, session_id or latest)
        if session.state == "idle":
            advice = f" `{program()} status` lists what is, and `--all` stops that."
            others = advice if live or inbox.jobs else ""
            note(f"{one_line(session.title, 60)} is not running.{others}")
            return DONE
        unsent = core.insist(StopTurn(session.id))
        note(f"Stopped {one_line(session.title, 60)}.")
        if any(each.session_id == session.id for each in inbox.jobs):
            note(f"Its background jobs may go on. `{program()} stop --all` ends them.")
        for message in unsent:
            note(f"Not sent: {message.text}", "yellow")
        return DONE

    return with_core(work)


def quit_core(folder: Path | None = None, quietly: bool = False) -> int:
    """Returns once the core has stopped its work."""
    try:
        core = connect("script", start=False, folder=folder)
    except ConnectionError:
        if not quietly:
            note("The core is not running.")
        return DONE
    except OarlockError as error:
        complain(error.problem)
        return FAILED
    left = 0
    with contextlib.suppress(OarlockError):  # A core that cannot read its data quits all the same.
        left = sum(item.detached and not item.ending for item in core.call(GetInbox()).items)
    with contextlib.suppress(OarlockError):
        core.call(Quit())
    while not isinstance(core.events.get(), Problem):
        pass
    if left and not quietly:
        note(f"Detached work ({left}) is paused, and goes on when Oarlock next starts.")
        note(f"`{program()} stop --all` ends it.")
    return DONE
