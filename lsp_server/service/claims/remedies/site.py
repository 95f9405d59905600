"""The call that a claim is about, and the string that is built for it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from lsp_server.analysis.facts import Span
from lsp_server.arbitration.statements import outline_of
from lsp_server.claimants.reports.bandit_spans import parse_quietly, span_of_node
from lsp_server.workspace.snapshot import SourceFile

_Scope = ast.Module | ast.FunctionDef | ast.AsyncFunctionDef


class TextEdit(NamedTuple):
    span: Span
    text: str


class Remedy(NamedTuple):
    title: str
    edits: tuple[TextEdit, ...]
    removes_sink: bool = False


@dataclass(frozen=True)
class Site:
    file_path: str
    source: SourceFile
    module: ast.Module
    call: ast.Call
    sink: str
    """The library name of what is called, as far as the engine knows it."""

    def span(self, node: ast.expr | ast.stmt | ast.keyword) -> Span:
        return span_of_node(node, self.file_path, self.source)

    @cached_property
    def imports(self) -> dict[str, str]:
        """What each imported name stands for."""
        names: dict[str, str] = {}
        for node in ast.walk(self.module):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    module = alias.name if alias.asname else alias.name.partition(".")[0]
                    names[alias.asname or module] = module
            elif isinstance(node, ast.ImportFrom):
                names |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
        return names

    @property
    def callee(self) -> str:
        head, dot, rest = ast.unparse(self.call.func).partition(".")
        return self.imports.get(head, head) + dot + rest

    def holds_comment(self, node: ast.expr) -> bool:
        return any(node.lineno <= line < (node.end_lineno or 0) for line in outline_of(self.source).comments)

    def built(self, argument: ast.expr) -> tuple[ast.expr, list[ast.stmt]] | None:
        """The expression that gives the argument, and the statements that run between it and the call.

        A variable is followed only if it is set once, earlier in the same block, and read nowhere else.
        """
        if not isinstance(argument, ast.Name):
            return argument, []
        around = list(_enclosing(self.module, self.call))
        scope = [node for node in around if isinstance(node, _Scope)][-1]
        uses = [node for node in ast.walk(scope) if isinstance(node, ast.Name) and node.id == argument.id]
        if len(uses) != 2 or any(isinstance(node, ast.Global | ast.Nonlocal) for node in ast.walk(scope)):
            return None
        target = uses[0] if uses[1] is argument else uses[1]
        statements = [node for node in around if isinstance(node, ast.stmt)]
        for holder, statement in pairwise(around):
            earlier = _earlier_in_block(holder, statement)
            for at, assignment in enumerate(earlier):
                if isinstance(assignment, ast.Assign) and assignment.targets == [target]:
                    # Any part of a `try` or a loop around the call may run before it.
                    wrappers = [each for each in statements[:-1] if each is statement]
                    return assignment.value, [*earlier[at + 1 :], *wrappers]
        return None


def _earlier_in_block(holder: ast.AST, statement: ast.AST) -> list[ast.stmt]:
    blocks = (value for _, value in ast.iter_fields(holder) if isinstance(value, list) and statement in value)
    return next((block[: block.index(statement)] for block in blocks), [])


def sites_at(span: Span, source: SourceFile, sink: str) -> Iterator[Site]:
    """The calls that the span is, or is in, or that lie in it; the likeliest first."""
    module = _parsed(source)
    if module is None:
        return
    start, end = (span.start_line, span.start_col), (span.end_line, span.end_col)
    around, inside = [], []
    for call in ast.walk(module):
        if (
            isinstance(call, ast.Call)
            and call.lineno <= span.end_line
            and span.start_line <= (call.end_lineno or 0)
        ):
            place = span_of_node(call, span.file_path, source)
            if place[1:3] <= start and end <= place[3:]:
                around.append(call)
            elif start <= place[1:3] and place[3:] <= end:
                inside.append(call)
    for call in (*around[::-1][:2], *inside[:2]):
        yield Site(span.file_path, source, module, call, sink)


def _enclosing(node: ast.AST, target: ast.AST) -> Iterator[ast.AST]:
    parents = {child: parent for parent in ast.walk(node) for child in ast.iter_child_nodes(parent)}
    chain = [target]
    while chain[-1] in parents:
        chain.append(parents[chain[-1]])
    return reversed(chain)


@lru_cache(maxsize=2)
def _parsed(source: SourceFile) -> ast.Module | None:
    return parse_quietly(source.text)
