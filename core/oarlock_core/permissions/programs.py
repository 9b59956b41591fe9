"""What is known about common programs."""

import itertools
import re
from collections.abc import Callable

from .words import Words, has_flag, operands, skip_options

# No argument makes these write or start a program.
ALWAYS_READ_ONLY = {
    *("cat", "head", "tail", "wc", "ls", "stat", "du", "df", "nl", "tac", "rev", "cut", "tr"),
    *("grep", "egrep", "fgrep", "cmp", "diff", "comm", "paste", "column", "od", "hexdump"),
    *("echo", "pwd", "cd", "true", "false", ":", "which", "type", "whoami", "id", "uname", "seq"),
    *("basename", "dirname", "realpath", "readlink", "sleep", "nproc", "md5sum", "sha256sum"),
}
FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
FIND_WRITES = ("-delete", "-fprint", "-fprint0", "-fprintf", "-fls")
PRINTF_SETS = re.compile(r"%[^a-zA-Z]*[hjlLtz]*n")
SED_PRINT = re.compile(r"((\d+|\$)(,(\d+|\$))?p;?)+")
READ_ONLY_IF: dict[str, Callable[[Words], bool]] = {
    "find": lambda words: not any(word in (*FIND_RUNS, *FIND_WRITES) for word in words),
    "rg": lambda words: not has_flag(words, "z", "pre", "hostname-bin", "search-zip"),
    "sort": lambda words: not has_flag(words, "oT", "output", "compress-program", "temporary"),
    "uniq": lambda words: len(operands(words)) <= 1,
    "tree": lambda words: not has_flag(words, "oR"),
    "file": lambda words: not has_flag(words, "CzZ", "compile", "uncompress"),
    "printf": lambda words: not (has_flag(words[:1], "v") or PRINTF_SETS.search(str(words[:2]))),
    "date": lambda words: all(word == "-u" or str(word).startswith("+") for word in words),
    "sed": lambda words: (
        list(words[:1]) == ["-n"]
        and len(operands(words)) == len(words) - 1 > 0
        and bool(SED_PRINT.fullmatch(str(words[1])))
    ),
}
# Programs that run the rest of their words, and their options that take a value.
WRAPPERS = {
    "env": ("-u", "-C", "--unset", "--chdir"),
    "sudo": ("-u", "-g", "-C", "-D", "-h", "-p", "--user", "--group"),
    "doas": ("-u",),
    "xargs": ("-n", "-I", "-P", "-d", "-L", "-s", "-E", "-a", "--max-args", "--max-procs"),
    "timeout": ("-k", "-s", "--signal", "--kill-after"),
    "nice": ("-n",),
    "ionice": ("-c", "-n"),
    "stdbuf": ("-i", "-o", "-e"),
    "time": ("-f", "-o"),
    "exec": ("-a",),
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "busybox", "coproc"), ()),
}
SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
# A grant for one of these covers the same subcommand with other arguments.
WITH_SUBCOMMANDS = {"npm", "pnpm", "yarn", "bun", "cargo", "go", "uv", "pip", "pip3", "poetry"}
NAMES_WHAT_IT_RUNS = ("run", "run-script", "exec", "x", "dlx", "pip", "tool")
INTERPRETERS = ("python", "python3", "node", "env", *SHELLS)
CHECKERS = {"pytest", "mypy", "ruff", "tsc", "eslint", "vitest", "jest"}


def is_read_only(program: str, words: Words) -> bool:
    if program in READ_ONLY_IF:
        return None not in words and READ_ONLY_IF[program](words)
    return program in ALWAYS_READ_ONLY


def reads_unnamed_files(program: str, words: Words) -> bool:
    recursive = has_flag(words, "rRd", "recursive", "dereference-recursive", "directories")
    from_list = has_flag(words, "", "files0-from", "files-from")
    return from_list or program in ("rg", "diff") or (program.endswith("grep") and recursive)


def deletes(program: str, words: Words) -> bool:
    if program == "rm":
        return has_flag(words, "rRf", "recursive", "force")
    if program == "rsync":
        return any(str(word).startswith("--delete") for word in words)
    return program == "shred" or (program == "find" and "-delete" in words)


def wrapped_commands(program: str, words: Words) -> list[Words]:
    if program == "find":
        rest_of = iter(words)
        return [
            list(itertools.takewhile(lambda word: word not in (";", "+"), rest_of))
            for word in rest_of
            if word in FIND_RUNS
        ]
    if program in ("uv", "poetry") and list(words[:1]) == ["run"]:
        return [skip_options(words[1:])]
    if program not in WRAPPERS or (program == "command" and has_flag(words[:1], "vV")):
        return []
    if program == "env" and words[1:] and words[0] in ("-S", "--split-string"):
        return [["eval", *words[1:]]]
    rest = skip_options(words, WRAPPERS[program])[program == "timeout" :]
    while rest and re.match(r"\w+=", rest[0] or ""):
        rest = rest[1:]
    return [[*rest, None] if program == "xargs" else rest] if rest else []


def grant_prefix(program: str, words: Words) -> list[str] | None:
    """The words that a grant fixes, where it is safe to leave the rest open."""
    if program in CHECKERS:
        return [program]
    if program not in WITH_SUBCOMMANDS or not words:
        return None
    fixed = [str(word) for word in words[: 1 + (words[0] in NAMES_WHAT_IT_RUNS)] if word]
    plain = all(re.fullmatch(r"\w[\w:.-]*", word) for word in fixed)
    open_ended = not fixed or fixed[-1] in (*NAMES_WHAT_IT_RUNS, *INTERPRETERS)
    return [program, *fixed] if plain and not open_ended else None
