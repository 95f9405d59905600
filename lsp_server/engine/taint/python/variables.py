"""Variables that outlive a call: those of modules and classes, and those that closures capture."""

from collections.abc import Hashable

from msgspec.structs import replace

from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.names import Meaning
from lsp_server.engine.resolve.program import Program, listed, scope, signature
from lsp_server.engine.resolve.symbols import Func, Instance, Lib, Unit, Variable
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import Definition, External, HeapObject
from lsp_server.engine.taint.domain.slots import Slot, Storage
from lsp_server.engine.taint.domain.values import (
    ANYTHING,
    NOTHING,
    UNKNOWN,
    Ref,
    Value,
    constant,
    join,
    join_all,
    or_unknown,
)
from lsp_server.engine.taint.python import objects, sources

_ASSIGNED = "assigned"


def value_of(frame: Frame, meaning: Meaning) -> Value:
    value = NOTHING
    for atom in meaning:
        if isinstance(atom, Variable):
            value = join(value, _variable(frame, atom))
        elif isinstance(atom, Lib):
            value = join(value, frame.load_from_library(atom.name, None))
        elif isinstance(atom, Func) and (wrapped := _wrapped_as(frame.program, atom.unit)):
            found = initial_value(frame, wrapped.owner, wrapped.name)
            value = join(value, found if frame.pointees(found) else Value((atom,)))
        else:
            value = join(value, Value((atom,)))
    return value if value.atoms else UNKNOWN


def load_global(frame: Frame, name: str) -> Value:
    program, path = frame.program, frame.unit.path
    return _fixed_global(program, path, name) or value_of(frame, names.global_name(program, path, name))


@remembered()
def _fixed_global(program: Program, path: str, name: str) -> Value | None:
    """Most globals are a module, a class or a plain function, which are the same in every frame."""
    meaning = names.global_name(program, path, name)
    for atom in meaning:
        if isinstance(atom, Variable) or (isinstance(atom, Func) and _wrapped_as(program, atom.unit)):
            return None
        rows = program.library.behaviour(atom.name) if isinstance(atom, Lib) else None
        if rows and (rows.attribute or rows.attribute_sources):
            return None
    return Value(meaning) if meaning else UNKNOWN


def assign(frame: Frame, owner: Unit, name: str, value: Value) -> None:
    """This function reads back what it assigned, until it calls another."""
    frame.store(Storage(owner, False, (name,)), value, is_initial=frame.unit == owner)
    frame.initial.setdefault(_ASSIGNED, HeapObject(ANYTHING, {}))
    objects.write(frame, Value((Ref(_ASSIGNED),)), [(owner, name)], value)


def forget_assignments(frame: Frame) -> None:
    if obj := frame.state.objects.get(_ASSIGNED):
        fields = {key: join(value, UNKNOWN) for key, value in obj.fields.items()}
        frame.put(Ref(_ASSIGNED), replace(obj, fields=fields))


def assigned_from_outside(frame: Frame, owner: Unit, name: str) -> Value:
    """A member that the body of its module or class does not define."""
    return _variable(frame, Variable(owner, name)) if listed(frame.program, "stored", name) else NOTHING


def initial_value(frame: Frame, owner: Unit, key: Hashable, slot: Slot | None = None) -> Value:
    """What the body of `owner` leaves in a variable, or as `(name,)` in a field of `self`."""
    slot = slot or Storage(owner, False, (key,))
    for follows_calls in (True, False):
        definition = Definition(owner, key, follows_calls)
        if (initial := frame.initial_value(definition)) is not None:
            value = External(slot, ANYTHING, definition).value(Value(initial.value.atoms), slot)
            holds_data = initial.value.taints and type(key) is str
            return objects.with_slot(frame, value, slot) if holds_data else value
    return NOTHING


def _variable(frame: Frame, variable: Variable) -> Value:
    owner, name = variable.owner, variable.name
    own = frame.deref(Ref(_ASSIGNED)).fields.get((owner, name), UNKNOWN)
    if ANYTHING not in own.atoms:
        return frame.current(own)
    literal, may_change = _literal(frame.program, variable)
    value = literal or initial_value(frame, owner, name)
    if may_change:
        value = objects.with_slot(frame, or_unknown(value), Storage(owner, False, (name,)))
    elif Instance in map(type, value.atoms):
        value = objects.with_slot(frame, value, Storage(owner, False, (name,)))
    if frame.library.has_users_rows:
        value = sources.of_variable(frame, owner, name, value)
    return frame.current(value if own is UNKNOWN else join(own, value))


@remembered(persistent=True)
def _literal(program: Program, variable: Variable) -> tuple[Value | None, bool]:
    """Its value where only literals are assigned to it, and whether other code assigns it too."""
    own = scope(program, variable.owner)
    bindings = own.bindings.get(variable.name, ())
    may_change = variable.name in own.rebound or bool(listed(program, "stored", variable.name))
    if bindings and all(binding.kind == "constant" for binding in bindings):
        return join_all(constant(binding.value) for binding in bindings), may_change
    return None, may_change


@remembered()
def _wrapped_as(program: Program, unit: Unit) -> Variable | None:
    """The variable that holds the function, where a decorator of the workspace may have replaced it."""
    head = signature(program, unit)
    if head is None or not head.decorators or classes.method_kind(head) != "plain":
        return None
    within = names.enclosing(unit, head)
    for decorator in head.decorators:
        meaning = names.dotted_name(program, within, classes.decorator_name(decorator))
        if any(not isinstance(atom, Lib) for atom in meaning):
            return Variable(within, unit.short_name)
    return None
