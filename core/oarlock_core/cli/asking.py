"""Puts a turn's questions to the person at the terminal."""

import contextlib
import textwrap
from collections.abc import Generator, Iterable
from dataclasses import dataclass

from ..client import CoreClient
from ..protocol.commands import Answer, Approve
from ..protocol.errors import OarlockError
from ..protocol.prompts import (
    ApprovalChoice,
    ApprovalPrompt,
    CapKind,
    CapPrompt,
    EffectKind,
    Prompt,
    Question,
    QuestionPrompt,
)
from .events import Events
from .terminal import note

CONSEQUENCES: dict[EffectKind, str] = {
    "call": "calls",
    "read": "reads",
    "inspect": "only reads",
    "run": "runs",
    "write": "writes",
    "read_outside": "reads outside the project",
    "read_secret": "reads a secret",
    "read_variable": "uses the secret variable",
    "registries": "downloads from the package registries",
    "host": "connects to",
    "git_fetch": "fetches, with your login, from",
    "git_push": "pushes, with your login, to",
    "write_runs_later": "writes a file that runs later, outside the sandbox:",
    "write_home": "writes in your home folder, where a file can start programs at login:",
    "git_write": "writes to the git repository",
    "fetch": "reads a web page from",
    "mcp_call": "calls the MCP tool",
    "external": "lets the external agent go ahead with",
    "host_port": "connects to this computer's port",
    "network": "uses the whole network, with this computer's services",
    "write_uncaptured": "makes changes that undo will not cover, in",
    "write_protected": "writes a protected file",
    "write_outside": "writes outside the project",
    "opaque": "runs something known only at run time",
    "discard": "discards uncommitted work",
    "delete": "deletes for good",
    "force_push": "force-pushes",
}
CHOICES: dict[str, ApprovalChoice] = {"y": "once", "yes": "once", "s": "session", "p": "project"}
CAUSES = {
    None: "Your rule {} asks about this.",
    "hook": "A hook asks about this: {}",
    "hook_failed": "A hook in {} failed, so it could not check this call.",
    "rules_unreadable": "The rules in {} could not be read, so every action asks.",
}
DIFF_COLOURS = {"+": "green", "-": "red"}
CAPS: dict[CapKind, str] = {
    "cost": "This has reached its cap of ${limit}. Go on for ${more} more?",
    "tokens": "This has used {limit} tokens of unknown price. Go on for {more} more?",
    "steps": "This has made {limit} model requests. Go on for {more} more?",
    "minutes": "This has run for {limit} minutes. Go on for {more} more?",
    "day_cost": "Today's work has reached its cap of ${limit}. Go on for ${more} more?",
    "failures": "Every call has failed for {limit} steps in a row. Go on?",
}
ColouredLine = tuple[str, str | None]
# Yields each question, and is sent the line that answers it.
Dialogue = Generator[str, str, Approve | Answer]


@dataclass
class OpenPrompt:
    """`heading` says whose it is, where that is not plain."""

    session_id: str
    prompt: Prompt
    heading: str = ""


class Asker:
    """Asks one prompt at a time. Another client may answer it first."""

    def __init__(self, core: CoreClient, events: Events) -> None:
        self._core, self._events = core, events
        self._open: dict[str, OpenPrompt] = {}
        self._answered: set[str] = set()
        self._asking: tuple[str, Dialogue] | None = None

    def set_open(self, prompts: Iterable[OpenPrompt]) -> None:
        self._open = {each.prompt.id: each for each in prompts}
        self._answered &= self._open.keys()
        if self._asking and self._asking[0] not in self._open:
            note("\nThat no longer waits for an answer.")
            self._asking = None
        self._ask_next()

    def take_line(self, line: str | None) -> None:
        if self._asking is None:
            return
        prompt_id, dialogue = self._asking
        try:
            self._put(dialogue.send(line or ""))
        except StopIteration as end:
            self._asking = None
            self._answered.add(prompt_id)
            with contextlib.suppress(
                OarlockError
            ):  # Whoever asked may have been stopped meanwhile.
                self._core.insist(end.value)
            self._ask_next()

    def _ask_next(self) -> None:
        waiting = (each for each in self._open.values() if each.prompt.id not in self._answered)
        if self._asking is None and (first := next(waiting, None)):
            note(f"\n{first.heading}".rstrip(" "), "yellow", end="\n" if first.heading else "")
            dialogue = _dialogue(first.session_id, first.prompt)
            self._asking = first.prompt.id, dialogue
            self._put(next(dialogue))

    def _put(self, question: str) -> None:
        note(question, "cyan", end="")
        self._events.want_line()


def describe(prompt: Prompt) -> list[ColouredLine]:
    """All that must be read before answering, each line with its colour."""
    if isinstance(prompt, CapPrompt):
        amounts = {"limit": f"{prompt.limit:,.10g}", "more": f"{prompt.more:,.10g}"}
        return [(CAPS[prompt.cap].format(**amounts), "yellow")]
    if isinstance(prompt, QuestionPrompt):
        return [line for question in prompt.questions for line in _describe_question(question)]
    return list(_describe_approval(prompt))


def _describe_question(question: Question) -> list[ColouredLine]:
    options = (f"  {number}. {option}" for number, option in enumerate(question.options, 1))
    return [(line, "yellow") for line in (question.question, *options)]


def _describe_approval(prompt: ApprovalPrompt) -> Iterable[ColouredLine]:
    colour = "red" if prompt.dangerous else "yellow"
    asker = f"The sub-agent {prompt.agent} needs" if prompt.agent else "This needs"
    yield f"{asker} your approval:", colour
    if prompt.command:
        yield (
            f"  $ {prompt.command}" + ("" if prompt.sandboxed else "\n  (with no sandbox)"),
            colour,
        )
    for ruling in (ruling for ruling in prompt.rulings if ruling.decision == "ask"):
        what = f"{CONSEQUENCES[ruling.effect.kind]} {ruling.label}".strip()
        yield (
            f"  - {what}: {ruling.effect.command}"
            if ruling.effect.command.strip("*")
            else f"  - {what}",
            None,
        )
    ruled = (ruling for ruling in prompt.rulings if ruling.decision == "ask" and ruling.rule)
    for why in dict.fromkeys(CAUSES[ruling.cause].format(ruling.rule) for ruling in ruled):
        yield f"  {why}", None
    if prompt.details:
        yield textwrap.indent(prompt.details, "  "), None
    if prompt.reason:
        yield f"  The agent's reason: {prompt.reason}", None
    if preview := prompt.preview:
        for line in (line for hunk in preview.hunks for line in hunk.lines):
            yield f"  {line}", DIFF_COLOURS.get(line[0])
        if preview.truncated:
            yield f"  The rest is not shown; in all +{preview.added} −{preview.removed}.", colour


def option_for(question: Question, answer: str) -> str:
    """A number stands for that option."""
    options = {str(number): option for number, option in enumerate(question.options, 1)}
    return options.get(answer, answer)


def _show(lines: Iterable[ColouredLine]) -> None:
    for text, colour in lines:
        note(text, colour)


def _dialogue(session_id: str, prompt: Prompt) -> Dialogue:
    if isinstance(prompt, QuestionPrompt):
        answers = []
        for question in prompt.questions:
            _show(_describe_question(question))
            answers.append(option_for(question, (yield "A number, or your own answer: ")))
        return Answer(session_id, prompt.id, answers)
    _show(describe(prompt))
    if isinstance(prompt, CapPrompt):
        goes_on = (yield "[y/N] ").lower() in ("y", "yes")
        return Approve(session_id, prompt.id, "once" if goes_on else "deny")
    if prompt.dangerous:
        asked, choices = "Allow anyway? Type yes", {"yes": CHOICES["yes"]}
    else:
        asked, choices = "Allow? [y] once, [s] for this session, [p] for this project", CHOICES
    answer = yield f"{asked}; Enter denies, or say what to do instead: "
    feedback = "" if answer.lower() in (*CHOICES, "n", "no") else answer
    return Approve(session_id, prompt.id, choices.get(answer.lower(), "deny"), feedback)
