"""The guards that a view's class declares: decorators, mixins, permission classes and overridden hooks."""

from collections.abc import Iterator
from typing import NamedTuple

from lsp_server.engine.access.execution import members
from lsp_server.engine.access.execution.summaries import Goal, Known
from lsp_server.engine.access.execution.values import Tag, Value, an_object
from lsp_server.engine.access.execution.worlds import UNREADABLE
from lsp_server.engine.access.execution.wrappers import listed_values
from lsp_server.engine.access.guards.layers import Combination, run
from lsp_server.engine.access.guards.verdicts import NO_GUARD, Verdict, framework_frame, verdict_in
from lsp_server.engine.access.vocabulary import guard_row, has_word, is_no_guard
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, instructions, scope, signature
from lsp_server.engine.resolve.routes.endpoints import Layer, LayerKind, Place
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.mentions import written_callee
from lsp_server.engine.resolve.routes.values import (
    Closure,
    Made,
    Object,
    Table,
    Values,
    at_key,
    library_name,
    strings,
)
from lsp_server.engine.resolve.symbols import Class, Lib, Unit, const

_HANDLERS = frozenset(("get", "head", "post", "put", "patch", "delete", "options"))
_HOOKS = {
    "dispatch": Goal.VIEW,
    "dispatch_request": Goal.VIEW,
    "_iter": Goal.VIEW,
    "initial": Goal.RETURN,
    "check_permissions": Goal.RETURN,
    "prepare": Goal.RETURN,
    "test_func": Goal.TRUE,
}


class ClassGuards(NamedTuple):
    layers: tuple[Layer, ...] = ()
    unapplied: tuple[Layer, ...] = ()
    """Mixins that come after the view's base, whose `dispatch` never calls theirs."""
    hooks: tuple[tuple[str, Unit], ...] = ()
    """The methods that run before the handler."""
    permissions: tuple[Layer, ...] | None = None
    """REST framework's, unless it leaves them to the settings."""


def view_instance(view_class: Unit) -> Value:
    return an_object(Tag.CONTEXT, (Object(view_class),))


@remembered(on_cycle=ClassGuards())
def class_guards(program: Program, view: Unit, method: str) -> ClassGuards:
    layers = [
        layer for one in classes.ancestors(program, view) for layer in _decorators(program, one, method)
    ]
    for name in ("decorators", "method_decorators"):
        layers += reversed(_listed(program, view, name, "wrapper", method) or ())
    place, unapplied, is_served = definition_of(program, view), list[Layer](), False
    for base in classes.library_bases(program, view):
        last = base.rpartition(".")[2]
        if guard_row(base) or (not is_no_guard(base) and (has_word("guard", last) or base[0] != "?")):
            (unapplied if is_served else layers).append(Layer("middleware", last, (Lib(base),), place))
        is_served |= base.startswith("django.views.") and last.endswith("View")
    hooks = [
        (name, unit) for name in _HOOKS if name != method and (unit := classes.method(program, view, name))
    ]
    permissions = _listed(program, view, "permission_classes", "permission", method)
    if chooser := classes.method(program, view, "get_permissions"):
        permissions = [Layer("permission", "get_permissions", (), definition_of(program, chooser))]
    return ClassGuards(
        tuple(layers), tuple(unapplied), tuple(hooks), None if permissions is None else tuple(permissions)
    )


def hook_verdict(program: Program, view: Unit, name: str, known: Known) -> Verdict:
    """Many views add only handlers to their base, and so share its verdict."""
    while (base := _plain_base(program, view)) and classes.member(program, base, name, None):
        view = base
    return _hook_verdict(program, view, name, known)


@remembered()
def _plain_base(program: Program, view: Unit) -> Unit | None:
    """Its only base, if it overrides nothing of that but handlers, and sets no variable."""
    head, bases, own = (
        signature(program, view),
        classes.ancestors(program, view)[1:],
        scope(program, view).bindings,
    )
    if head is None or len(head.bases) != 1 or not bases:
        return None
    is_plain = all(
        name in _HANDLERS
        or (bindings[0].kind == "function" and not classes.member(program, bases[0], name, None))
        for name, bindings in own.items()
    )
    return bases[0] if is_plain else None


@remembered(on_cycle=NO_GUARD)
def _hook_verdict(program: Program, view: Unit, name: str, known: Known) -> Verdict:
    frame = framework_frame(program, known)
    method = members.member(frame, 0, view_instance(view), Object(view), name)
    return verdict_in(frame, run(frame, method, _HOOKS[name]) if method else UNREADABLE)


@remembered(persistent=True)
def definition_of(program: Program, unit: Unit) -> Place:
    """The instruction that stands at its name."""
    head = signature(program, unit)
    parent = Unit(unit.path, head.parent or "") if head else unit
    code = instructions(program, parent)
    found = (n for n, one in enumerate(code) if one.name == unit.name and one.op in (Op.FUNCTION, Op.CLASS))
    return parent, next(found, 0)


def _decorators(program: Program, owner: Unit, method: str) -> list[Layer]:
    """Those of a class that wrap its `dispatch` or this method, outermost first."""
    head = signature(program, owner)
    if head is None or not head.decorators:
        return []
    (parent, index), found = definition_of(program, owner), list[Layer]()
    evaluator = Evaluator(program, parent)
    while (index := index + 1) < len(evaluator.code) and evaluator.code[index].op is Op.DECORATE:
        decorator = evaluator.code[index].args[0]
        found += _of_decorator(evaluator, decorator, (parent, index), method)
    return found[::-1]


def _of_decorator(evaluator: Evaluator, index: int, place: Place, method: str) -> Iterator[Layer]:
    values, name = evaluator.value(index), written_callee(evaluator.code, evaluator.code[index])
    made = next((one for one in values if isinstance(one, Made)), None)
    if made and name == "method_decorator":
        if {"dispatch", method}.intersection(strings(made.arguments.pick([1, "name"]))):
            for one in reversed(listed_values(made.arguments.pick([0, "decorator"]))):
                yield Layer("wrapper", name_of(one), one, place)
    elif has_word("guard", name):
        yield Layer("wrapper", name, values, place)


def _listed(program: Program, view: Unit, name: str, kind: LayerKind, method: str) -> list[Layer] | None:
    found = classes.member(program, view, name, None)
    if found is None:
        return None
    evaluator = Evaluator(program, found.owner)
    values = evaluator.member((Class(view),), name)
    if any(isinstance(one, Table) and one.is_mapping for one in values):
        values = tuple(one for one in at_key(values, (const(method),)) if isinstance(one, Table))
    bound = (n for n, one in enumerate(evaluator.code) if one.op is Op.BIND and one.name == name)
    place = found.owner, next(bound, 0)
    if evaluator.code[place[1]].op is not Op.BIND:
        return None
    items, table = listed_values(values), evaluator.code[evaluator.code[place[1]].args[0]]
    if kind == "permission" and table.op is Op.BUILD and not table.labels:
        items = [_combined(evaluator, one) for one in table.args]
    return [Layer(kind, name_of(one) or name, one, place) for one in items]


def _combined(evaluator: Evaluator, index: int) -> Values:
    one = evaluator.code[index]
    if one.op is Op.BINARY and one.name in ("&", "|"):
        return (Combination(one.name, tuple([_combined(evaluator, part) for part in one.args])),)
    return evaluator.value(index)


def name_of(values: Values) -> str:
    for one in values:
        if isinstance(one, Combination):
            return f" {one.operator} ".join(map(name_of, one.parts))
        if isinstance(one, Lib):
            return library_name(one).rpartition(".")[2]
        if isinstance(one, Closure):
            return one.unit.name.partition(".")[0]
        if isinstance(one, Class | Object):
            return one.unit.short_name
    return ""
