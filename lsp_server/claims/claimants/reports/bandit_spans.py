"""Bandit gives the lines of one syntax node with the columns of another. This finds the expression meant."""

import ast
import re
import warnings
from collections import defaultdict
from functools import lru_cache

from lsp_server.claims.claimants.reports.report import Region
from lsp_server.contracts.spans import Span
from lsp_server.workspace.positions import to_code_points
from lsp_server.workspace.snapshot import SourceFile

Node = ast.expr | ast.stmt | ast.keyword | ast.excepthandler
_Owner = ast.Call | ast.FunctionDef | ast.AsyncFunctionDef
_PASSWORD_NAME = re.compile(r"(?i)(?:^|_)(?:pas+wo?r?d|pass(?:phrase)?|pwd|token|secrete?)(?:_|$)")


def bandit_span(region: Region, source: SourceFile, *, is_about_string: bool) -> Span | None:
    """None where no single node has those columns within those lines."""
    by_columns, parents = _nodes_of(source)
    nodes = by_columns.get((region.start_col, region.end_col), [])
    near = [node for node in nodes if region.start_line <= node.lineno <= region.end_line]
    if is_about_string:
        # It points at one literal, which alone is always safe.
        near = [
            _whole_string(node, parents) for node in near if isinstance(node, ast.Constant | ast.JoinedStr)
        ]
    else:
        near = [node for node in near if node.lineno == region.start_line] or near
    spans = {span_of_node(_value_if_key(node, parents), region.path, source) for node in near}
    return spans.pop() if len(spans) == 1 else None


def password_within(span: Span, message: str, source: SourceFile) -> Span | None:
    """For a password in an argument or a default, Bandit marks the whole call or function."""
    literals = [
        (name, value)
        for node in _calls_and_functions(source).get(span.start_line, ())
        if span_of_node(node, span.file_path, source) == span
        for name, value in _given(node)
        if isinstance(value, ast.Constant) and isinstance(value.value, str)
    ]
    quoted = [(name, value) for name, value in literals if message.endswith(f"'{value.value!s}'")]
    # The message may have been masked, and a user may have the same value as the password.
    named = [value for name, value in quoted or literals if _PASSWORD_NAME.search(name)]
    meant = named or [value for _, value in quoted]
    return span_of_node(meant[0], span.file_path, source) if meant else None


def _given(node: _Owner) -> list[tuple[str, ast.expr | None]]:
    if isinstance(node, ast.Call):
        return [(keyword.arg or "", keyword.value) for keyword in node.keywords]
    names = [parameter.arg for parameter in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)]
    defaults = [*node.args.defaults, *node.args.kw_defaults]
    return list(zip(names[len(names) - len(defaults) :], defaults, strict=True))


@lru_cache(maxsize=2)
def _calls_and_functions(source: SourceFile) -> dict[int, list[_Owner]]:
    by_line = defaultdict(list)
    for node in _nodes_of(source)[1]:
        if isinstance(node, _Owner):
            by_line[node.lineno].append(node)
    return by_line


def span_of_node(node: Node, file_path: str, source: SourceFile) -> Span:
    end_line = node.end_lineno or node.lineno
    start_col = to_code_points(source.lines[node.lineno - 1], node.col_offset, "utf-8")
    end_col = to_code_points(source.lines[end_line - 1], node.end_col_offset or 0, "utf-8")
    return Span(file_path, node.lineno, start_col, end_line, end_col)


def nodes_around(span: Span, source: SourceFile) -> list[Node]:
    """Innermost first."""
    near = _nodes_by_line(source).get(span.start_line, ())
    return [node for node in near if span_of_node(node, span.file_path, source).contains(span)][::-1]


@lru_cache(maxsize=2)
def _nodes_by_line(source: SourceFile) -> dict[int, list[Node]]:
    """Outermost first."""
    by_line = defaultdict(list)
    for node in _nodes_of(source)[1]:
        if isinstance(node, Node):
            for line in range(node.lineno, (node.end_lineno or node.lineno) + 1):
                by_line[line].append(node)
    return by_line


def parse_quietly(text: str) -> ast.Module | None:
    """None for what this interpreter cannot parse, which includes newer syntax."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _value_if_key(node: Node, parents: dict[ast.AST, ast.AST]) -> Node:
    """For `{"password": "x"}` it points at the key, and means the value."""
    table = parents.get(node)
    if not isinstance(table, ast.Dict) or not isinstance(node, ast.Constant):
        return node
    return next((value for key, value in zip(table.keys, table.values, strict=True) if key is node), node)


def _whole_string(node: Node, parents: dict[ast.AST, ast.AST]) -> Node:
    while True:
        parent = parents.get(node)
        if isinstance(parent, ast.BinOp | ast.JoinedStr | ast.Attribute) or (
            isinstance(parent, ast.Call) and parent.func is node
        ):
            node = parent
        else:
            return node


@lru_cache(maxsize=2)
def _nodes_of(source: SourceFile) -> tuple[dict[object, list[Node]], dict[ast.AST, ast.AST]]:
    by_columns: dict[object, list[Node]] = defaultdict(list)
    parents = {}
    tree = parse_quietly(source.text)
    for parent in ast.walk(tree) if tree else ():
        for node in ast.iter_child_nodes(parent):
            parents[node] = parent
            if isinstance(node, Node):
                by_columns[node.col_offset, node.end_col_offset].append(node)
    return by_columns, parents
