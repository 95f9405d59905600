"""What stands before a dot: the engine's types for the expressions of a syntax tree."""

import ast

from lsp_server.edits.refactoring.codebase import Codebase
from lsp_server.edits.refactoring.scopes import Function, NameScope, parameters_of
from lsp_server.edits.refactoring.source import Source, class_around, dotted, last_name
from lsp_server.engine.api import Class, Lib, Type, Variable

_LITERALS = {
    ast.JoinedStr: "str", ast.List: "list", ast.ListComp: "list", ast.Tuple: "tuple", ast.Set: "set",
    ast.SetComp: "set", ast.Dict: "dict", ast.DictComp: "dict",
}  # fmt: skip

_Types = tuple[Type, ...]


def types_of(codebase: Codebase, source: Source, node: ast.AST) -> _Types:
    """Alternatives. Empty where any of them is not known."""
    return _complete(_of_expression(codebase, source, node))


def callees_of(codebase: Codebase, source: Source, call: ast.Call) -> _Types:
    return _complete(_of_callee(codebase, source, call.func))


def types_of_parameter(codebase: Codebase, source: Source, parameter: ast.arg) -> _Types:
    scope = source.index.scope[parameter]
    assert isinstance(scope.node, Function)
    position = parameters_of(scope.node.args).index(parameter)
    return _complete(codebase.resolver.parameter(codebase.unit(source, scope), position))


def _complete(types: _Types) -> _Types:
    return types if all(one.is_known for one in types) else ()


def _of_expression(codebase: Codebase, source: Source, node: ast.AST) -> _Types:
    resolver = codebase.resolver
    if type(node) in _LITERALS:
        return (Type(Lib(_LITERALS[type(node)]), True),)
    if (meaning := codebase.meaning(source, node)) and not any(isinstance(one, Variable) for one in meaning):
        return resolver.of_meaning(meaning)
    match node:
        case ast.Constant():
            return (Type.of_constant(node.value),)
        case ast.Name() if _is_in_a_named_scope(owner := source.owner(node, node.id)):
            return resolver.variable(codebase.unit(source, owner), node.id)
        case ast.Attribute():
            return resolver.attribute(_of_expression(codebase, source, node.value), node.attr)
        case ast.Subscript() if not isinstance(node.slice, ast.Slice):
            return resolver.item(_of_expression(codebase, source, node.value))
        case ast.IfExp() | ast.BoolOp():
            sides = node.values if isinstance(node, ast.BoolOp) else [node.body, node.orelse]
            return tuple([one for side in sides for one in _of_expression(codebase, source, side)])
        case ast.Call():
            return _of_call(codebase, source, node)
    return (Type(),)


def _is_in_a_named_scope(owner: NameScope) -> bool:
    """The engine counts a comprehension's variables among those of the function around it."""
    if isinstance(owner.node, ast.Module | ast.ClassDef | Function):
        return True
    named = (
        one.node for one in owner.outward() if isinstance(one.node, ast.Lambda | ast.ClassDef | Function)
    )
    return isinstance(next(named, None), Function)


def _of_callee(codebase: Codebase, source: Source, node: ast.expr) -> _Types:
    if isinstance(node, ast.Attribute):
        return codebase.resolver.method(_of_expression(codebase, source, node.value), node.attr)
    return _of_expression(codebase, source, node)


def _of_call(codebase: Codebase, source: Source, call: ast.Call) -> _Types:
    resolver, callees = codebase.resolver, _of_callee(codebase, source, call.func)
    if dotted(call.func) == "super" and (scope := class_around(source, call)):
        return (Type(Class(codebase.unit(source, scope)), True),)
    if dotted(call.func) == "type" and len(call.args) == 1:
        return resolver.attribute(_of_expression(codebase, source, call.args[0]), "__class__")
    is_typing = isinstance(atom := callees[0].atom, Lib) and atom.name.startswith("typing")
    if is_typing and last_name(call) == "cast" and len(call.args) == 2:
        within = codebase.unit(source, source.index.scope[call])
        return resolver.annotated(within, resolver.annotation(ast.unparse(call.args[0])))
    return resolver.result(callees)
