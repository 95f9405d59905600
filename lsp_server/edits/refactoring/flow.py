"""Which reads of a variable a mark can reach before the variable is assigned again.

Marking the variables that have no value yet gives definite assignment. Marking them after some
statement gives the ones that are live there.
"""

import ast
import re
from collections.abc import Callable, Iterable, Sequence

from lsp_server.edits.refactoring.scopes import Comprehension, Function, bound_name
from lsp_server.edits.refactoring.source import Source, last_name

Marks = frozenset[str] | None
"""None where control cannot reach."""

_SWALLOWS = re.compile("suppress|raises|ignore|catch|expect", re.IGNORECASE)
_NEVER_SWALLOWS = re.compile(
    r"(?:^|[._])(?:open|r?lock|closing|connect|cursor|(?:named)?temporary\w*)$", re.IGNORECASE
)


def may_swallow(node: ast.With | ast.AsyncWith) -> bool:
    return not all(_NEVER_SWALLOWS.search(last_name(item.context_expr)) for item in node.items)


class MarkFlow:
    def __init__(self, source: Source, is_tracked: Callable[[ast.AST, str], bool], *, is_wary: bool) -> None:
        """`is_wary` takes any `with` to swallow errors, and not only one whose name says so."""
        self._source, self._is_tracked, self._is_wary = source, is_tracked, is_wary
        self.reads: dict[str, ast.AST] = {}
        """The first read of each variable that its mark reaches."""
        self.before: dict[ast.stmt, frozenset[str]] = {}
        self.marks_after: dict[ast.AST, frozenset[str]] = {}
        self.marks_on_error: dict[ast.stmt, frozenset[str]] = {}
        self._errors: set[str] = set()
        self._breaks: list[Marks] = []
        self._continues: list[Marks] = []

    def run(self, statements: Sequence[ast.stmt], marks: Marks) -> Marks:
        for statement in statements:
            if marks is None:
                break
            self.before[statement] = marks | self.before.get(statement, frozenset())
            self._errors |= marks | self.marks_on_error.get(statement, frozenset())
            marks = self._statement(statement, marks)
            if marks is not None:
                marks |= self.marks_after.get(statement, frozenset())
                self._errors |= marks
        return marks

    def _statement(self, node: ast.stmt, marks: frozenset[str]) -> Marks:
        if isinstance(node, ast.If):
            marks = self._evaluate([node.test], marks)
            return _joined([self.run(node.body, marks), self.run(node.orelse, marks)])
        if isinstance(node, ast.For | ast.AsyncFor | ast.While):
            return self._loop(node, marks)
        if isinstance(node, ast.Try | ast.TryStar):
            return self._try(node, marks)
        if isinstance(node, ast.With | ast.AsyncWith):
            after, on_error = self._guarded(node.body, self._evaluate(node.items, marks))
            swallows = any(_SWALLOWS.search(ast.unparse(item.context_expr)) for item in node.items)
            return _joined([after, on_error if swallows or (self._is_wary and may_swallow(node)) else None])
        if isinstance(node, ast.Match):
            marks = self._evaluate([node.subject], marks)
            cases = [
                self.run(one.body, self._evaluate([one.pattern, one.guard], marks)) for one in node.cases
            ]
            last = node.cases[-1]
            is_total = isinstance(last.pattern, ast.MatchAs) and not last.pattern.pattern and not last.guard
            return _joined([*cases, None if is_total else marks])
        if isinstance(node, ast.Assign):
            return self._evaluate([node.value, *node.targets], marks)
        if isinstance(node, ast.AnnAssign):
            return self._evaluate([node.value, node.target], marks) if node.value else marks
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            self._read(node.target, marks)
            return self._evaluate([node.value, node.target], marks)
        marks = self._evaluate([node], marks)
        if isinstance(node, ast.Break | ast.Continue):
            (self._breaks if isinstance(node, ast.Break) else self._continues).append(marks)
        return None if isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue) else marks

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While, marks: frozenset[str]) -> Marks:
        outer = self._breaks, self._continues
        self._breaks, self._continues = [], []
        head = marks if isinstance(node, ast.While) else self._evaluate([node.iter], marks)
        while True:
            entry = self._evaluate([node.test if isinstance(node, ast.While) else node.target], head)
            again = _joined([self.run(node.body, entry), *self._continues]) or frozenset()
            if again <= head:
                break
            head |= again
        breaks, (self._breaks, self._continues) = self._breaks, outer
        if not isinstance(node, ast.While):
            return _joined([self.run(node.orelse, head), *breaks])
        is_endless = isinstance(node.test, ast.Constant) and bool(node.test.value)
        return _joined([None if is_endless else self.run(node.orelse, entry), *breaks])

    def _try(self, node: ast.Try | ast.TryStar, marks: frozenset[str]) -> Marks:
        outer, self._errors = self._errors, set()
        after, on_error = self._guarded(node.body, marks)
        ends = [self.run(node.orelse, after)]
        for handler in node.handlers:
            caught = {handler.name} if handler.name else set()
            end = self.run(handler.body, self._evaluate([handler.type], on_error) - caught)
            ends.append(None if end is None else end | caught)
        anywhere = frozenset(self._errors)
        self._errors |= outer
        self.run(node.finalbody, anywhere)
        return self.run(node.finalbody, _joined(ends))

    def _guarded(self, body: Sequence[ast.stmt], marks: frozenset[str]) -> tuple[Marks, frozenset[str]]:
        """The marks after a body, and wherever in it an exception may start."""
        outer, self._errors = self._errors, set(marks)
        after = self.run(body, marks)
        on_error = frozenset(self._errors)
        self._errors |= outer
        return after, on_error

    def _evaluate(self, nodes: Iterable[ast.AST | None], marks: frozenset[str]) -> frozenset[str]:
        for node in filter(None, nodes):
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
                self._read(node, marks)
                if isinstance(node.ctx, ast.Del) and self._is_tracked(node, node.id):
                    marks |= {node.id}
                continue
            if isinstance(node, ast.NamedExpr):
                marks = self._evaluate([node.value, node.target], marks)
            elif isinstance(node, ast.BoolOp | ast.IfExp | ast.Compare | ast.Assert):
                first, *rest = ast.iter_child_nodes(node)
                # The first child of `and` or `or` is the operator.
                sure = [first, rest.pop(0)] if isinstance(node, ast.BoolOp) else [first]
                after = self._evaluate(sure, marks)
                for branch in [[one] for one in rest] if isinstance(node, ast.IfExp) else [rest]:
                    self._evaluate(branch, after)
                marks = marks if isinstance(node, ast.Assert) else after
            elif isinstance(node, Function | ast.Lambda | ast.ClassDef | Comprehension):
                for inner in ast.walk(node):
                    if isinstance(inner, ast.Name) and inner.id != bound_name(node):
                        is_written = isinstance(self._source.index.parent[inner], ast.NamedExpr)
                        self._read(inner, frozenset() if is_written and bound_name(inner) else marks)
            else:
                marks = self._evaluate(ast.iter_child_nodes(node), marks)
            if (name := bound_name(node)) and self._is_tracked(node, name):
                marks -= {name}
        return marks

    def _read(self, node: ast.Name, marks: frozenset[str]) -> None:
        if node.id in marks and self._is_tracked(node, node.id):
            self.reads.setdefault(node.id, node)


def _joined(alternatives: Iterable[Marks]) -> Marks:
    reached = [marks for marks in alternatives if marks is not None]
    return frozenset().union(*reached) if reached else None
