"""Whether an argument can stand where its parameter stood, and how to write it there."""

import ast
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lsp_server.edits.refactoring.checks import has_effects
from lsp_server.edits.refactoring.scopes import Comprehension
from lsp_server.edits.refactoring.source import Source, Unparsed, dotted, parse

_ALWAYS_BRACKETED = ast.NamedExpr | ast.Yield | ast.YieldFrom
_TAKE_ANY_EXPRESSION = (
    ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Return | ast.Expr | ast.keyword | ast.List | ast.Tuple
) | (ast.Set | ast.If | ast.While | ast.Assert)
_INERT = ast.expr_context | ast.operator | ast.unaryop | ast.boolop | ast.cmpop


class Evaluation(NamedTuple):
    node: ast.AST
    is_certain: bool
    """Whether it is evaluated exactly once."""


def is_fixed(source: Source, node: ast.expr) -> bool:
    """Whether it has the same value whenever, and however often, it is evaluated within one statement."""
    if isinstance(node, ast.Name):
        owner = source.owner(node, node.id)
        return all(
            source.index.scope[binding] is owner for binding in owner.bindings.get(node.id, ())
        ) and not any(
            isinstance(source.index.parent[binding], ast.NamedExpr)
            for binding in owner.bindings.get(node.id, ())
        )
    return is_constant(node)


def is_constant(node: ast.expr) -> bool:
    if isinstance(node, ast.Tuple):
        return all(map(is_constant, node.elts))
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)


def obstacle(
    body: ast.expr, uses: Mapping[str, list[ast.Name]], arguments: Mapping[str, ast.expr], home: Source
) -> str | None:
    """Why arguments that are not fixed, given in the order of their evaluation, cannot go into `body`."""
    steps = list(_steps(body, is_certain=True))
    order = {step.node: number for number, step in enumerate(steps)}
    has_any_effects = any(map(has_effects, arguments.values()))
    acting = [
        number for number, step in enumerate(steps) if _acts(home, step.node, is_strict=has_any_effects)
    ]
    previous = -1
    for name, argument in arguments.items():
        numbers = sorted(order[use] for use in uses[name])
        if not numbers or not steps[numbers[0]].is_certain:
            return f"the argument for `{name}` would not always be evaluated exactly once"
        if len(numbers) > 1 and not (dotted(argument) or all(_is_operand(home, use) for use in uses[name])):
            return f"the argument for `{name}` would be built twice"
        if (acting and acting[0] < numbers[-1]) or (
            has_any_effects and (numbers[0] < previous or numbers[1:])
        ):
            return f"the argument for `{name}` would be evaluated in another order"
        previous = numbers[-1]
    return None


def _is_operand(source: Source, use: ast.Name) -> bool:
    return isinstance(source.index.parent[use], ast.BinOp | ast.UnaryOp)


def _acts(source: Source, node: ast.AST, *, is_strict: bool) -> bool:
    """An argument with effects must also not move past what reads the state that it changes."""
    if isinstance(node, ast.Call | ast.comprehension | ast.Starred):
        return True
    if isinstance(node, ast.Attribute) and finds_code(source, node):
        return False
    return is_strict and isinstance(
        node, ast.Subscript | ast.BinOp | ast.Compare | ast.FormattedValue | ast.Attribute
    )


def finds_code(source: Source, node: ast.Attribute) -> bool:
    """A variable's method, or something of an imported module that is called. Neither is state."""
    outer: ast.AST = node
    while isinstance(source.index.parent[outer], ast.Attribute):
        outer = source.index.parent[outer]
    root, *rest = dotted(outer).split(".")
    bindings = source.index.scope[node].owner(root).bindings.get(root, ())
    is_imported = bool(bindings) and all(isinstance(source.index.parent[one], ast.Import) for one in bindings)
    return getattr(source.index.parent[outer], "func", None) is outer and (len(rest) == 1 or is_imported)


def operands(node: ast.AST) -> tuple[list[ast.AST], int]:
    """In the order of their evaluation, and how many of them are sure to be evaluated."""
    children = [child for child in ast.iter_child_nodes(node) if not isinstance(child, _INERT)]
    if isinstance(node, ast.Dict):
        children = [one for pair in zip(node.keys, node.values, strict=True) for one in pair if one]
    if isinstance(node, ast.NamedExpr):
        children.reverse()
    if isinstance(node, ast.BoolOp | ast.IfExp | ast.Compare | ast.Lambda):
        return children, 2 if isinstance(node, ast.Compare) else 0 if isinstance(node, ast.Lambda) else 1
    return children, len(children)


def _steps(node: ast.AST, *, is_certain: bool) -> Iterator[Evaluation]:
    """Operands before their operation, as Python evaluates them."""
    children, certain = operands(node)
    if isinstance(node, Comprehension):
        first = node.generators[0]
        yield from _steps(first.iter, is_certain=is_certain)
        yield Evaluation(first, is_certain)
        children = [first.target, *first.ifs, *(child for child in children if child is not first)]
        certain = 0
    for number, child in enumerate(children):
        yield from _steps(child, is_certain=is_certain and number < certain)
    yield Evaluation(node, is_certain)


def can_be_quoted(text: str, source: Source, place: ast.expr) -> bool:
    """Before Python 3.12, an f-string's fields cannot hold every expression."""
    is_in_string = any(isinstance(outer, ast.FormattedValue) for outer in source.ancestors(place))
    return not (is_in_string and set(text) & set("\"'\\\n#"))


def fitted(text: str, source: Source, place: ast.expr) -> str:
    """An expression's code, bracketed if it must be to replace `place`."""
    parent = source.index.parent[place]
    node = parse(source.path, f"({text})", "eval").body
    is_atom = _is_atom(text if isinstance(parent, ast.Attribute) else f"{text} ", node)
    is_free = isinstance(parent, _TAKE_ANY_EXPRESSION) or (
        isinstance(parent, ast.Call) and place in parent.args
    )
    is_bare_tuple = isinstance(node, ast.Tuple) and not isinstance(parent, ast.Assign | ast.Return)
    is_plain = "\n" not in text and not is_bare_tuple and not isinstance(node, _ALWAYS_BRACKETED)
    is_in_string = any(isinstance(outer, ast.FormattedValue) for outer in source.ancestors(place))
    if not can_be_quoted(text, source, place):
        raise source.refusal(
            place, "quotes cannot go into this f-string", "Move the value to a variable first."
        )
    # The brackets of a lone generator argument are the call's own.
    is_atom &= not isinstance(place, ast.GeneratorExp)
    is_free &= not isinstance(place, ast.GeneratorExp)
    is_fit = (is_atom or (is_plain and is_free)) and not (is_in_string and text.startswith("{"))
    return text if is_fit else f"({text})"


def tight(code: str) -> str:
    """Bracketed unless it can be any part of a conditional expression as it is."""
    node = parse("", f"({code})", "eval").body
    is_loose = "\n" in code or isinstance(node, _ALWAYS_BRACKETED | ast.IfExp | ast.Lambda | ast.Tuple)
    return f"({code})" if is_loose and not _is_atom(f"{code} ", node) else code


def _is_atom(text: str, node: ast.expr) -> bool:
    """Whether an attribute that is written after the code belongs to all of it."""
    try:
        whole = parse("", f"{text}.x", "eval").body
    except Unparsed:
        return False
    return isinstance(whole, ast.Attribute) and ast.dump(whole.value) == ast.dump(node)
