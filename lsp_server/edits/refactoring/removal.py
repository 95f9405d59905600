"""remove_parameter."""

import ast

from lsp_server.edits.refactoring import checks, layout
from lsp_server.edits.refactoring.calls import Callers, callers_of, positional_names
from lsp_server.edits.refactoring.change import Change
from lsp_server.edits.refactoring.codebase import Codebase, Symbol
from lsp_server.edits.refactoring.constructions import Call
from lsp_server.edits.refactoring.hoisting import earlier_operands
from lsp_server.edits.refactoring.lists import argument_list, parameter_list
from lsp_server.edits.refactoring.reflection import found_by_convention, signature_readers
from lsp_server.edits.refactoring.scopes import Function, defaults_of, parameters_of
from lsp_server.edits.refactoring.signatures import note_decorators, note_hidden_calls, parameter_and_uses
from lsp_server.edits.refactoring.source import Source, last_name


def remove_parameter(codebase: Codebase, symbol: Symbol, name: str) -> Change:
    change = Change()
    callers = callers_of(codebase, symbol, change)
    position, spellings = _spellings(symbol, callers, name)
    # The keyword of a positional-only parameter belongs to `**`.
    keywords = {
        spelling
        for function, spelling in spellings.items()
        if spelling not in (one.arg for one in function.args.posonlyargs)
    }
    arguments = ((call, _argument(call, name, keywords, position, change)) for call in callers.calls)
    removed = {call: argument for call, argument in arguments if argument}
    # A parameter that is only handed on to itself, as to `super()`, is not in use.
    handed_on = set(checks.walk(one for one in removed.values() if not checks.has_effects(one)))
    for source, function in callers.definitions:
        parameter, *others = parameter_and_uses(source, function, spellings[function])
        for use in (one for one in others if one not in handed_on):
            reason = f"the parameter `{spellings[function]}` is still in use"
            raise source.refusal(use, reason, "Remove that use first.")
        _undeclare(source, function, parameter, change)
        note_decorators(source, function, change, is_breaking=True)
    for (source, call, _), argument in removed.items():
        if checks.has_effects(argument):
            _keep_effects(source, argument, name, change)
        listed = argument_list(source, call)
        change.replace(source.path, *listed.without(listed.position(argument)))
    note_hidden_calls(symbol, callers, change, is_breaking=True)
    change.breaking += [
        *signature_readers(codebase, callers.uses),
        *found_by_convention(symbol, callers.uses),
    ]
    change.assumptions.append("No attribute, item or operator in a removed argument has a side effect.")
    return change


def _spellings(symbol: Symbol, callers: Callers, name: str) -> tuple[int | None, dict[Function, str]]:
    """Its position, None if it is keyword-only, and what each override calls it."""
    parameter_and_uses(symbol.source, symbol.functions[-1], name)
    own = positional_names(symbol.functions[-1])
    position, spellings = own.index(name) if name in own else None, {}
    for source, function in callers.definitions:
        names = positional_names(function)
        is_renamed = name not in (one.arg for one in parameters_of(function.args)) and len(names) == len(own)
        spelling = spellings[function] = names[position] if is_renamed and position is not None else name
        parameter = parameter_and_uses(source, function, spelling)[0]
        is_static = "staticmethod" in map(last_name, function.decorator_list)
        is_receiver = symbol.scope.is_class and not is_static and names[:1] == [spelling]
        if is_receiver or parameter in (function.args.vararg, function.args.kwarg):
            raise source.refusal(parameter, f"`{name}` is not an ordinary parameter", "Remove it by hand.")
        if position != (names.index(spelling) if spelling in names else None) or (
            spelling != name and spelling in own
        ):
            raise source.refusal(
                parameter, f"`{name}` has another position here", "Make the signatures agree."
            )
    return position, spellings


def _undeclare(source: Source, function: Function, parameter: ast.AST, change: Change) -> None:
    if (default := defaults_of(function.args).get(getattr(parameter, "arg", ""))) and checks.has_effects(
        default
    ):
        raise source.refusal(default, "its default may have side effects", "Make it a plain value first.")
    listed = parameter_list(source, function)
    first = last = listed.position(parameter)
    last += function.args.posonlyargs == [parameter]
    first -= function.args.kwonlyargs == [parameter] and not function.args.vararg
    change.replace(source.path, *listed.without(first, last))


def _argument(
    call: Call, name: str, keywords: set[str], position: int | None, change: Change
) -> ast.expr | None:
    source, node, implicit = call
    if named := next((keyword.value for keyword in node.keywords if keyword.arg in keywords), None):
        return named
    leading = [] if position is None else node.args[: position - implicit + 1]
    if any(isinstance(argument, ast.Starred) for argument in leading):
        change.breaking.append(source.caveat(node, f"`*` may pass `{name}` here, and cannot be updated"))
    elif position is not None and len(leading) > position - implicit:
        return leading[-1]
    elif keywords and any(keyword.arg is None for keyword in node.keywords):
        change.breaking.append(source.caveat(node, f"`**` may pass `{name}` here, and cannot be updated"))
    return None


def _keep_effects(source: Source, argument: ast.expr, name: str, change: Change) -> None:
    """The argument becomes a statement, if it is the first thing that its line does."""
    statement = source.statement_of(argument)
    is_first = earlier_operands(source, argument) == [] and not isinstance(statement, ast.Assert)
    if not (
        is_first and isinstance(argument, ast.Call | ast.Await) and layout.starts_line(source, statement)
    ):
        reason = f"the argument for `{name}` may have side effects, which would be lost"
        raise source.refusal(argument, reason, "Move it to a statement of its own first.")
    code = source.code(argument)
    line = f"{layout.indent_of(source, statement)}{f'({code})' if chr(10) in code else code}\n"
    change.insert(source.path, source.line_start(statement.lineno), line)
