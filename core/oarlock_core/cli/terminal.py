"""Text for a terminal: errors in the user's language, and nothing that could control it."""

import os
import re
import shlex
import sys

import click

from ..client import RemoteMachine
from ..protocol.errors import Problem
from ..protocol.wording import locale_of, translate

UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\u061c\ud800-\udfff]")


def inert(text: str) -> str:
    """Shows escapes and direction overrides instead of obeying them."""
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, width: int = 110) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def fenced(text: str) -> str:
    """As code, which is no Markdown, and in which an `@` or a `$` mentions nothing."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"


def dollars(cost: float, partial: bool, digits: int = 2) -> str:
    if cost > 0 and round(cost, digits) == 0 and not partial:
        return f"under ${10**-digits:.{digits}f}"
    if not partial:
        return f"${cost:.{digits}f}"
    # A lower bound must not be rounded up. The addend makes up for binary fractions.
    digits = 4 if 0 < cost < 0.01 else digits
    return f"at least ${int(cost * 10**digits + 1e-6) / 10**digits:.{digits}f}"


def say(text: str, end: str = "\n") -> None:
    sys.stdout.write(inert(text) + end)
    sys.stdout.flush()


def note(text: str, colour: str | None = None, end: str = "\n") -> None:
    click.secho(inert(text) + end, err=True, nl=False, fg=colour, dim=colour is None)


def is_attended() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def chosen_machine() -> RemoteMachine | None:
    context = click.get_current_context(silent=True)
    return context.meta.get("machine") if context else None


def program() -> str:
    """How a suggested command begins, so that it acts where this one did."""
    if machine := chosen_machine():
        return shlex.join(["oarlock", "--via" if machine.via else "--host", machine.address])
    return "oarlock"


def program_in_folder() -> str:
    """The same, for a command that acts on the folder."""
    context = click.get_current_context(silent=True)
    folder = context.meta.get("folder") if context else None
    return f"{program()} -C {shlex.quote(folder)}" if folder else program()


def wording(problem: Problem) -> str:
    return translate(locale_of(os.environ), "errors", problem.code, problem.params)


def complain(problem: Problem) -> None:
    note(f"oarlock: {wording(problem)}", "red")
    if problem.code == "key_missing" and (machine := chosen_machine()):
        note(
            f"{machine.address} uses its own keys, not this computer's. Set the variable for "
            "logins there, or choose “Send a key…” under Settings › Machines."
        )
