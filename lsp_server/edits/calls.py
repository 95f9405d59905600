"""The calls of a function, and how their arguments meet its parameters."""

import ast
from dataclasses import dataclass
from typing import NamedTuple

from lsp_server.analysis.program import classes
from lsp_server.analysis.program.symbols import Class
from lsp_server.edits.change import Change
from lsp_server.edits.checks import functions_of
from lsp_server.edits.codebase import Codebase, Symbol
from lsp_server.edits.mentions import Mention, find_mentions
from lsp_server.edits.receivers import class_around, kinds_of
from lsp_server.edits.scopes import Function
from lsp_server.edits.source import Source, dotted, is_dunder, last_name
from lsp_server.edits.survey import survey
from lsp_server.edits.uses import Carriers, Use, Uses, find_uses_by_any_name

_PROPERTIES = frozenset({"property", "cached_property", "setter", "getter", "deleter"})


class Call(NamedTuple):
    source: Source
    node: ast.Call
    implicit: int = 0
    """1 where `self` or `cls` is passed without being written among the arguments."""


@dataclass(frozen=True)
class Callers:
    definitions: list[tuple[Source, Function]]
    """The function, its overloads, and the methods that it overrides or that override it."""
    calls: list[Call]
    values: list[Use]
    """Where it is passed around or replaced, so that the calls are out of sight."""
    uses: Uses
    mentions: list[Mention]


def callers_of(codebase: Codebase, symbol: Symbol, change: Change) -> Callers:
    functions = functions_of(symbol)
    decorators = {last_name(one) for function in functions for one in function.decorator_list}
    is_constructor = symbol.scope.is_class and symbol.name == "__init__"
    if decorators & _PROPERTIES or (is_dunder(symbol.name) and not is_constructor):
        reason = f"Python itself calls `{symbol.name}`, with fixed arguments"
        raise symbol.source.refusal(functions[0], reason, "Leave its parameters as they are.")
    if is_constructor:
        return _constructions(codebase, symbol, change)
    found = survey(codebase, symbol, change, by_any_name=True)
    symbols = found.uses.symbols if found.family else [symbol]
    definitions = [(one.source, function) for one in symbols for function in functions_of(one)]
    calls, values = [], []
    for use in found.uses.code:
        source, node = use
        if use.call and found.family and "staticmethod" not in decorators:
            is_bound = isinstance(node, ast.Attribute) and (
                "classmethod" in decorators or not _is_class(codebase, source, node.value)
            )
            calls.append(Call(source, use.call, int(is_bound)))
        elif use.call:
            calls.append(Call(source, use.call))
        elif use not in found.uses.imports and use not in definitions:
            values.append(use)
    return Callers(definitions, calls, values, found.uses, found.mentions)


def _is_class(codebase: Codebase, source: Source, node: ast.expr) -> bool:
    return any(not kind.is_instance for kind in kinds_of(codebase, source, node))


def _constructions(codebase: Codebase, symbol: Symbol, change: Change) -> Callers:
    """`__init__` is called through its class, the classes that inherit it, and `super()`."""
    program, unit = codebase.program, codebase.unit(symbol.source, symbol.scope)
    found = Callers([(symbol.source, function) for function in symbol.functions], [], [], Uses(), [])

    def reaches(start: object, *, skip: bool = False) -> bool:
        if not isinstance(start, Class):
            return False
        member = classes.member(program, start.unit, "__init__", start.unit if skip else None)
        return member is not None and member.owner == unit

    for heir in (unit, *codebase.descendants(unit)):
        source, scope = codebase.source(heir.path), codebase.scope(heir)
        if not (scope and scope.parent):
            continue
        if reaches(Class(heir)):
            _class_calls(codebase, Symbol(source, scope.parent, heir.short_name), found, change)
            keywords = getattr(scope.node, "keywords", ())
            if (
                keywords
                or classes.member(program, heir, "__new__", None)
                or classes.library_bases(program, heir)
            ):
                change.breaking.append(
                    source.remark(scope.node, "other code has a say in constructing this class")
                )
        elif heir != unit and len(getattr(scope.node, "bases", ())) > 1:
            change.breaking.append(source.remark(scope.node, "with several bases, `super()` may reach it"))
        for call in (node for node in ast.walk(scope.node) if isinstance(node, ast.Call)):
            callee = call.func
            if isinstance(callee, ast.Attribute) and callee.attr == "__init__":
                is_super = isinstance(callee.value, ast.Call) and dotted(callee.value.func) == "super"
                kinds = kinds_of(codebase, source, callee.value)
                if any(reaches(kind.atom, skip=is_super) for kind in kinds):
                    found.calls.append(Call(source, call, int(kinds[0].is_instance)))
            elif class_around(source, call) is scope:
                kinds = kinds_of(codebase, source, callee)
                if any(reaches(kind.atom) and not kind.is_instance for kind in kinds):
                    found.calls.append(Call(source, call, 1))
    found.calls[:] = dict.fromkeys(found.calls)
    return found


def _class_calls(codebase: Codebase, symbol: Symbol, found: Callers, change: Change) -> None:
    if symbol.scope.is_class:
        change.breaking.append(
            symbol.source.remark(symbol.bindings[0], "the uses of an inner class are not known")
        )
        return
    uses = find_uses_by_any_name(codebase, symbol, change)
    found.mentions.extend(find_mentions(codebase, symbol, uses, Carriers(codebase, symbol).holds))
    for use in uses.code:
        if use.call:
            found.calls.append(Call(use.source, use.call, 1))
        elif use.is_read and not _only_names_the_class(use):
            found.values.append(use)


def _only_names_the_class(use: Use) -> bool:
    source, node = use
    if isinstance(source.index.parent[node], ast.Attribute | ast.ClassDef):
        return True
    for outer in source.ancestors(node):
        if isinstance(outer, ast.Call):
            return dotted(outer.func) in ("isinstance", "issubclass", "super")
        if any(node is getattr(outer, role, None) for role in ("annotation", "returns", "type")):
            return True
        node = outer
    return False


def is_spread(call: ast.Call) -> bool:
    return any(isinstance(one, ast.Starred) for one in call.args) or any(not one.arg for one in call.keywords)


def positional_names(function: Function) -> list[str]:
    return [parameter.arg for parameter in (*function.args.posonlyargs, *function.args.args)]
