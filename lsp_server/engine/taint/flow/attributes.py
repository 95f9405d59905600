"""Reading and assigning attributes."""

from lsp_server.engine.frameworks import forms
from lsp_server.engine.frameworks.inputs import route_parts
from lsp_server.engine.models.library import UNRESOLVED, Behaviour
from lsp_server.engine.resolve import classes, imports, names
from lsp_server.engine.resolve.code import users_behaviour
from lsp_server.engine.resolve.program import scope, signature
from lsp_server.engine.resolve.routes.handlers import has_fixed_routes
from lsp_server.engine.resolve.symbols import Atom, Class, Func, Instance, Lib, Namespace, Unit, const
from lsp_server.engine.taint.flow import (
    calls,
    expressions,
    objects,
    parameters,
    sinks,
    summaries,
    variables,
)
from lsp_server.engine.taint.flow.arguments import Arguments
from lsp_server.engine.taint.flow.frame import Frame
from lsp_server.engine.taint.flow.heap import FUNCTION, PARTIAL, SUPER, Thing
from lsp_server.engine.taint.flow.taint import Home, Mark, Taints, restated
from lsp_server.engine.taint.flow.values import (
    ANY_TEXT,
    ANYTHING,
    NOTHING,
    NULL,
    UNKNOWN,
    Ref,
    Value,
    constant,
    join,
    join_all,
    loosened,
    with_taints,
)
from lsp_server.workspace.snapshot import kind_of

MAX_NAME_PARTS = 12
_PLAIN_TYPES = {"": ANYTHING, "self": ANYTHING, "str": ANY_TEXT}


def load(frame: Frame, base: Value, name: str) -> Value:
    value = NOTHING
    for atom in base.atoms:
        if atom != NULL:
            value = join(value, load_from(frame, atom, name, base.taints))
    if frame.library.has_users_rows:
        value = join(value, Value((), _users_sources(frame, base, name)))
    return frame.current(value if value.atoms else Value(UNKNOWN.atoms, value.taints))


def load_from(frame: Frame, atom: Atom, name: str, taints: Taints) -> Value:
    owner = Value((atom,), taints)
    value = NOTHING
    kind = atom
    if isinstance(atom, Ref):
        thing = frame.thing(atom)
        kind = thing.kind
        if kind == SUPER:
            return _inherited(frame, thing, name)
        if name == "__dict__":
            return objects.mapping(frame, thing.fields, thing.rest)
        if isinstance(kind, Class):
            value = _of_instance(frame, kind.unit, owner, thing, name)
        elif not isinstance(kind, Func):
            value = objects.read(frame, thing, name)
            if name in thing.fields:
                return value
    match kind:
        case Instance():
            value = _of_instance(frame, kind.unit, owner, None, name)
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
            found = library_value(frame, frame.library.member(kind.name, name), owner)
            return (
                join(found, Value((), value.taints)) if value.atoms == UNKNOWN.atoms else join(value, found)
            )
    return join(value if value.atoms else UNKNOWN, Value((), objects.part_taints(frame, taints, name)))


def by_position(frame: Frame, record: Value, position: int) -> Value:
    """What a class pattern matches at this position: a record's field, or else any."""
    values = [Value(UNKNOWN.atoms, objects.part_taints(frame, record.taints, position))]
    for atom in record.atoms:
        unit = class_of(frame, atom)
        fields = classes.record_fields(frame.program, unit)[position:] if unit else ()
        held = Value(UNKNOWN.atoms, frame.deep_taints(Value((atom,))))
        values.append(load_from(frame, atom, fields[0][1].name, ()) if fields else held)
    return join_all(values)


def library_value(frame: Frame, name: str, owner: Value | None) -> Value:
    """A library's function, class, module or object, or an attribute of one of its objects."""
    behaviour = frame.library.behaviour(name)
    last = name.rpartition(".")[2]
    atoms: tuple[Atom, ...] = (Lib(name) if name.count(".") < MAX_NAME_PARTS else ANYTHING,)
    taints = objects.part_taints(frame, owner.taints, last) if owner and owner.taints else ()
    if behaviour is None:
        return Value(UNKNOWN.atoms if taints else atoms, taints)
    if model := behaviour.attribute:
        atoms = owner.atoms if owner and model.type == "self" else typed(model.type)
        taints = objects.part_taints(frame, frame.deep_taints(owner), last) if owner and model.flows else ()
        if model.primitive == "declared_fields" and owner:
            return declared_fields(frame, owner, taints or _sources(frame, behaviour))
        if model.shared:
            home = Home(Unit("", name), False)
            frame.pristine.setdefault(home, Thing(ANYTHING, {}, is_open=True, home=home))
            return Value((Ref(home),))
        for _, mask in behaviour.sanitizers:
            taints = restated(taints, encoded=mask)
    if behaviour.attribute_sources:
        atoms = atoms if model else UNKNOWN.atoms
        taints += _sources(frame, behaviour)
        is_routed = any(row.routed for row, _ in behaviour.attribute_sources)
        if is_routed and (shape := route_parts(frame.program, frame.unit)):
            return parameters.shaped(frame, shape, taints)
    return Value(atoms, taints)


def typed(name: str) -> tuple[Atom, ...]:
    """What a row's `type` means."""
    if name.startswith("="):
        return (const(name[1:]),)
    return (_PLAIN_TYPES.get(name) or Lib(name, instance=True),)


def class_of(frame: Frame, atom: Atom) -> Unit | None:
    """The class of an instance."""
    kind = frame.thing(atom).kind if isinstance(atom, Ref) else None
    return kind.unit if isinstance(kind, Class) else atom.unit if isinstance(atom, Instance) else None


def inherited_name(frame: Frame, unit: Unit, name: str) -> str | None:
    """The library's name for a member that a class does not define itself."""
    spellings = [frame.library.member(base, name) for base in classes.library_bases(frame.program, unit)]
    known = (one for one in spellings if (found := frame.library.behaviour(one)) and not found.guessed)
    return next(known, spellings[0] if spellings else None)


def bound(frame: Frame, function: Value, receiver: Value) -> Value:
    return frame.new(Thing(PARTIAL, {FUNCTION: function, 0: receiver}, length=1))


def store(frame: Frame, base: Value, name: str, value: Value) -> None:
    sinks.check_assignment(frame, base, f".{name}", UNKNOWN, value)
    value = objects.stored(frame, value)
    program = frame.program
    for atom in base.atoms:
        if isinstance(atom, Class):
            member = classes.member(program, atom.unit, name, None)
            variables.assign(frame, member.owner if member else atom.unit, name, value)
        elif isinstance(atom, Namespace) and (body := imports.body_of(program, atom)):
            variables.assign(frame, body, name, value)
        elif (unit := class_of(frame, atom)) and (setter := _accessor(frame, unit, name, "setter", None)):
            summaries.invoke(frame, setter, Arguments([Value((atom,)), value]))
            if len(base.atoms) == 1:
                return
    objects.write(frame, objects.as_object(frame, base), [name], value)


def _of_instance(frame: Frame, unit: Unit, receiver: Value, thing: Thing | None, name: str) -> Value:
    if thing and name in thing.fields:
        return objects.read(frame, thing, name)
    if name == "__class__":
        return Value((Class(unit),))
    program = frame.program
    member = classes.member(program, unit, name, None)
    if member and isinstance(member.meaning[0], Func):
        return _method_or_property(frame, unit, receiver, name, None)
    value = variables.value_of(frame, member.meaning) if member else NOTHING
    if getter := [
        a
        for a in value.atoms
        if (held := class_of(frame, a)) and classes.member(program, held, "__get__", None)
    ]:
        return (
            calls.call_method(frame, Value(tuple(getter)), "__get__", Arguments([receiver, UNKNOWN]))
            or UNKNOWN
        )
    if thing is None or thing.is_open:
        value = _of_any_instance(frame, unit, name, loosened(value) if member else value)
    if not value.atoms and (inherited := inherited_name(frame, unit, name)):
        behaviour = frame.library.behaviour(inherited)
        if behaviour and (behaviour.attribute or behaviour.attribute_sources):
            return library_value(frame, inherited, receiver)
    # What a library's base class was given, such as a form's data, a page shows only through that class.
    if thing and not (kind_of(frame.unit.path) == "template" and classes.library_bases(program, unit)):
        value = join(value, objects.read(frame, thing, name))
    holds_input = thing is not None and (not thing.is_open or bool(frame.deep_taints(receiver)))
    if not value.atoms and holds_input and classes.member(program, unit, "__getattr__", None):
        key = constant(name)
        return calls.call_method(frame, receiver, "__getattr__", Arguments([key])) or UNKNOWN
    return value if value.atoms else join(value, variables.assigned_from_outside(frame, unit, name))


def _of_any_instance(frame: Frame, unit: Unit, name: str, value: Value) -> Value:
    """Adds what the class's methods leave in this field, and what it is declared to be."""
    program, home = frame.program, Home(unit, True, (name,))
    inherited = inherited_name(frame, unit, name)
    behaviour = frame.library.behaviour(inherited) if inherited else None
    if behaviour and (behaviour.attribute or behaviour.attribute_sources):
        return NOTHING
    for ancestor in classes.lineage(program, unit):
        for key in (
            scope(program, ancestor.unit).assigners.get(name, ())[:2] if isinstance(ancestor, Class) else ()
        ):
            assert isinstance(ancestor, Class)
            if (method := Unit(ancestor.unit.path, key)) != frame.unit:
                left = variables.lasting(frame, method, (name,), home)
                value = join(value, loosened(left) if left.atoms else left)
    if not value.atoms or value.atoms == UNKNOWN.atoms:
        for owner, field in classes.record_fields(program, unit):
            if field.name == name:
                value = expressions.with_hint(program, owner, field.annotation, UNKNOWN)
    return objects.with_shared(frame, value, home)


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
    inherited = inherited_name(frame, unit, name)
    if inherited and frame.library.behaviour(inherited):
        return library_value(frame, inherited, None)
    return variables.assigned_from_outside(frame, unit, name)


def _inherited(frame: Frame, proxy: Thing, name: str) -> Value:
    receiver, after = proxy.fields[0], proxy.fields[1].atoms[0]
    assert isinstance(after, Class)
    unit = next((found for atom in receiver.atoms if (found := class_of(frame, atom))), after.unit)
    return _method_or_property(frame, unit, receiver, name, after.unit)


def _method_or_property(frame: Frame, unit: Unit, receiver: Value, name: str, after: Unit | None) -> Value:
    if getter := _accessor(frame, unit, name, "property", after):
        return summaries.invoke(frame, getter, Arguments([receiver])) or UNKNOWN
    member = classes.member(frame.program, unit, name, after)
    if member is None:
        return UNKNOWN
    function, first = calls.method_of(frame, member, unit, receiver)
    return bound(frame, function, first) if first else function


def _accessor(frame: Frame, unit: Unit, name: str, kind: str, after: Unit | None) -> Unit | None:
    member = classes.member(frame.program, unit, name, after)
    for atom in member.meaning if member else ():
        if (
            isinstance(atom, Func)
            and (head := signature(frame.program, atom.unit))
            and classes.method_kind(head) == kind
        ):
            return atom.unit
    return None


def _sources(frame: Frame, behaviour: Behaviour) -> Taints:
    return tuple(
        [
            taint
            for row, mask in behaviour.attribute_sources
            if not (row.fixed_by_route and has_fixed_routes(frame.program, frame.unit))
            for taint in frame.source(
                behaviour.name, row.trust, mask, behaviour.name, row.assumes, Mark.STRUCTURED * row.structured
            )
        ]
    )


def _users_sources(frame: Frame, base: Value, name: str) -> Taints:
    """A user's rows may name the workspace's own modules and classes."""
    for atom in base.atoms:
        unit = atom.unit if isinstance(atom, Class) else class_of(frame, atom)
        unit = imports.body_of(frame.program, atom) if isinstance(atom, Namespace) else unit
        owners = (
            [a.unit for a in classes.lineage(frame.program, unit) if isinstance(a, Class)] if unit else []
        )
        for owner in owners:
            if behaviour := users_behaviour(frame.program, owner, name):
                return _sources(frame, behaviour)
        if atom == ANYTHING and (
            behaviour := frame.library.behaviour(f"{UNRESOLVED}.{name}", users_only=True)
        ):
            return _sources(frame, behaviour)
    return ()


def variable_sources(frame: Frame, owner: Unit, name: str, value: Value) -> Value:
    behaviour = users_behaviour(frame.program, owner, name)
    if behaviour and (taints := _sources(frame, behaviour)):
        return with_taints(loosened(value), value.taints + taints)
    return value


def declared_fields(frame: Frame, form: Value, taints: Taints) -> Value:
    units = [found for atom in form.atoms if (found := class_of(frame, atom))]
    return parameters.shaped(frame, forms.validated_data(frame.program, units), taints)
