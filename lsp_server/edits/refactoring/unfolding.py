"""Spelling out the condition or the loop around a call, so that statements can go just before it."""

import ast

from lsp_server.edits.refactoring import checks, layout
from lsp_server.edits.refactoring.change import Refusal, Replacement, replaced
from lsp_server.edits.refactoring.hoisting import assignment, earlier_operands
from lsp_server.edits.refactoring.scopes import Comprehension
from lsp_server.edits.refactoring.source import Source, dotted, last_name
from lsp_server.edits.refactoring.substitution import fitted, tight

_EAGER = ("join", "list", "sorted", "tuple")


class Folded(Refusal):
    """A call that would have to be made before its line, and cannot be as the line stands."""

    def __init__(self, source: Source, call: ast.Call, reason: str) -> None:
        caveat = source.caveat(call, f"{reason}, and the call cannot be made before its line")
        super().__init__(f"{caveat}.", "Assign its result to a variable first.")
        self.source, self.call = source, call


def unfolded(source: Source, call: ast.Call) -> str | None:
    """The file's text after one step towards that. None if there is no such step."""
    statement = source.statement_of(call)
    if source.index.scope[statement].is_class or not layout.starts_line(source, statement):
        return None
    if source.is_elif(statement):
        edits = _elif_as_else(source, statement)
    elif isinstance(statement, ast.While):
        edits = _test_inside(source, statement)
    else:
        edits = _as_statements(source, statement, call)
    return replaced(source.text, edits) if edits else None


def _elif_as_else(source: Source, statement: ast.stmt) -> list[Replacement]:
    indent, lines = (
        layout.indent_of(source, statement),
        range(statement.lineno, layout.last_line(statement) + 1),
    )
    shorter = Replacement(source.start(statement), source.start(statement) + len("el"), "")
    text = layout.reindented(source, [statement], lines, indent + layout.step_of(source), [shorter])
    return [
        Replacement(source.line_start(lines.start), source.line_start(lines.stop), f"{indent}else:\n{text}")
    ]


def _test_inside(source: Source, loop: ast.While) -> list[Replacement]:
    first = loop.body[0]
    if loop.orelse or not layout.starts_line(source, first):
        return []
    indent, start = (
        layout.indent_of(source, first),
        source.line_start(layout.line_above_comments(source, first)),
    )
    test = f"{indent}if not ({source.code(loop.test)}):\n{indent}{layout.step_of(source)}break\n"
    return [
        Replacement(*source.span(loop.test), " True"[source.text[source.start(loop.test) - 1] in " (" :]),
        Replacement(start, start, test),
    ]


def _as_statements(source: Source, statement: ast.stmt, call: ast.Call) -> list[Replacement]:
    """The outermost expression that hides the call becomes statements that assign a new variable."""
    way: list[ast.AST] = [call, *source.ancestors(call)]
    holder = next(
        (one for one in way if isinstance(one, ast.expr) and earlier_operands(source, one) is not None), None
    )
    if holder is None or holder is call or ("#" in source.code(holder) and "\n" in source.code(holder)):
        return []
    checks.refuse_variables_by_name(source, source.index.scope[statement].node)
    indent, step, names = (
        layout.indent_of(source, statement),
        layout.step_of(source),
        _Names(source, statement),
    )
    lines, edits = "", []
    for node in earlier_operands(source, holder) or ():
        name = names.fresh("value")
        lines += assignment(indent, name, source.code(node))
        edits.append(Replacement(*source.span(node), fitted(name, source, node)))
    name = names.fresh("value")
    if isinstance(holder, ast.BoolOp):
        is_and, codes = isinstance(holder.op, ast.And), [_operand(source, one) for one in holder.values]
        cut, word = (
            next(n for n, one in enumerate(holder.values) if one in way),
            " and " if is_and else " or ",
        )
        lines += assignment(indent, name, word.join(codes[:cut]))
        lines += f"{indent}if {'' if is_and else 'not '}{name}:\n"
        lines += assignment(indent + step, name, word.join(codes[cut:]))
    elif isinstance(holder, ast.IfExp):
        lines += f"{indent}if {tight(source.code(holder.test))}:\n"
        lines += assignment(indent + step, name, source.code(holder.body))
        lines += f"{indent}else:\n{assignment(indent + step, name, source.code(holder.orelse))}"
    elif isinstance(holder, Comprehension) and (loop := _loop(source, holder, name, indent, names)):
        lines += loop
    else:
        return []
    start = source.line_start(statement.lineno)
    return [
        Replacement(start, start, lines),
        *edits,
        Replacement(*source.span(holder), fitted(name, source, holder)),
    ]


def _operand(source: Source, node: ast.expr) -> str:
    return f"({source.code(node)})" if isinstance(node, ast.BoolOp) else tight(source.code(node))


class _Names:
    """Each is new to the whole file, since a variable of an earlier step may still be waiting to be read."""

    def __init__(self, source: Source, statement: ast.stmt) -> None:
        self._source, self._scope, self._taken = source, source.index.scope[statement], set[str]()

    def fresh(self, base: str) -> str:
        self._taken.add(name := checks.fresh_name(self._source, self._scope, base, self._taken))
        return name


def _loop(source: Source, node: Comprehension, name: str, indent: str, names: _Names) -> str:
    scope, parent, step = source.index.inner[node], source.index.parent[node], layout.step_of(source)
    is_eager = isinstance(parent, ast.Call) and last_name(parent) in _EAGER and parent.args == [node]
    is_builtin = (
        is_eager and isinstance(parent, ast.Call) and dotted(parent.func) not in source.index.module.bindings
    )
    variables = [
        one for one in ast.walk(node) if isinstance(one, ast.Name) and source.owner(one, one.id) is scope
    ]
    if (isinstance(node, ast.GeneratorExp) and not is_builtin) or any(
        one.is_async for one in node.generators
    ):
        return ""
    if any(checks.is_deferred(source, one, scope) for one in variables):
        return ""
    renamed = {old: names.fresh(old) for old in scope.bindings}
    edits = [Replacement(*source.span(one), renamed[one.id]) for one in variables]

    def code(part: ast.expr) -> str:
        start, end = source.span(part)
        return replaced(source.text, [one for one in edits if start <= one.start < end], start, end)

    empty = "{}" if isinstance(node, ast.DictComp) else "set()" if isinstance(node, ast.SetComp) else "[]"
    if empty == "set()" and "set" in source.index.variables and source.owner(node, "set").bindings.get("set"):
        return ""
    lines = f"{indent}{name} = {empty}\n"
    for generator in node.generators:
        target = code(generator.target)
        target = tight(target) if "\n" in target else target
        lines += f"{indent}for {target} in {tight(code(generator.iter))}:\n"
        indent += step
        for test in generator.ifs:
            lines += f"{indent}if {tight(code(test))}:\n"
            indent += step
    if isinstance(node, ast.DictComp):
        key = names.fresh("key")
        return (
            lines
            + assignment(indent, key, code(node.key))
            + assignment(indent, f"{name}[{key}]", code(node.value))
        )
    return f"{lines}{indent}{name}.{'add' if empty == 'set()' else 'append'}({tight(code(node.elt))})\n"
