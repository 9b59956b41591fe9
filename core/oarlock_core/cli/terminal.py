"""Text for a terminal: errors in the user's language, and nothing that could control it."""

import functools
import json
import os
import re
import sys
from pathlib import Path

import click

from ..protocol.errors import Problem

LOCALES = Path(__file__).parent.parent / "locales"
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\u061c\ud800-\udfff]")


def inert(text: str) -> str:
    """Shows escapes and direction overrides instead of obeying them."""
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, width: int = 110) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def say(text: str, end: str = "\n") -> None:
    sys.stdout.write(inert(text) + end)
    sys.stdout.flush()


def note(text: str, colour: str | None = None, end: str = "\n") -> None:
    click.secho(inert(text) + end, err=True, nl=False, fg=colour, dim=colour is None)


def is_attended() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


@functools.cache
def _errors(locale: str) -> dict[str, str]:
    errors: dict[str, str] = json.loads((LOCALES / f"{locale}.json").read_bytes())["errors"]
    return errors


def wording(problem: Problem) -> str:
    language = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    locale = "zh-CN" if language.startswith("zh") else "en-US"
    locale = "zh-TW" if re.match("zh_(TW|HK|MO)", language) else locale
    template = _errors(locale)[problem.code]
    return re.sub(r"{{(\w+)}}", lambda name: str(problem.params.get(name[1], "")), template)


def complain(problem: Problem) -> None:
    note(f"oarlock: {wording(problem)}", "red")
