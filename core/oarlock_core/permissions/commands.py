"""Reads a shell command into its parts. This decides what to tell the user, and what to ask;
the sandbox is the fence."""

import functools
import posixpath
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from ..protocol.prompts import EffectKind
from . import programs
from .git_commands import read_git
from .words import Words, has_flag, operands, skip_options

MAX_DEPTH = 200
MAX_FOLDERS = 20
SYSTEM_PROGRAM = re.compile(r"(/usr)?(/bin/)?[^/]+")
PATTERN = re.compile(r"(?<!\\)[*?\[]|\{[^}]*(,|\.\.)")
# The shell joins a word that is split across lines, and splits at fewer kinds of space.
MISREAD = re.compile(r"\S\\\n\S|[^\S \t\n]|[\ufeff\u200b\u2060]")
DEVICES = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2")
# Syntax that only arranges commands. Anything else may set a variable or evaluate code.
STRUCTURE = {
    *("program", "list", "pipeline", "negated_command", "compound_statement", "comment"),
    *("if_statement", "elif_clause", "else_clause", "command_name", "concatenation", "word"),
    *("string", "string_content", "raw_string", "number", "file_descriptor", "variable_name"),
    *("heredoc_start", "heredoc_content", "heredoc_end", "herestring_redirect", "do_group"),
    *("simple_expansion", "special_variable_name", "heredoc_redirect", "ansi_c_string"),
}
SUBSHELLS = ("subshell", "command_substitution", "process_substitution")
LITERAL = ("word", "number", "raw_string", "string", "string_content", "concatenation")


@dataclass
class Part:
    """A simple command. `covers` is what a grant for it would cover."""

    text: str
    covers: str
    kinds: set[EffectKind] = field(default_factory=set)
    is_git: bool = False
    configures_git: bool = False

    @property
    def read_only(self) -> bool:
        return self.kinds <= {"inspect"}


@dataclass
class Analysis:
    """Paths are as written, after any `cd`. `reads` are the operands of read-only parts."""

    parts: list[Part] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    searches_folders: bool = False
    expands: bool = False


@functools.cache
def _language() -> Language:
    return Language(tree_sitter_bash.language())


def analyse(command: str, exists: Callable[[str], bool]) -> Analysis:
    reader = Reader(exists)
    reader.script(command, 0)
    return reader.analysis


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _is_literal(node: Node) -> bool:
    if node.type not in (*LITERAL, "command_name"):
        return False
    if node.type == "word" or node.type == "concatenation":
        unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "", _text(node))
        if PATTERN.search(unquoted):
            return False
    return all(map(_is_literal, node.named_children))


def _word(node: Node) -> str | None:
    if not _is_literal(node):
        return None
    try:
        (word,) = shlex.split(_text(node).replace("\\\n", ""))
    except ValueError:
        return None
    return word


class Reader:
    def __init__(self, exists: Callable[[str], bool]) -> None:
        self.analysis = Analysis()
        self._exists = exists
        self._folder: str | None = ""
        self._earlier_folders: set[str] = set()

    def _add(self, text: str, kind: EffectKind) -> None:
        self.analysis.parts.append(Part(text, text, {kind}))

    def _path(self, word: str | None) -> str | None:
        if word is not None and word.startswith(("/", "~")):
            return word
        return None if word is None or self._folder is None else posixpath.join(self._folder, word)

    def _note_reads(self, words: Words) -> None:
        """A `cd` may fail or be skipped, so a name may be meant in an earlier folder too."""
        for word in words:
            if (path := self._path(word)) is None:
                self.analysis.expands = True
            else:
                earlier = (posixpath.join(folder, str(word)) for folder in self._earlier_folders)
                self.analysis.reads += [path, *earlier]

    def script(self, text: str, depth: int) -> None:
        root = Parser(_language()).parse(text.encode()).root_node
        if root.has_error or MISREAD.search(text):
            self._add(text, "opaque")
        self._visit(root, depth + 1)

    def _visit(self, node: Node, depth: int, inside_part: bool = False) -> None:
        """`inside_part` is set below a node that already counts as running something."""
        folder = self._folder
        if depth > MAX_DEPTH:
            self._add(_text(node), "opaque")
            return
        if node.type == "command":
            self._command(node, depth)
        elif node.type == "variable_assignment" and node.parent and node.parent.type == "command":
            pass  # It is a part of its command.
        elif node.type == "file_redirect":
            self._redirect(node)
        elif node.type == "heredoc_body":
            if re.search(r"`|\$[({\[]", _text(node)) and not self._is_quoted_heredoc(node):
                self._add(_text(node), "opaque")
        elif node.type not in (*STRUCTURE, *SUBSHELLS, "redirected_statement") and not inside_part:
            self._add(_text(node), "run")
            inside_part = True
        if node.type == "compound_statement" and _text(node).startswith("(("):
            self._add(_text(node), "run")
        for child in node.named_children:
            self._visit(child, depth + 1, inside_part)
        if node.type in SUBSHELLS:
            self._folder = folder

    def _is_quoted_heredoc(self, body: Node) -> bool:
        siblings = body.parent.named_children if body.parent else []
        return any(n.type == "heredoc_start" and re.search(r"['\"\\]", _text(n)) for n in siblings)

    def _redirect(self, node: Node) -> None:
        operator = next((_text(child) for child in node.children if not child.is_named), "")
        target = next(iter(node.children_by_field_name("destination")), None)
        if target is None or target.type == "process_substitution":
            return
        word = _word(target)
        if word in DEVICES or (operator.endswith("&") and re.fullmatch(r"\d+|-", word or "")):
            return
        path = self._path(word)
        if path is None or path.startswith(("/dev/tcp", "/dev/udp")):
            self._add(_text(node), "run")
        elif ">" in operator:
            self.analysis.writes.append(path)
        else:
            self._note_reads([word])

    def _command(self, node: Node, depth: int) -> None:
        name, redirects = node.child_by_field_name("name"), _redirects_of(node)
        # The parser takes words that follow a redirect for part of it.
        late = [word for r in redirects for word in r.children_by_field_name("destination")[1:]]
        late += [word for r in redirects for word in r.children_by_field_name("argument")]
        nodes = [*([name] if name else []), *node.children_by_field_name("argument"), *late]
        text = " ".join([_text(node), *map(_text, late)])
        place = "" if self._folder == "" else f"cd {self._folder or '…'} && "
        part = Part(text, place + _with_input(node, text, redirects))
        self.analysis.parts.append(part)
        piped_in = [
            _text(c) for r in redirects for c in r.named_children if c.type == "heredoc_body"
        ]
        prefix = self._judge(part, [_word(word) for word in nodes], piped_in, depth)
        if any(child.type == "variable_assignment" for child in node.named_children):
            part.kinds.add("run")
        elif prefix and not part.read_only:
            part.covers = f"{place}{' '.join(prefix)} *"

    def _judge(self, part: Part, words: Words, piped_in: list[str], depth: int) -> list[str] | None:
        """Adds to the part's kinds. Returns the words that a grant would fix, if not all."""
        if not words or words[0] is None or depth > MAX_DEPTH:
            part.kinds.add("opaque")
            return None
        written, words = words[0], words[1:]
        program = posixpath.basename(written)
        prefix = programs.grant_prefix(program, words)
        if program == "git":
            git = read_git(words, lambda word: self._exists(self._path(word) or word))
            part.kinds |= git.kinds
            part.is_git, prefix = True, git.prefix
            part.configures_git |= git.configures
        elif program in (*programs.SHELLS, "eval"):
            self._nested_script(part, program, words, piped_in, depth)
        else:
            part.kinds.add("inspect" if programs.is_read_only(program, words) else "run")
        if not SYSTEM_PROGRAM.fullmatch(written):
            part.kinds.add("run")
        if programs.deletes(program, words):
            part.kinds.add("delete")
        for inner in programs.wrapped_commands(program, words):
            self._judge(part, inner, piped_in, depth + 1)
        self._note_paths(part, program, words)
        return prefix if written == program else None

    def _nested_script(
        self, part: Part, program: str, words: Words, piped_in: list[str], depth: int
    ) -> None:
        rest = skip_options(words, ("-o", "-O"))
        scripts: Words = piped_in or [None]
        if program == "eval":
            scripts = [None if None in words else " ".join(map(str, words))]
        elif has_flag(words[: len(words) - len(rest)], "c"):
            scripts = rest[:1]
        elif rest:
            scripts = []
        part.kinds.add("opaque" if None in scripts else "run")
        folder = self._folder
        for script in filter(None, scripts):
            self.script(script, depth + 20)
        self._folder = folder

    def _note_paths(self, part: Part, program: str, words: Words) -> None:
        paths = [self._path(word) for word in operands(words)]
        if program == "tee":
            self.analysis.writes += [path for path in paths if path and path not in DEVICES]
        if part.read_only:
            # An option's value may be attached to it, as in --file=x or -f/x.
            attached = (re.match(r"--[^=]+=(.+)|-\w+?([./~].*)", word or "") for word in words)
            named = [*operands(words), *(found[1] or found[2] for found in attached if found)]
            self.analysis.expands |= None in named
            self.analysis.searches_folders |= programs.reads_unnamed_files(program, words)
            if program not in ("echo", "printf", "tr"):
                self._note_reads(named)
        if program in ("cd", "pushd", "popd"):
            self._earlier_folders.add(self._folder or "")
            self.analysis.expands |= len(self._earlier_folders) > MAX_FOLDERS
            self._earlier_folders = set(sorted(self._earlier_folders)[:MAX_FOLDERS])
            self._folder = paths[0] if len(paths) == 1 and "-" not in words else None


def _with_input(command: Node, text: str, redirects: list[Node]) -> str:
    """What is fed to a program can be a script, so a grant must fix that too."""
    fed = [_text(redirect) for redirect in redirects if re.match(r"\d*<", _text(redirect))]
    node, before = command, ""
    while node.parent:
        if node.parent.type == "pipeline":
            before = _text_before(node.parent, command)
        elif node.parent.type == "heredoc_redirect" and node.parent.parent:
            return _text(node.parent.parent)
        node = node.parent
    return " ".join([before + text, *fed])


def _text_before(outer: Node, inner: Node) -> str:
    return (outer.text or b"")[: inner.start_byte - outer.start_byte].decode(errors="replace")


def _redirects_of(command: Node) -> list[Node]:
    """A redirect after a list or a pipeline is parsed as the whole's, but is its last command's."""
    node = command
    while node.parent and node.parent.type in ("list", "pipeline") and not node.next_named_sibling:
        node = node.parent
    if node.parent and node.parent.type == "redirected_statement":
        return node.parent.children_by_field_name("redirect")
    return []
