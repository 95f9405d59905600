"""What a statement evaluates before one of its calls, so that the call's work can go above it."""

import ast

from lsp_server.edits.refactoring.scopes import Comprehension
from lsp_server.edits.refactoring.source import Source, parse
from lsp_server.edits.refactoring.substitution import finds_code, is_fixed, operands, tight

_FIRST_EVALUATED: dict[type, str] = {
    **dict.fromkeys((ast.Expr, ast.Assign, ast.AnnAssign, ast.Return), "value"),
    ast.If: "test",
    ast.Assert: "test",
    ast.For: "iter",
    ast.Raise: "exc",
    ast.Match: "subject",
}
_NO_VALUE = ast.Starred | ast.Slice | ast.FormattedValue


def earlier_operands(source: Source, call: ast.expr) -> list[ast.expr] | None:
    """Those that must be kept in variables first. None if it is not sure to be evaluated exactly once."""
    statement = source.statement_of(call)
    node, way = _head(source, statement), {call, *source.ancestors(call)}
    if node not in way:
        return None
    earlier: list[ast.expr] = []
    while node is not None and node is not call:
        children, certain = (
            ([node.generators[0].iter], 1) if isinstance(node, Comprehension) else operands(node)
        )
        number = next((number for number, one in enumerate(children[:certain]) if one in way), None)
        if number is None or (isinstance(node, ast.Dict) and None in node.keys):
            return None
        for child in children[:number]:
            value = child.value if isinstance(child, ast.keyword) and child.arg else child
            if not isinstance(value, ast.expr) or any(isinstance(one, _NO_VALUE) for one in _parts(value)):
                return None
            earlier += _unsettled(source, value)
        node = children[number]
    return earlier


def assignment(indent: str, target: str, code: str) -> str:
    is_bare = isinstance(parse("", f"({code})", "eval").body, ast.NamedExpr | ast.Yield)
    return f"{indent}{target} = {tight(code) if is_bare or chr(10) in code else code}\n"


def _head(source: Source, statement: ast.stmt) -> ast.AST | None:
    if isinstance(statement, ast.With):
        return statement.items[0].context_expr
    if isinstance(statement, ast.AugAssign):
        return statement.value if is_fixed(source, statement.target) else None
    if source.is_elif(statement):
        return None
    return getattr(statement, _FIRST_EVALUATED.get(type(statement), ""), None)


def _parts(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple) else [node]


def _unsettled(source: Source, node: ast.expr) -> list[ast.expr]:
    """Of `self.items.append`, it is `self.items`: finding a method is no state."""
    if isinstance(node, ast.Attribute) and getattr(source.index.parent[node], "func", None) is node:
        is_module = isinstance(node.value, ast.Attribute) and finds_code(source, node.value)
        is_super = isinstance(node.value, ast.Call) and getattr(node.value.func, "id", "") == "super"
        return [] if is_module or is_super or is_fixed(source, node.value) else [node.value]
    return [] if is_fixed(source, node) else [node]
