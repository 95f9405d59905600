"""Reading and assigning attributes."""

from lsp_server.engine.frameworks import orm
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes, imports, names
from lsp_server.engine.resolve.program import Program, listed, scope, signature
from lsp_server.engine.resolve.symbols import Atom, Class, Func, Instance, Lib, Namespace, Unit
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import FUNCTION, PARTIAL, SUPER, HeapObject
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.slots import Parameter, Slot, Storage, inside
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import Taints, aliased_parameters, from_sources, restated
from lsp_server.engine.taint.domain.values import (
    ANYTHING,
    NOTHING,
    NULL,
    UNKNOWN,
    Ref,
    Value,
    constant,
    join,
    join_all,
    or_unknown,
    with_taints,
)
from lsp_server.engine.taint.python import (
    containers,
    declared_types,
    expressions,
    instances,
    objects,
    records,
    sources,
    variables,
)
from lsp_server.workspace.snapshot import kind_of

_MAX_ASSIGNERS = 4


def load(frame: Frame, base: Value, name: str) -> Value:
    value = NOTHING
    if base.taints and ANYTHING in base.atoms and _depends_on_type(frame, name):
        frame.need(base, Need.TYPE | Need.PROPERTY if _is_property(frame.program, name) else Need.TYPE)
    for atom in base.atoms:
        if atom != NULL:
            found = load_from(frame, atom, name, base.taints)
            unit = instances.class_of(frame, atom)
            if unit:
                found = declared_types.as_field(frame, unit, name, found)
                found = records.typed(frame, found, records.related(frame, unit, name))
            value = join(value, found)
    if frame.library.has_users_rows:
        value = join(value, Value((), sources.of_member(frame, base, name)))
    return frame.current(value if value.atoms else Value(UNKNOWN.atoms, value.taints))


def _depends_on_type(frame: Frame, name: str) -> bool:
    """Whether some type gives more for this attribute than what was stored in it."""
    return name in frame.library.request_members or bool(listed(frame.program, "method", name))


@remembered(on_cycle=False)
def _is_property(program: Program, name: str) -> bool:
    """In some class. Unlike a method, it is not followed on a receiver of unknown type."""
    return any(_accessor(program, unit, name, "property", None) for unit in listed(program, "method", name))


def load_from(frame: Frame, atom: Atom, name: str, taints: Taints) -> Value:
    owner = Value((atom,), taints)
    value = NOTHING
    kind = atom
    if isinstance(atom, Ref):
        obj = frame.deref(atom)
        kind = obj.kind
        if kind == SUPER:
            return _inherited(frame, obj, name)
        if name == "__dict__":
            return frame.new(containers.as_mapping(frame, Value((atom,))))
        if isinstance(kind, Class):
            value = _of_instance(frame, kind.unit, owner, obj, name)
        elif not isinstance(kind, Func):
            value = objects.read(frame, obj, name)
            if name in obj.fields:
                return value
    match kind:
        case Instance():
            value = _of_instance(frame, kind.unit, owner, None, name)
            if value.atoms and _is_code(frame, kind.unit, name):
                return join(value, Value((), objects.part_taints(frame, from_sources(taints), name)))
        case Class() if kind is atom:
            value = _of_class(frame, kind.unit, name)
        case Namespace():
            meaning = names.attribute(frame.program, kind, name)
            body = None if meaning else imports.body_of(frame.program, kind)
            value = (
                variables.assigned_from_outside(frame, body, name)
                if body
                else variables.value_of(frame, meaning)
            )
        case Lib():
            found = frame.load_from_library(frame.library.member(kind.name, name), owner)
            if kind.instance and _is_added_to_application(frame.program, kind.name, name):
                found = join(found, UNKNOWN)
            return (
                join(found, Value((), value.taints)) if value.atoms == UNKNOWN.atoms else join(value, found)
            )
    return join(value if value.atoms else UNKNOWN, Value((), objects.part_taints(frame, taints, name)))


@remembered(on_cycle=False)
def _is_added_to_application(program: Program, kind: str, name: str) -> bool:
    """Whether the workspace may have added this to an application object, as `current_app.mailer`."""
    rows = program.library.behaviour(f"{kind}.route")
    if rows is None or rows.guessed or program.library.behaviour(f"{kind}.{name}"):
        return False
    subclasses = listed(program, "subclass", kind.rpartition(".")[2])
    return bool(listed(program, "stored", name)) or any(
        _assigners(program, unit, name) for unit in subclasses
    )


def _is_code(frame: Frame, unit: Unit, name: str) -> bool:
    member = classes.member(frame.program, unit, name, None)
    return member is not None and isinstance(member.meaning[0], Func)


def by_position(frame: Frame, record: Value, position: int) -> Value:
    """What a class pattern matches at this position: a record's field, or else any."""
    values = [Value(UNKNOWN.atoms, objects.part_taints(frame, record.taints, position))]
    for atom in record.atoms:
        unit = instances.class_of(frame, atom)
        fields = classes.record_fields(frame.program, unit)[position:] if unit else ()
        held = Value(UNKNOWN.atoms, frame.deep_taints(Value((atom,))))
        values.append(load_from(frame, atom, fields[0][1].name, ()) if fields else held)
    return join_all(values)


def method_of(
    frame: Frame, member: classes.Member, unit: Unit, receiver: Value
) -> tuple[Value, Value | None]:
    """The function, and the first argument that looking it up on `receiver` supplies."""
    method, first = variables.value_of(frame, member.meaning), member.meaning[0]
    head = signature(frame.program, first.unit) if isinstance(first, Func) else None
    match classes.method_kind(head) if head else "static":
        case "static":
            return method, None
        case "class":
            return method, Value((Class(unit),))
    return method, receiver


def bound(frame: Frame, function: Value, receiver: Value) -> Value:
    return frame.new(HeapObject(PARTIAL, {FUNCTION: function, 0: receiver}, length=1))


def store(frame: Frame, base: Value, name: str, value: Value) -> None:
    value = objects.stored(frame, value)
    program = frame.program
    for atom in base.atoms:
        if isinstance(atom, Class):
            member = classes.member(program, atom.unit, name, None)
            variables.assign(frame, member.owner if member else atom.unit, name, value)
        elif isinstance(atom, Namespace) and (body := imports.body_of(program, atom)):
            variables.assign(frame, body, name, value)
        elif (unit := instances.class_of(frame, atom)) and (
            setter := _accessor(frame.program, unit, name, "setter", None)
        ):
            frame.invoke(setter, Arguments([Value((atom,)), value]))
            if len(base.atoms) == 1:
                return
    objects.write(frame, objects.as_object(frame, base), [name], value)


def _of_instance(frame: Frame, unit: Unit, receiver: Value, obj: HeapObject | None, name: str) -> Value:
    if obj and name in (obj.assigned if type(obj.slot) is Parameter else obj.fields):
        return objects.read(frame, obj, name)
    if name == "__class__" or name in instances.redefined(frame.program, unit):
        frame.need_subclass(receiver)
    if name == "__class__":
        return Value((Class(unit),))
    program = frame.program
    member = classes.member(program, unit, name, None)
    if member and isinstance(member.meaning[0], Func):
        return _method_or_property(frame, unit, receiver, name, None)
    value = NOTHING
    if member:
        is_mapped = name in orm.mapped_attributes(program, unit)
        value = UNKNOWN if is_mapped else variables.value_of(frame, member.meaning)
    if getter := [
        a
        for a in value.atoms
        if (kind := instances.class_of(frame, a)) and classes.member(program, kind, "__get__", None)
    ]:
        return frame.call_method(Value(tuple(getter)), "__get__", Arguments([receiver, UNKNOWN])) or UNKNOWN
    # What is stored in an instance's attribute is not stored in the variable of its class.
    value = with_taints(value, restated(value.taints, unmarks=Mark.ALIAS)) if value.taints else value
    is_any_instance = obj is None or obj.is_open or obj.has_slots
    if (is_any_instance or not value.atoms) and (inherited := instances.inherited_name(frame, unit, name)):
        behaviour = frame.library.behaviour(inherited)
        if behaviour and (behaviour.attribute or behaviour.attribute_sources):
            return frame.load_from_library(inherited, receiver)
    is_declared = member is not None
    if is_any_instance:
        given = [obj.slot] if obj and type(obj.slot) is Parameter else aliased_parameters(receiver.taints)
        slot = inside(given[0], name) if given else Storage(unit, True, (name,))
        value = _of_any_instance(frame, unit, name, slot, or_unknown(value) if member else value)
        is_declared = bool(value.atoms)
        value = value if given else objects.with_slot(frame, value, slot)
    if obj and not (
        kind_of(frame.unit.path) == "template" and objects.is_hidden_from_pages(frame, obj, name)
    ):
        held = objects.read(frame, obj, name)
        is_declared = is_declared or name in obj.fields or bool(obj.rest.atoms)
        is_only_slot = (
            value.atoms and held.atoms == UNKNOWN.atoms and not (obj.rest.atoms or name in obj.fields)
        )
        value = join(value, Value((), held.taints) if is_only_slot else held)
    if is_declared:
        return value
    if obj and classes.member(program, unit, "__getattr__", None) and frame.unit.short_name != "__getattr__":
        return join(value, frame.call_method(receiver, "__getattr__", Arguments([constant(name)])) or UNKNOWN)
    return join(value, variables.assigned_from_outside(frame, unit, name))


def _of_any_instance(frame: Frame, unit: Unit, name: str, slot: Slot, value: Value) -> Value:
    """Adds what the class's methods leave in this field, and what it is declared to be."""
    program = frame.program
    for method in _assigners(program, unit, name):
        value = join(
            value,
            or_unknown(left)
            if (left := variables.initial_value(frame, method, (name,), slot)).atoms
            else NOTHING,
        )
    if not value.atoms or value.atoms == UNKNOWN.atoms:
        for owner, field in classes.record_fields(program, unit):
            if field.name == name:
                value = expressions.with_hint(
                    program, owner, field.annotation, Value(UNKNOWN.atoms, value.taints)
                )
    return value


@remembered(on_cycle=(), persistent=True)
def _assigners(program: Program, unit: Unit, name: str) -> tuple[Unit, ...]:
    return tuple(
        Unit(ancestor.unit.path, key)
        for ancestor in classes.lineage(program, unit)
        if isinstance(ancestor, Class)
        for key in scope(program, ancestor.unit).assigners.get(name, ())[:_MAX_ASSIGNERS]
    )


def _of_class(frame: Frame, unit: Unit, name: str) -> Value:
    if member := classes.member(frame.program, unit, name, None):
        value = variables.value_of(frame, member.meaning)
        first = member.meaning[0]
        head = signature(frame.program, first.unit) if isinstance(first, Func) else None
        return (
            bound(frame, value, Value((Class(unit),)))
            if head and classes.method_kind(head) == "class"
            else value
        )
    inherited = instances.inherited_name(frame, unit, name)
    if inherited and frame.library.behaviour(inherited):
        return frame.load_from_library(inherited, None)
    return variables.assigned_from_outside(frame, unit, name)


def _inherited(frame: Frame, proxy: HeapObject, name: str) -> Value:
    receiver, after = proxy.fields[0], proxy.fields[1].atoms[0]
    assert isinstance(after, Class)
    unit = next((found for atom in receiver.atoms if (found := instances.class_of(frame, atom))), after.unit)
    return _method_or_property(frame, unit, receiver, name, after.unit)


def _method_or_property(frame: Frame, unit: Unit, receiver: Value, name: str, after: Unit | None) -> Value:
    if getter := _accessor(frame.program, unit, name, "property", after):
        return frame.invoke(getter, Arguments([receiver])) or UNKNOWN
    member = classes.member(frame.program, unit, name, after)
    if member is None:
        return UNKNOWN
    function, first = method_of(frame, member, unit, receiver)
    return bound(frame, function, first) if first else function


def _accessor(program: Program, unit: Unit, name: str, kind: str, after: Unit | None) -> Unit | None:
    member = classes.member(program, unit, name, after)
    for atom in member.meaning if member else ():
        if (
            isinstance(atom, Func)
            and (head := signature(program, atom.unit))
            and classes.method_kind(head) == kind
        ):
            return atom.unit
    return None
