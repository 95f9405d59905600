"""add_parameter and change_return_type, and renaming a parameter."""

import ast

from lsp_server.contracts.specs import NewParameter
from lsp_server.edits.refactoring import checks
from lsp_server.edits.refactoring.calls import Callers, callers_of, positional_names
from lsp_server.edits.refactoring.change import Change
from lsp_server.edits.refactoring.codebase import Codebase, Symbol
from lsp_server.edits.refactoring.lists import parameter_list
from lsp_server.edits.refactoring.reflection import signature_readers
from lsp_server.edits.refactoring.scopes import Function, parameters_of
from lsp_server.edits.refactoring.source import Source, dotted, last_name
from lsp_server.edits.refactoring.typing_names import annotation_for, check_default, expression

_PLAIN_TYPES = {
    "None": type(None),
    "bool": bool,
    "bytes": bytes,
    "float": int | float,
    "int": int,
    "str": str,
}


def add_parameter(codebase: Codebase, symbol: Symbol, new: NewParameter) -> Change:
    """It goes last, where it moves no argument."""
    change = Change()
    callers = callers_of(codebase, symbol, change, joins_namesakes=False)
    if new.default is not None:
        # Calls that stay as they are need no finding.
        change.unknowns += change.breaking
        change.breaking[:] = signature_readers(codebase, callers.uses)
    for source, function in callers.definitions:
        checks.refuse_variables_by_name(source, function)
        if taken := checks.clash(source, source.index.inner[function], new.name):
            raise checks.clash_refusal(source, taken, new.name)
        _declare(codebase, source, function, new, change)
        note_decorators(source, function, change, is_breaking=new.default is None)
    takes_any = any(function.args.kwarg for _, function in callers.definitions)
    most = max(len(positional_names(function)) for _, function in callers.definitions)
    is_bounded = not any(function.args.vararg for _, function in callers.definitions)
    for source, call, implicit in callers.calls:
        if is_bounded and len(call.args) + implicit > most:
            change.breaking.append(
                source.caveat(call, f"this call's extra argument would become `{new.name}`")
            )
        keywords = {keyword.arg for keyword in call.keywords}
        if takes_any and new.name in keywords:
            reason = f"a name clash: this call passes `{new.name}` among the extra keywords"
            raise source.refusal(call, reason, "Choose another name.")
        if takes_any and None in keywords:
            change.unknowns.append(source.caveat(call, f"`**` could pass `{new.name}` here"))
        if new.default is None and new.name not in keywords:
            change.breaking.append(source.caveat(call, f"this call has no value for `{new.name}`"))
    note_hidden_calls(symbol, callers, change, is_breaking=new.default is None)
    return change


def _declare(
    codebase: Codebase, source: Source, function: Function, new: NewParameter, change: Change
) -> None:
    text, arguments = new.name, function.args
    if new.annotation is not None:
        text += f": {annotation_for(codebase, source, function, new.annotation, change)}"
    if new.default is not None:
        check_default(codebase, source, function, new.default)
        # Otherwise an agent could have any code run, by asking for the tests.
        if any(isinstance(node, ast.Call) for node in ast.walk(expression(new.default))):
            change.breaking.append(
                source.caveat(function, "the default makes a call, which runs with the `def`")
            )
        text += (" = " if new.annotation else "=") + new.default.strip()
    needs_star = (
        new.default is None and bool(arguments.defaults) and not (arguments.vararg or arguments.kwonlyargs)
    )
    listed = parameter_list(source, function)
    for replacement in listed.adding(len(listed.items) - bool(arguments.kwarg), ["*"] * needs_star + [text]):
        change.replace(source.path, *replacement)


def rename_parameter(codebase: Codebase, parameter: Symbol, new: str) -> Change:
    change, old, owner = Change(), parameter.name, parameter.scope
    assert isinstance(owner.node, Function) and owner.parent
    symbol = Symbol(parameter.source, owner.parent.owner(owner.node.name), owner.node.name)
    callers = callers_of(codebase, symbol, change)
    for source, function in callers.definitions:
        nodes = parameter_and_uses(source, function, old)
        hiding = (source.index.scope[node].owner(new) for node in nodes)
        inner = next((scope for scope in hiding if scope not in source.index.inner[function].outward()), None)
        if (
            taken := inner.bindings[new][0]
            if inner
            else checks.clash(source, source.index.inner[function], new)
        ):
            raise checks.clash_refusal(source, taken, new)
        if function.name.startswith("test") or any(isinstance(node, ast.alias) for node in nodes):
            raise source.refusal(function, f"the name `{old}` has a meaning here", "Rename it by hand.")
        for start in (source.name_start(node, old) for node in nodes):
            change.replace(source.path, start, start + len(old), new)
        note_decorators(source, function, change, is_breaking=True)
    is_keyword = parameter.bindings[0] in (*owner.node.args.args, *owner.node.args.kwonlyargs)
    for source, call, _ in callers.calls if is_keyword else ():
        for keyword in call.keywords:
            if keyword.arg == new:
                raise checks.clash_refusal(source, keyword, new)
            if keyword.arg == old:
                start = source.span(call.func)[1]
                start = source.text.index(old, max(start, source.start(keyword)))
                change.replace(source.path, start, start + len(old), new)
            elif keyword.arg is None:
                change.breaking.append(source.caveat(call, f"`**` could pass `{old}` here"))
    note_hidden_calls(symbol, callers, change, is_breaking=is_keyword)
    return change


def parameter_and_uses(source: Source, function: Function, name: str) -> list[ast.AST]:
    """A parameter, then its uses."""
    checks.refuse_variables_by_name(source, function)
    parameters = {parameter.arg: parameter for parameter in parameters_of(function.args)}
    if name not in parameters:
        fix = f"Its parameters are: {', '.join(parameters) or 'none'}."
        raise source.refusal(function, f"`{function.name}` has no parameter `{name}`", fix)
    scope, nodes = source.index.inner[function], source.index.variables[name]
    uses = [node for node in nodes if source.owner(node, name) is scope and node is not parameters[name]]
    return [parameters[name], *uses]


def note_decorators(source: Source, function: Function, change: Change, *, is_breaking: bool) -> None:
    for decorator in checks.opaque_decorators(function):
        caveat = source.caveat(decorator, f"`@{last_name(decorator)}` may rely on the signature")
        (change.breaking if is_breaking else change.unknowns).append(caveat)


def note_hidden_calls(symbol: Symbol, callers: Callers, change: Change, *, is_breaking: bool) -> None:
    name, doubts = symbol.name, change.breaking if is_breaking else change.unknowns
    for source, node in callers.values:
        what = "its class" if name == "__init__" and last_name(node) != name else f"`{name}`"
        doubts.append(source.caveat(node, f"{what} is used as a value here"))
    for mention in callers.mentions:
        is_likely = mention.kind == "blind_lookup" and (symbol.scope.is_class or callers.uses.is_unique)
        if is_likely or mention.kind in ("lookup", "example"):
            what = "a doctest" if mention.kind == "example" else "a lookup by name"
            doubts.append(mention.caveat(f"{what} reaches `{name}`, and its calls are left alone"))
        elif mention.kind in ("text", "blind_lookup"):
            change.unknowns.append(mention.caveat(f"a string spells `{name}`; it may be used to look it up"))


def change_return_type(codebase: Codebase, symbol: Symbol, return_type: str) -> Change:
    """Only the annotation changes. Of overloads, it is the implementation's; of a property, the getter's."""
    change, source = Change(), symbol.source
    for function in checks.functions_of(symbol):
        if {"overload", "setter", "deleter"} & set(map(last_name, function.decorator_list)):
            continue
        text = annotation_for(codebase, source, function, return_type, change)
        if function.returns:
            change.replace(source.path, *source.span(function.returns), text)
        else:
            change.insert(source.path, parameter_list(source, function).end + 1, f" -> {text}")
        note_decorators(source, function, change, is_breaking=False)
        _note_other_returns(source, function, return_type.strip(), change)
    change.assumptions.append("Nothing reads the annotation at run time.")
    return change


def _note_other_returns(source: Source, function: Function, return_type: str, change: Change) -> None:
    expected = _PLAIN_TYPES.get(return_type)
    for node in ast.walk(function):
        if isinstance(node, ast.Return) and node.value and source.index.scope[node].node is function:
            if not isinstance(node.value, ast.Constant):
                what = dotted(node.value) or "this value"
                change.unknowns.append(
                    source.caveat(node, f"whether {what} is a {return_type} is not checked")
                )
            elif isinstance(expected, type | type(int | str)) and not isinstance(node.value.value, expected):
                change.unknowns.append(source.caveat(node, f"this returns a value that is no {return_type}"))
