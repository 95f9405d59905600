"""Writing a function's statements so that they work with no `return`."""

import ast
from collections import defaultdict
from collections.abc import Sequence

from lsp_server.edits.refactoring import layout
from lsp_server.edits.refactoring.change import Refusal, Replacement
from lsp_server.edits.refactoring.checks import own_nodes
from lsp_server.edits.refactoring.source import Source

_LOOPS = ast.For | ast.While


def returns_in(nodes: Sequence[ast.AST]) -> list[ast.Return]:
    return [node for node in own_nodes(nodes) if isinstance(node, ast.Return)]


def always_leaves(block: Sequence[ast.stmt]) -> bool:
    """Whether no path reaches the end. A `with` may swallow what its body raises."""
    last = block[-1] if block else None
    if isinstance(last, ast.If):
        return always_leaves(last.body) and always_leaves(last.orelse)
    if isinstance(last, ast.Try):
        return all(map(always_leaves, [last.orelse or last.body, *(one.body for one in last.handlers)]))
    return isinstance(last, ast.Return | ast.Raise)


def as_one_expression(block: Sequence[ast.stmt]) -> ast.expr | None:
    """What a block returns, if it is only `if` and `return`. Each `if` becomes a node that has no place."""
    first, *rest = block or [ast.Pass()]
    if isinstance(first, ast.Return):
        return first.value
    if isinstance(first, ast.If):
        chosen, other = as_one_expression(first.body), as_one_expression([*first.orelse, *rest])
        return ast.IfExp(first.test, chosen, other) if chosen and other else None
    return None


class TooEarly(Refusal):
    pass


class Unreturned:
    """Each `return` assigns `result` instead, and what it skipped moves under an `else`."""

    def __init__(self, source: Source, block: Sequence[ast.stmt], result: str | None) -> None:
        self._source, self._result = source, result
        self.edits: list[Replacement] = []
        self.shape = layout.Reshaping(defaultdict(str), [])
        self._block(block)

    def _block(self, block: Sequence[ast.stmt]) -> None:
        """Nothing runs after this block."""
        number = next((number for number, one in enumerate(block) if returns_in([one])), None)
        if number is None:
            return
        node, rest = block[number], block[number + 1 :]
        if isinstance(node, ast.Return) and not rest:
            self._assign(node)
        elif isinstance(node, ast.If):
            self._branches(node, rest)
        elif isinstance(node, _LOOPS):
            self._loop(node, rest)
        elif isinstance(node, ast.Try):
            self._attempt(node, rest)
        elif isinstance(node, ast.With) and not rest:
            self._block(node.body)
        else:
            raise self._too_early(node)

    def _branches(self, node: ast.If, rest: Sequence[ast.stmt]) -> None:
        if rest and not always_leaves(node.body):
            raise self._too_early(node)
        self._block(node.body)
        following = node.orelse[0] if node.orelse else None
        if isinstance(following, ast.If) and self._source.is_elif(following):
            self._branches(following, rest)
        else:
            self._otherwise(node, rest)

    def _loop(self, node: ast.For | ast.While, rest: Sequence[ast.stmt]) -> None:
        inner = list(own_nodes(node.body))
        nested = [one for one in inner if isinstance(one, _LOOPS)]
        nested += [last for one in inner for last in getattr(one, "finalbody", ())]
        breaks = {one for one in inner if isinstance(one, ast.Break)}
        if returns_in(nested) or (rest and breaks):
            raise self._too_early(node)
        for one in returns_in(node.body):
            self._assign(one, "break")
        self._otherwise(node, rest)

    def _attempt(self, node: ast.Try, rest: Sequence[ast.stmt]) -> None:
        handlers = [handler.body for handler in node.handlers]
        goes_on = bool(rest or node.orelse)
        if returns_in([*node.finalbody, *(node.body if goes_on else ())]) or (
            rest and (node.finalbody or not all(map(always_leaves, handlers)))
        ):
            raise self._too_early(node)
        for block in (node.body, *handlers):
            self._block(block)
        self._otherwise(node, rest)

    def _otherwise(self, node: ast.If | ast.For | ast.While | ast.Try, rest: Sequence[ast.stmt]) -> None:
        source = self._source
        if rest:
            model = (node.orelse or node.body)[0]
            step = layout.indent_of(source, model).removeprefix(layout.indent_of(source, node))
            if node.orelse and not layout.has_own_lines(source, model, node.orelse[-1]):
                raise self._too_early(node)
            start = layout.last_line(node) + 1
            if not node.orelse:
                self.shape.added.append(layout.AddedLine(start, node.lineno, "else:"))
            for line in range(start, layout.last_line(rest[-1]) + 1):
                self.shape.deeper[line] += step or "    "
        self._block([*node.orelse, *rest])

    def _assign(self, node: ast.Return, *then: str) -> None:
        source, value = self._source, node.value
        start = source.start(node)
        if self._result is None and (value is None or isinstance(value, ast.Constant)):
            first, *more = then or ["pass"]
            self.edits.append(Replacement(start, source.end(node), first))
        else:
            end = source.next_token(start + len("return")) if value else source.end(node)
            text = f"{self._result} = {'' if value else 'None'}" if self._result else ""
            self.edits.append(Replacement(start, end, text))
            more = list(then)
        if layout.has_own_lines(source, node, node):
            self.shape.added.extend(
                layout.AddedLine(layout.last_line(node) + 1, node.lineno, one) for one in more
            )
        elif more:
            self.edits.append(
                Replacement(source.end(node), source.end(node), "".join(f"; {one}" for one in more))
            )

    def _too_early(self, node: ast.stmt) -> Refusal:
        caveat = self._source.caveat(node, "a `return` here skips code in a way that no `if` can")
        return TooEarly(f"{caveat}.", "Give the function one exit first.")


class Flagged(Unreturned):
    """For any other shape: each `return` also sets a flag, which guards what it skipped."""

    def __init__(self, source: Source, block: Sequence[ast.stmt], result: str | None, flag: str) -> None:
        self._flag = flag
        super().__init__(source, block, result)

    def _block(self, block: Sequence[ast.stmt], *, in_loop: bool = False) -> None:
        for number, node in enumerate(block):
            rest, after = block[number + 1 :], layout.last_line(node) + 1
            if isinstance(node, ast.Return):
                self._assign(node, f"{self._flag} = True", *["break"] * in_loop)
            elif returns_in([node]):
                self._within(node, in_loop=in_loop)
            else:
                continue
            if in_loop and isinstance(node, _LOOPS):
                self.shape.added.append(layout.AddedLine(after, node.lineno, f"if {self._flag}: break"))
            elif rest and not in_loop:
                if not layout.starts_line(self._source, rest[0]):
                    raise self._too_early(node)
                self.shape.added.append(layout.AddedLine(after, node.lineno, f"if not {self._flag}:"))
                for line in range(after, layout.last_line(rest[-1]) + 1):
                    self.shape.deeper[line] += layout.step_of(self._source)

    def _within(self, node: ast.stmt, *, in_loop: bool) -> None:
        body, orelse = getattr(node, "body", []), getattr(node, "orelse", [])
        is_try = isinstance(node, ast.Try | ast.TryStar)
        if returns_in(getattr(node, "finalbody", [])) or (
            is_try and orelse and returns_in(body) and not in_loop
        ):
            raise self._too_early(node)
        self._block(body, in_loop=in_loop or isinstance(node, _LOOPS))
        for clause in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            self._block(clause.body, in_loop=in_loop)
        self._block(orelse, in_loop=in_loop)
