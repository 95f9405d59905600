"""Decorators, bases, defaults and annotations as `ir.Expression`s."""

from functools import lru_cache

from lsp_server.engine.ir import Expression, type_mark
from lsp_server.engine.languages.python import syntax
from lsp_server.engine.languages.python.parsing import parse_intact, parts
from lsp_server.engine.languages.python.read_expressions import ExpressionReader

_OTHER = Expression("other")
# Each call or subscript nests the description one deeper, and the cache's decoder recurses.
_MOST_LINKS = 100


def describe(node: syntax.Node, is_type: bool = False) -> Expression:
    """In a type, a string stands for the expression in it."""
    if isinstance(node, syntax.Name):
        return Expression("name", node.name)
    if isinstance(node, syntax.Value):
        if is_type and isinstance(node.value, str):
            return _quoted_type(node.value)
        return Expression("literal", type_mark(node.value), node.value)
    if isinstance(node, syntax.Display) and node.kind != "dict":
        return Expression("sequence", node.kind, parts=tuple(describe(e, is_type) for e in node.elements))
    if isinstance(node, syntax.Chain) and len(node.links) <= _MOST_LINKS:
        described = describe(node.first, is_type)
        for link in node.links:
            described = _linked(described, link, is_type)
        return described
    return Expression("other", "...") if isinstance(node, syntax.Opaque) and node.name == "..." else _OTHER


def _linked(base: Expression, link: syntax.Node, is_type: bool) -> Expression:
    if isinstance(link, syntax.Attribute) and base.kind == "name":
        return Expression("name", f"{base.name}.{link.name}")
    if isinstance(link, syntax.Call):
        return Expression("call", parts=(base, *map(describe, link.arguments)), labels=link.labels)
    if isinstance(link, syntax.Subscript):
        key = link.key
        indices = key.elements if isinstance(key, syntax.Display) and key.kind == "tuple" else [key]
        types = {"Literal": 0, "Annotated": 1}.get(base.name.rpartition(".")[2], len(indices))
        described = (describe(index, is_type and position < types) for position, index in enumerate(indices))
        return Expression("subscript", parts=(base, *described))
    if isinstance(link, syntax.Binary) and link.operator == "|":
        sides = base, describe(link.right, is_type)
        members = (member for side in sides for member in (side.parts if side.name == "|" else (side,)))
        return Expression("sequence", "|", parts=tuple(members))
    return _OTHER


@lru_cache(maxsize=1024)
def _quoted_type(text: str) -> Expression:
    if text.isidentifier() and text != "None":
        return Expression("name", text)
    text = f"({text})"
    root = parse_intact(text)
    if root is None or [statement.type for statement in parts(root)] != ["expression_statement"]:
        return _OTHER
    try:
        return describe(ExpressionReader(text).expression(parts(parts(root)[0])[0]), True)
    except (SyntaxError, LookupError, ValueError):
        return _OTHER
