"""The calls of a function, and how their arguments meet its parameters."""

import ast
from dataclasses import dataclass

from lsp_server.edits.refactoring.change import Change
from lsp_server.edits.refactoring.checks import functions_of
from lsp_server.edits.refactoring.codebase import Codebase, Symbol
from lsp_server.edits.refactoring.constructions import Call, Constructions
from lsp_server.edits.refactoring.members import Family
from lsp_server.edits.refactoring.mentions import Mention
from lsp_server.edits.refactoring.receivers import types_of
from lsp_server.edits.refactoring.scopes import Function
from lsp_server.edits.refactoring.source import Source, is_dunder, last_name
from lsp_server.edits.refactoring.survey import survey
from lsp_server.edits.refactoring.uses import Use, Uses

_PROPERTIES = frozenset({"property", "cached_property", "setter", "getter", "deleter"})


@dataclass(frozen=True)
class Callers:
    definitions: list[tuple[Source, Function]]
    """The function, its overloads, and the methods that it overrides or that override it."""
    calls: list[Call]
    values: list[Use]
    """Where it is passed around or replaced, so that the calls are out of sight."""
    uses: Uses
    mentions: list[Mention]


def callers_of(
    codebase: Codebase, symbol: Symbol, change: Change, *, joins_namesakes: bool = True
) -> Callers:
    functions = functions_of(symbol)
    decorators = {last_name(one) for function in functions for one in function.decorator_list}
    is_constructor = symbol.scope.is_class and symbol.name == "__init__"
    if decorators & _PROPERTIES or (is_dunder(symbol.name) and not is_constructor):
        reason = f"Python itself calls `{symbol.name}`, with fixed arguments"
        raise symbol.source.refusal(functions[0], reason, "Leave its parameters as they are.")
    if is_constructor:
        made = Constructions(codebase, symbol, change)
        own = [(symbol.source, function) for function in functions]
        return Callers(own, list(made.calls), made.values, Uses(), made.mentions)
    found = survey(codebase, symbol, change, by_any_name=True, joins_namesakes=joins_namesakes)
    symbols = found.uses.symbols if found.family else [symbol]
    definitions = [(one.source, function) for one in symbols for function in one.functions]
    calls, values = [], []
    for use in found.uses.code:
        source, node = use
        if use.call and found.family and "staticmethod" not in decorators:
            is_bound = isinstance(node, ast.Attribute) and (
                "classmethod" in decorators or not _is_class(codebase, found.family, source, node.value)
            )
            calls.append(Call(source, use.call, int(is_bound)))
        elif use.call:
            calls.append(Call(source, use.call))
        elif use not in found.uses.imports and use not in definitions:
            values.append(use)
    return Callers(definitions, calls, values, found.uses, found.mentions)


def _is_class(codebase: Codebase, family: Family, source: Source, node: ast.expr) -> bool:
    """Whether it is one of the family's classes. Any other class would be an instance of a metaclass."""
    kinds = types_of(codebase, source, node)
    return any(not one.is_instance and getattr(one.atom, "unit", None) in family.units for one in kinds)


def is_spread(call: ast.Call) -> bool:
    return any(isinstance(one, ast.Starred) for one in call.args) or any(not one.arg for one in call.keywords)


def positional_names(function: Function) -> list[str]:
    return [parameter.arg for parameter in (*function.args.posonlyargs, *function.args.args)]
