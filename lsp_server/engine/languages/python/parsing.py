"""Text to a tree-sitter tree without errors, whose byte offsets are the text's code point offsets.

The parser is given an ASCII stand-in of the same length, in which whatever it would trip over is
overwritten. Names and literals are read from the real text.
"""

import re
import threading
from functools import lru_cache
from typing import NamedTuple

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from lsp_server.engine.languages.python.recovery import Damage, excise, smooth

_LANGUAGE = Language(tree_sitter_python.language())
_parsers = threading.local()
_UNUSUAL = re.compile(r"[^\x01-\x7f]")
# The grammar takes `type(x).y = 1` for a type alias.
_TYPE_AS_NAME = re.compile(rb"type(?=[ \t]*[(\[])")


class Parsed(NamedTuple):
    root: Node
    damage: dict[int, Damage]
    """The statements that did not parse, by offset. A `0` stands in the tree for each."""
    rewritten: bytes = b""
    """What the parser was given, where it rejected the text as it stands."""


@lru_cache(maxsize=2)  # A saved file is parsed for its IR, and at once again for its claims' subjects.
def parse(text: str) -> Parsed:
    """The text's line ends must be `\\n`."""
    source = _stand_in(text)
    root = _root(source)
    if not root.has_error:
        return Parsed(root, {})
    source = smooth(source)
    root = _root(source)
    if not root.has_error:
        return Parsed(root, {}, source)
    source, damage = excise(source, _first_error)
    root = _root(source)
    if root.has_error:
        return Parsed(_root(b"0"), {0: Damage(len(text), _first_error(source) or 0, [], "the file")})
    return Parsed(root, damage, source)


def parse_intact(text: str) -> Node | None:
    root = _root(_stand_in(text))
    return None if root.has_error else root


def parts(node: Node) -> list[Node]:
    """The named children, without comments and line continuations."""
    return [child for child in node.named_children if not child.is_extra]


def field(node: Node, name: str) -> Node:
    """A child that the grammar requires."""
    child = node.child_by_field_name(name)
    if child is None:
        raise SyntaxError(f"{node.type} has no {name}")
    return child


def _stand_in(text: str) -> bytes:
    if not text.isascii() or "\0" in text:
        text = _UNUSUAL.sub(_ascii_for, text)
    return _TYPE_AS_NAME.sub(b"Type", text.encode("ascii"))


def _ascii_for(found: re.Match[str]) -> str:
    if found[0] == "\ufeff":
        return "\f"
    return "Z" if ("Z" + found[0]).isidentifier() else "$"


def _root(source: bytes) -> Node:
    if not hasattr(_parsers, "parser"):
        _parsers.parser = Parser(_LANGUAGE)
    parser: Parser = _parsers.parser
    return parser.parse(source).root_node


def _first_error(source: bytes) -> int | None:
    node = _root(source)
    if not node.has_error:
        return None
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node.start_byte
