"""Reads string literals of every kind, joining those that stand side by side."""

import re
from collections.abc import Callable

from tree_sitter import Node

from lsp_server.engine.languages.python import literals, syntax
from lsp_server.engine.languages.python.parsing import field, parse_intact, parts

Read = Callable[[Node], syntax.Node]
_Piece = str | syntax.Node
_PLAIN = re.compile(r"""["']([^"'\\]*)["']""")


def read_string(node: Node, text: str, read: Read) -> syntax.Node:
    start, end = node.start_byte, node.end_byte
    if plain := _PLAIN.fullmatch(text, start, end):
        return literals.string(start, end, plain[1])
    pieces: list[_Piece] = []
    prefix = ""
    for literal in [node] if node.type == "string" else parts(node):
        opening = first = literal.start_byte
        while text[opening] not in "'\"`":
            opening += 1
        prefix = text[first:opening].lower()
        quotes = 3 if text.startswith(text[opening] * 3, opening) else 1
        body = opening + quotes, literal.end_byte - quotes
        if "f" in prefix or "t" in prefix:
            pieces += _pieces(literal, *body, prefix, text, read)
        else:
            pieces.append(literals.unescape(text[body[0] : body[1]], prefix))
    if len(pieces) == 1 and isinstance(pieces[0], str):
        return literals.string(start, end, pieces[0], "b" in prefix)
    return _joined(start, end, pieces, "b" in prefix)


def parse_backticks(node: Node, text: str) -> Node | None:
    """The expression in Python 2's backticks, which the grammar takes for a string, at its own offsets."""
    root = parse_intact(" " * node.start_byte + f"({text[node.start_byte + 1 : node.end_byte - 1]})")
    statements = parts(root) if root else []
    return parts(statements[0])[0] if statements and statements[0].type == "expression_statement" else None


def _pieces(node: Node, start: int, end: int, prefix: str, text: str, read: Read) -> list[_Piece]:
    def literal(start: int, end: int) -> str:
        return literals.unescape(text[start:end].replace("{{", "{").replace("}}", "}"), prefix)

    pieces: list[_Piece] = []
    for child in node.named_children:
        if child.type in ("interpolation", "format_expression"):
            pieces.append(literal(start, child.start_byte))
            pieces += _replacement(child, prefix, text, read)
            start = child.end_byte
    return [*pieces, literal(start, end)]


def _replacement(node: Node, prefix: str, text: str, read: Read) -> list[_Piece]:
    start, end = node.start_byte, node.end_byte
    expression = field(node, "expression")
    colon = node.child_by_field_name("format_specifier")
    specified = colon.start_byte + 1 if colon else None
    if expression.type == "named_expression":  # In `{x:=3}` the `=3` is a specification.
        specified = text.index(":", expression.start_byte) + 1
        expression = field(expression, "name")
    value = read(expression)
    mark = node.child_by_field_name("type_conversion")
    conversion = text[mark.end_byte - 1] if mark else ""
    specification = None
    if specified is not None:
        inner = _pieces(colon or node, specified, end - 1, prefix, text, read)
        specification = _joined(specified, end - 1, inner, False)
    pieces: list[_Piece] = []
    if any(child.type == "=" for child in node.children):
        following = mark or colon
        pieces.append(text[start + 1 : following.start_byte if following else end - 1])
        if not following:
            conversion = "r"
    if conversion or specification:
        value = syntax.Formatted(start, end, value, conversion, specification)
    elif isinstance(value, syntax.Value) and isinstance(value.value, str):
        return [*pieces, value.value]
    return [*pieces, value]


def _joined(start: int, end: int, pieces: list[_Piece], is_bytes: bool) -> syntax.Node:
    nodes: list[syntax.Node] = []
    run: list[str] = []
    for piece in pieces:
        if isinstance(piece, str):
            run.append(piece)
            continue
        if any(run):
            nodes.append(literals.string(start, end, "".join(run)))
        nodes.append(piece)
        run = []
    if not nodes:
        return literals.string(start, end, "".join(run), is_bytes)
    if any(run):
        nodes.append(literals.string(start, end, "".join(run)))
    return syntax.Interpolated(start, end, nodes)
