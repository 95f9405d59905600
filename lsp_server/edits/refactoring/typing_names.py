"""Annotations and defaults that are written into a definition, and the names that they need."""

import ast
import builtins
import typing

from lsp_server.edits.refactoring.change import Change, Refusal
from lsp_server.edits.refactoring.checks import has_effects
from lsp_server.edits.refactoring.codebase import Codebase
from lsp_server.edits.refactoring.lists import import_list
from lsp_server.edits.refactoring.source import Source, Unparsed, first_line, is_docstring, parse
from lsp_server.edits.refactoring.uses import is_starred

_NOT_IN_A_SIGNATURE = ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom | ast.Starred


def expression(text: str) -> ast.expr:
    """Refuses whatever would not stay one expression when put among parameters."""
    try:
        node: ast.expr = parse("", text.strip(), "eval").body
        call = parse("", f"f({text}, 0)", "eval").body
        is_one = isinstance(call, ast.Call) and list(map(ast.dump, call.args[:-1])) == [ast.dump(node)]
        if is_one and not any(isinstance(inner, _NOT_IN_A_SIGNATURE) for inner in ast.walk(node)):
            return node
    except Unparsed:
        pass
    raise Refusal(f"{text!r} is not one Python expression.", 'Write it as in code, such as "None".')


def check_default(codebase: Codebase, source: Source, definition: ast.stmt, text: str) -> None:
    for name in _names(expression(text)):
        if not is_ready(codebase, source, definition, name):
            reason = f"`{name}` has no value where the default is evaluated"
            raise source.refusal(definition, reason, "Import or define it above, or quote it if it is text.")


def annotation_for(
    codebase: Codebase, source: Source, definition: ast.stmt, text: str, change: Change
) -> str:
    """Imports what it needs from `typing`, and is quoted if it names something that is defined later."""
    node, text = expression(text), text.strip()
    late = [name for name in _names(node) if not is_ready(codebase, source, definition, name)]
    scope = source.index.scope[definition]
    missing = [one for one in late if one not in scope.owner(one).bindings]
    if unknown := [name for name in missing if name not in typing.__all__]:
        raise source.refusal(
            definition, f"this file does not know the type `{unknown[0]}`", "Import it first."
        )
    if missing:
        _import_from_typing(source, definition, missing, change)
    if has_lazy_annotations(source) or (late == missing and _can_be_evaluated(node)):
        return text
    return f'"{text}"' if '"' not in text and "\\" not in text else repr(text)


def _can_be_evaluated(annotation: ast.expr) -> bool:
    """`"Node" | None` fails when the `def` runs."""
    unions = (node for node in ast.walk(annotation) if isinstance(node, ast.BinOp))
    sides = [side for union in unions for side in (union.left, union.right)]
    is_text = any(isinstance(side, ast.Constant) and side.value is not None for side in sides)
    return not is_text and not has_effects(annotation)


def has_lazy_annotations(source: Source) -> bool:
    aliases = (alias for alias in source.index.imports if alias.name == "annotations")
    return any(getattr(source.index.parent[alias], "module", "") == "__future__" for alias in aliases)


def is_ready(codebase: Codebase, source: Source, statement: ast.stmt, name: str) -> bool:
    """Whether a name has a value by the time that a statement runs."""
    scope = source.index.scope[statement]
    owner = scope.owner(name)
    runs_later = owner is not scope and any(not one.is_class for one in scope.outward() if one.parent)
    for binding in owner.bindings.get(name, ()):
        holder = source.statement_of(binding)
        is_above = isinstance(binding, ast.arg) or source.end(holder) <= source.start(statement)
        if (is_above or runs_later) and not source.is_for_type_checkers(binding):
            return True
    return name not in owner.bindings and (hasattr(builtins, name) or is_starred(codebase, source.path, name))


def _names(node: ast.expr) -> list[str]:
    every = list(ast.walk(node))
    own = {one.arg for one in every if isinstance(one, ast.arg)}
    own |= {one.id for one in every if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)}
    return sorted({one.id for one in every if isinstance(one, ast.Name)} - own)


def _import_from_typing(source: Source, definition: ast.stmt, names: list[str], change: Change) -> None:
    above = [statement for statement in source.tree.body if source.end(statement) <= source.start(definition)]
    for statement in above:
        if isinstance(statement, ast.ImportFrom) and statement.module == "typing" and not statement.level:
            for replacement in import_list(source, statement).adding(len(statement.names), names):
                change.replace(source.path, *replacement)
            return
    first = next(
        statement
        for statement in source.tree.body
        if not is_docstring(statement) and getattr(statement, "module", "") != "__future__"
    )
    gap = "" if isinstance(first, ast.Import | ast.ImportFrom) else "\n\n"
    line = f"from typing import {', '.join(names)}\n{gap}"
    change.insert(source.path, source.line_start(first_line(first)), line)
