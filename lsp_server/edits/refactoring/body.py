"""The body of a function that is to be inlined, and its text under other names."""

import ast
import io
import re
import tokenize
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from lsp_server.edits.refactoring import checks, layout
from lsp_server.edits.refactoring.change import Replacement, replaced
from lsp_server.edits.refactoring.returns import (
    Flagged,
    TooEarly,
    Unreturned,
    always_leaves,
    as_one_expression,
    returns_in,
)
from lsp_server.edits.refactoring.scopes import Function, bound_name
from lsp_server.edits.refactoring.source import Source, is_docstring
from lsp_server.edits.refactoring.substitution import fitted, tight

_DIRECTIVE = re.compile(r"#\s*(?:type:|noqa|pragma|nosec|pylint|pyright|fmt:)")


class Body:
    def __init__(self, home: Source, function: Function) -> None:
        self.home, self.function, self.scope = home, function, home.index.inner[function]
        self.block = function.body[is_docstring(function.body[0]) :]
        last = self.block[-1] if self.block else None
        self.result = last.value if isinstance(last, ast.Return) else None
        self.statements = self.block[:-1] if isinstance(last, ast.Return) else self.block
        self.returns_early = bool(returns_in(self.statements))
        self.expression = as_one_expression(self.block)
        self.locals: dict[str, list[ast.AST]] = {name: [] for name in self.scope.bindings}
        self.free: list[ast.Name] = []
        self.inner_names: set[str] = set()
        """The variables of its lambdas and comprehensions."""
        for node in checks.walk(self.block):
            if name := node.id if isinstance(node, ast.Name) else bound_name(node):
                if (owner := home.owner(node, name)) is self.scope:
                    self.locals[name].append(node)
                elif self.scope in owner.outward():
                    self.inner_names.add(name)
                elif isinstance(node, ast.Name):
                    self.free.append(node)
        self.captured = {
            name
            for name, nodes in self.locals.items()
            if any(checks.is_deferred(home, node, self.scope) for node in nodes)
        }
        """The variables that a closure or a generator goes on reading."""

    def assigns(self, name: str) -> bool:
        return any(map(bound_name, self.locals[name]))

    def can_hold(self, name: str, argument: ast.expr) -> bool:
        """Whether an argument can be written in its parameter's place, which Python may warn of."""
        is_literal = isinstance(argument, ast.Constant | ast.Tuple | ast.UnaryOp | ast.List | ast.Dict)
        is_singleton = isinstance(argument, ast.Constant) and type(argument.value) in (bool, type(None))
        for node in self.locals[name]:
            parent, *outer = self.home.ancestors(node)
            is_in_string = any(isinstance(one, ast.FormattedValue) for one in (parent, *outer))
            if is_in_string and set(ast.unparse(argument)) & set("\"'"):
                return False
            is_identity = any(isinstance(one, ast.Is | ast.IsNot) for one in getattr(parent, "ops", ()))
            is_applied = isinstance(parent, ast.Subscript | ast.Call) and (
                node is next(ast.iter_child_nodes(parent))
            )
            is_tested = isinstance(parent, ast.Assert | ast.MatchClass | ast.Attribute) and any(
                isinstance(one, ast.pattern) or (one is parent and isinstance(one, ast.Assert))
                for one in (parent, *outer)
            )
            if is_literal and (is_applied or is_tested or (is_identity and not is_singleton)):
                return False
        return True

    def respellings(
        self, values: Mapping[str, str], names: Mapping[str, str], free: Mapping[ast.Name, str]
    ) -> list[Replacement]:
        """`values` is the code for some parameters, and `names` the new name of every other variable."""
        home = self.home
        edits = [Replacement(*home.span(node), text) for node, text in free.items() if text != node.id]
        for name, nodes in self.locals.items():
            for node in nodes:
                if name in values and isinstance(node, ast.Name):
                    text = values[name] if node is self.result else fitted(values[name], home, node)
                    edits += [Replacement(*home.span(node), text)] if text != name else []
                elif names[name] == name:
                    continue
                elif not isinstance(node, ast.alias) or node.asname:
                    start = home.name_start(node, name)
                    edits.append(Replacement(start, start + len(name), names[name]))
                elif "." in node.name:
                    raise home.refusal(
                        node, f"a name clash: the caller has a `{name}`", "Import it at the top."
                    )
                else:
                    edits.append(Replacement(home.end(node), home.end(node), f" as {names[name]}"))
        return edits

    def code(self, node: ast.expr, edits: Sequence[Replacement]) -> str:
        if isinstance(node, ast.IfExp) and node not in self.home.index.parent:
            chosen, test, other = (self.code(part, edits) for part in (node.body, node.test, node.orelse))
            is_chain = isinstance(node.orelse, ast.IfExp) and "\n" not in other
            return f"{tight(chosen)} if {tight(test)} else {other if is_chain else tight(other)}"
        start, end = self.home.span(node)
        return replaced(self.home.text, [one for one in edits if start <= one.start < end], start, end)

    def leading_statements(self, indent: str, edits: Sequence[Replacement]) -> str:
        """All but the last `return`."""
        lines = self._lines(self.statements, indent, edits) if self.statements else ""
        return lines + self.comments(indent, self.statements)

    def whole(self, indent: str, edits: Sequence[Replacement]) -> str:
        """With its `return`s, for a caller that only returns the result."""
        ending = "" if always_leaves(self.block) else f"{indent}return None\n"
        return self._lines(self.block, indent, edits) + ending

    def assigning(
        self, result: str | None, indent: str, edits: Sequence[Replacement], fresh: Callable[[str], str]
    ) -> str:
        opening = f"{indent}{result} = None\n" if result and not always_leaves(self.block) else ""
        try:
            unreturned = Unreturned(self.home, self.block, result)
        except TooEarly:
            unreturned = Flagged(self.home, self.block, result, flag := fresh("is_done"))
            opening += f"{indent}{flag} = False\n"
        return opening + self._lines(self.block, indent, [*edits, *unreturned.edits], unreturned.shape)

    def _lines(
        self,
        statements: Sequence[ast.stmt],
        indent: str,
        edits: Sequence[Replacement],
        shape: layout.Reshaping | None = None,
    ) -> str:
        home, lines = self.home, self._range(statements)
        if not layout.has_own_lines(home, statements[0], statements[-1]):
            raise home.refusal(statements[-1], "statements share this line", "Split it first.")
        start, end = home.line_start(lines.start), home.end(statements[-1])
        inside = [one for one in edits if start <= one.start <= end]
        return layout.reindented(home, statements, lines, indent, inside, shape)

    def _range(self, statements: Sequence[ast.stmt]) -> range:
        return range(
            layout.line_above_comments(self.home, statements[0]), layout.last_line(statements[-1]) + 1
        )

    def comments(self, indent: str, copied: Sequence[ast.stmt] = ()) -> str:
        """Those that are in none of the `copied` statements, and in no expression that is copied."""
        home, lines = self.home, self._range(copied) if copied else range(0)
        values = [self.result] if copied else [one.value for one in returns_in(self.block)]
        values += [] if copied else [one.test for one in checks.walk(self.block) if isinstance(one, ast.If)]
        spans = [(home.start(value), home.end(value)) for value in values if value]
        return "".join(
            f"{indent}{text}\n"
            for offset, text in self._comments
            if home.line_at(offset) not in lines and not any(start < offset < end for start, end in spans)
        )

    @cached_property
    def _comments(self) -> list[tuple[int, str]]:
        home, first = self.home, self.function.lineno
        text = home.text[home.line_start(first) : home.line_start(layout.last_line(self.function) + 1)]
        tokens = tokenize.generate_tokens(io.StringIO(text).readline) if "#" in text else ()
        return [
            (home.line_start(first + token.start[0] - 1) + token.start[1], token.string)
            for token in tokens
            if token.type == tokenize.COMMENT and not _DIRECTIVE.match(token.string)
        ]
