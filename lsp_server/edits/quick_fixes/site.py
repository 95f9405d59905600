"""The call that a claim is about, and the edits that are proposed for it."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lsp_server.claims.arbitration.statements import outline_of
from lsp_server.claims.claimants.reports.bandit_spans import span_of_node
from lsp_server.contracts.spans import Span
from lsp_server.edits.refactoring.codebase import Codebase
from lsp_server.edits.refactoring.source import Source, first_line, is_docstring
from lsp_server.engine.api import Lib
from lsp_server.workspace.snapshot import SourceFile


class Unsupported(Exception):
    """The code is not known to mean the same once it is rewritten."""


class TextEdit(NamedTuple):
    span: Span
    text: str


class Rewrite(NamedTuple):
    title: str
    edits: tuple[TextEdit, ...]
    removes_sink: bool = False
    partial: tuple[tuple[TextEdit, ...], ...] = ()
    """For each value that is taken to be free input, the fix without it. None may clear the claim.

    Input that the program has checked, against a list of columns or options say, may be meant as syntax.
    """


@dataclass(frozen=True)
class SinkCall:
    codebase: Codebase
    source: Source
    call: ast.Call
    sink: str
    """The library name of what is called, as far as the engine knows it."""
    inputs: Sequence[Span]
    """Where the claim's paths start."""

    @property
    def file(self) -> SourceFile:
        return self.codebase.snapshot.files[self.source.path]

    @property
    def callee(self) -> str:
        found = library_names(self.codebase, self.source, self.call.func)
        return found.pop() if len(found) == 1 else ""

    def span(self, node: ast.expr) -> Span:
        return span_of_node(node, self.source.path, self.file)

    def replace(self, node: ast.expr, code: str) -> TextEdit:
        if any(node.lineno <= line < (node.end_lineno or 0) for line in outline_of(self.file).comments):
            raise Unsupported
        return TextEdit(self.span(node), code)

    def append(self, node: ast.expr, code: str) -> TextEdit:
        span = self.span(node)
        return TextEdit(span._replace(start_line=span.end_line, start_col=span.end_col), code)

    def require_builtins(self, *wanted: str) -> None:
        if any(self.source.owner(self.call, name).bindings.get(name) for name in wanted):
            raise Unsupported

    def importing(self, module: str, user: ast.expr) -> list[TextEdit]:
        """The edits after which `user` can name a module of the standard library."""
        source = self.source
        if self.codebase.resolver.imported(source.path, module) != (Lib(module),):
            raise Unsupported
        owner = source.owner(user, module)
        if bindings := owner.bindings.get(module):
            statements = [source.index.parent[one] for one in bindings if isinstance(one, ast.alias)]
            is_imported = any(
                isinstance(one, ast.Import) and source.index.parent[one] is owner.node
                for one in statements
                if source.end(one) < source.start(user)
            )
            if not is_imported or library_names(self.codebase, source, user, module) != {module}:
                raise Unsupported
            return []
        line = _import_line(source.tree, module)
        if line > user.lineno:
            raise Unsupported
        return [TextEdit(Span(source.path, line, 0, line, 0), f"import {module}\n")]


def _import_line(tree: ast.Module, module: str) -> int:
    """After the docstring, the future imports and the leading imports that sort before it."""
    line = first_line(tree.body[0])
    for at, statement in enumerate(tree.body):
        match statement:
            case ast.ImportFrom(module="__future__"):
                comes_first = True
            case ast.Import(names=[first, *_]):
                comes_first = first.name < module and statement.lineno <= line + 1
            case _:
                comes_first = at == 0 and is_docstring(statement)
        if not comes_first:
            break
        line = (statement.end_lineno or statement.lineno) + 1
    return line


def library_names(codebase: Codebase, source: Source, node: ast.expr, name: str = "") -> set[str]:
    """All that a dotted name may stand for. Empty unless each is outside the workspace."""
    meaning = codebase.meaning(source, node, name)
    found = [atom.name for atom in meaning if isinstance(atom, Lib)]
    return set(found) if len(found) == len(meaning) else set()


def calls_at(codebase: Codebase, span: Span) -> Iterator[ast.Call]:
    """The calls that the span is, or is in, or that lie in it; the likeliest first."""
    source, file = codebase.source(span.file_path), codebase.snapshot.files[span.file_path]
    start, end = span[1:3], span[3:]
    around, inside = [], []
    for call in ast.walk(source.tree):
        if (
            isinstance(call, ast.Call)
            and call.lineno <= span.end_line
            and span.start_line <= (call.end_lineno or 0)
            # Before Python 3.12, an f-string cannot hold its own kind of quote.
            and not any(isinstance(outer, ast.JoinedStr) for outer in source.ancestors(call))
        ):
            place = span_of_node(call, span.file_path, file)
            if place[1:3] <= start and end <= place[3:]:
                around.append(call)
            elif start <= place[1:3] and place[3:] <= end:
                inside.append(call)
    yield from (*around[::-1][:2], *inside[:2])
