"""The shell's syntax tree, and questions about its nodes."""

import functools
import re
import shlex

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

PATTERN = re.compile(r"(?<!\\)[*?\[]|\{[^}]*(,|\.\.)")
HEREDOC_START = re.compile(r"\d*<<-?[ \t]*(['\"]?)(\w+)\1( .*)?")
LITERAL = ("word", "number", "raw_string", "string", "string_content", "concatenation")
# To bash, a byte beyond ASCII is part of a word and never of a variable's name. So is DEL.
TO_ASCII = bytes(min(byte, 0x7F) for byte in range(256))


@functools.cache
def _language() -> Language:
    return Language(tree_sitter_bash.language())


def parse(script: str) -> Node:
    """The parser sees only ASCII: its scanner reads out of bounds on other text after a `{`."""
    original = script.encode()
    source = bytearray(original.translate(TO_ASCII))
    root = Parser(_language()).parse(source).root_node
    source[:] = original  # Nodes take their text from this buffer.
    return root


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def children_of(node: Node) -> list[Node]:
    """A chain of `&&` is parsed as nested lists, which would soon count as too deep."""
    later: list[Node] = []
    while node.type == "list" and node.named_children[0].type == "list":
        node, *rest = node.named_children
        later += reversed(rest)
    return [*node.named_children, *reversed(later)]


def _is_literal(node: Node) -> bool:
    if node.type not in (*LITERAL, "command_name"):
        return False
    if node.type == "word" or node.type == "concatenation":
        unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "", text_of(node))
        if PATTERN.search(unquoted):
            return False
    return all(map(_is_literal, node.named_children))


def word_of(node: Node) -> str | None:
    if not _is_literal(node):
        return None
    try:
        (word,) = shlex.split(text_of(node).replace("\\\n", ""))
    except ValueError:
        return None
    return word


def is_plain_heredoc(node: Node) -> bool:
    """Whether it runs nothing, and surely ends where the parser says."""
    first, *lines = text_of(node).split("\n")
    if not (start := HEREDOC_START.fullmatch(first)) or not lines or lines[-1].strip() != start[2]:
        return False
    body = lines[:-1]
    runs = not start[1] and any(re.search(r"`|\$[({\[]|\\$", line) for line in body)
    return not runs and start[2] not in map(str.strip, body)


def with_input(command: Node, text: str, above: list[Node]) -> str:
    """What is fed to a program can be a script, so a grant must fix that too."""
    before, fed = b"", []
    for node in reversed(above):
        if node.type == "heredoc_redirect":
            before = node.text or b""
        elif node.type == "pipeline":
            before = (node.text or b"")[: command.start_byte - node.start_byte]
        elif node.type == "redirected_statement":
            fed += [t for t in map(text_of, node.named_children[1:]) if re.match(r"\d*<", t)]
    return " ".join([before.decode(errors="replace") + text, *fed])


def redirects_of(command: Node, above: list[Node]) -> list[Node]:
    """A redirect after a list or a pipeline is parsed as the whole's, but is its last command's."""
    for node in reversed(above):
        if node.type == "redirected_statement":
            return node.children_by_field_name("redirect")
        if node.type not in ("list", "pipeline") or node.end_byte != command.end_byte:
            break
    return []
