"""What names, attributes and items stand for."""

from msgspec.structs import replace

from lsp_server.engine.access.execution import request
from lsp_server.engine.access.execution.conditions import KEYED
from lsp_server.engine.access.execution.frame import Frame
from lsp_server.engine.access.execution.models import model_of
from lsp_server.engine.access.execution.selections import selecting
from lsp_server.engine.access.execution.values import (
    OTHER,
    UNKNOWN,
    Column,
    Function,
    Items,
    Selection,
    Tag,
    Value,
    an_object,
    constant,
    derived,
    joined,
    members_of,
    static,
)
from lsp_server.engine.access.execution.worlds import ANONYMOUS, EVERYONE, SIGNED_IN, passages
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.program import Program, function, signature
from lsp_server.engine.resolve.routes.evaluation import Evaluator, variable_values
from lsp_server.engine.resolve.routes.values import Closure, Made, Object, Super, Table, Values, at_key
from lsp_server.engine.resolve.symbols import Atom, Class, Const, Func, Lib, Namespace, Unit, Variable, const

_MANAGERS = frozenset(("objects", "query", "_default_manager"))


@remembered(on_cycle=UNKNOWN)
def global_value(program: Program, path: str, name: str) -> Value:
    return named(program, names.global_name(program, path, name), name)


def named(program: Program, meaning: names.Meaning, name: str) -> Value:
    if name.startswith("current_") and not any(isinstance(one, Namespace | Func) for one in meaning):
        if has_word("identity_variable", name):
            return request.ANY_USER
        if has_word("tenant", name):
            return request.TENANT
    parts = []
    for atom in meaning:
        if isinstance(atom, Variable):
            parts.append(_variable(program, atom))
        elif isinstance(atom, Lib):
            parts.append(request.GLOBALS.get(atom.name) or Value(atoms=(atom,)))
        else:
            parts.append(static((Function(atom.unit) if isinstance(atom, Func) else atom,)))
    return joined([(one, EVERYONE) for one in parts]) if parts else UNKNOWN


@remembered(on_cycle=UNKNOWN)
def _variable(program: Program, variable: Variable) -> Value:
    value = static(tuple(map(_without_place, variable_values(program, variable))))
    # A module's variable may be a setting, whose value in the code is only a default.
    return value if variable.owner.name else Value(tags=Tag.SETTING, atoms=value.atoms)


def _without_place(atom: Atom) -> Atom:
    """So that a function is not run again when only the code before a variable has changed."""
    return replace(atom, place=None) if isinstance(atom, Made) else atom


def attribute(frame: Frame, index: int, owner: Value, name: str) -> Value:
    """A property is given as its function, for the caller to run."""
    if owner.tags & Tag.IDENTITY:
        if not (owner.when_true | owner.falsy) & ANONYMOUS and frame.worlds & ANONYMOUS:
            frame.refuse(index, passages(SIGNED_IN), owner.tags)  # None has no attributes.
        return request.as_part_of_caller(owner, name)
    if owner.tags & (Tag.REQUEST | Tag.CONTEXT) and (found := request.part(frame, owner, name)):
        return found
    if any(isinstance(one, Object) for one in owner.atoms) and (stored := frame.recall(name)):
        return stored
    if owner.tags & Tag.ROUTE and name in ("path", "url_name", "view_name", "endpoint", "rule"):
        return (
            request.part(frame, request.REQUEST, "path" if name in ("path", "rule") else "endpoint") or owner
        )
    if name == "__dict__" and owner.selections:
        return owner
    if name == "instance" and owner.records and not owner.selections:
        return selecting(sorted(owner.records), owner)  # That of a form or a serializer.
    members = [member(frame, index, owner, atom, name) for atom in owner.atoms]
    if not any(members):
        is_privilege = owner.tags & Tag.CALLER and not owner.inputs and has_word("privilege", name)
        return request.as_part_of_caller(owner, name) if is_privilege else derived([owner])
    return joined([(one or derived([owner]), EVERYONE) for one in members])


def member(frame: Frame, index: int, owner: Value, atom: Atom, name: str) -> Value | None:
    program = frame.program
    if isinstance(atom, Lib):
        return named(program, names.attribute(program, Lib(atom.name), name), name)
    if isinstance(atom, Namespace):
        return _of_module(program, atom, name)
    if isinstance(atom, Selection):
        return _of_record(program, owner, atom, name)
    if isinstance(atom, Class) and (model := model_of(program, atom.unit)):
        if name in _MANAGERS:
            return selecting(
                [Selection(atom.unit, (frame.unit, index), is_tied=_is_scoped(program, atom.unit))]
            )
        if name in model.columns or name in ("id", "pk"):
            return an_object(0, (Column(atom.unit, name),))
    if isinstance(atom, Super):
        return _of_class(program, frame.values[0], atom.receiver, name, atom.after)
    if isinstance(atom, Object | Class):
        return _of_class(program, owner, atom, name, None)
    return None


@remembered(on_cycle=UNKNOWN)
def _of_module(program: Program, module: Namespace, name: str) -> Value:
    return named(program, names.attribute(program, module, name), name)


def _of_class(
    program: Program, owner: Value, atom: Object | Class, name: str, after: Unit | None
) -> Value | None:
    if method := _method(program, owner, atom.unit, name, after, is_instance=isinstance(atom, Object)):
        return method
    found = () if after else _data(program, atom, name)
    if not found:
        return None
    if isinstance(atom, Class) and _is_enumeration(program, atom.unit):
        # A member's name says more of a role than its number does.
        return an_object(Tag.SETTING, (const(name),))
    if all(isinstance(one, Const) for one in found) and isinstance(atom, Class):
        return static(found)
    # Other code may assign it, so only a callable or a table is taken at its word.
    made = derived([owner])
    return replace(made, atoms=found, tags=made.tags | Tag.SETTING | static(found).tags)


def _is_enumeration(program: Program, unit: Unit) -> bool:
    return any(one.endswith(("Enum", "Flag", "Choices")) for one in classes.library_bases(program, unit))


@remembered(on_cycle=())
def _data(program: Program, owner: Object | Class, name: str) -> Values:
    found = Evaluator(program, owner.unit).member((owner,), name)
    return () if set(found) <= {OTHER} else tuple(map(_without_place, found))


def _method(
    program: Program, owner: Value, unit: Unit, name: str, after: Unit | None, *, is_instance: bool
) -> Value | None:
    method = classes.method(program, unit, name, after)
    if method is None or (head := signature(program, method)) is None:
        return None
    kind = classes.method_kind(head)
    receiver = an_object(0, (Class(unit),)) if kind == "class" else owner if is_instance else None
    return an_object(0, (Function(method, receiver=None if kind == "static" else receiver),))


def _of_record(program: Program, owner: Value, records: Selection, name: str) -> Value | None:
    """A method of the model, or of its manager or query class."""
    for unit in (*_query_classes(program, records.model), records.model) if records.model.path else ():
        if method := _method(program, replace(owner, atoms=(records,)), unit, name, None, is_instance=True):
            return method
    return None


@remembered(on_cycle=())
def _query_classes(program: Program, model: Unit) -> tuple[Unit, ...]:
    found = [one for name in ("objects", "query_class") for one in _data(program, Class(model), name)]
    return tuple(one.unit for one in found if isinstance(one, Object | Class))


@remembered(on_cycle=False)
def _is_scoped(program: Program, model: Unit) -> bool:
    """Whether its default manager keeps every query to the caller or the tenant."""
    managers = _data(program, Class(model), "objects")
    if any(isinstance(one, Made) and has_word("scoped_manager", one.callee) for one in managers):
        return True
    methods = (classes.member(program, one, "get_queryset", None) for one in _query_classes(program, model))
    bodies = (
        function(program, one.unit)
        for found in methods
        if found
        for one in found.meaning
        if isinstance(one, Func)
    )
    used = (one.name for body in bodies if body for one in body.instructions)
    return any(has_word("identity_call", one) or has_word("tenant", one) for one in used)


def item(frame: Frame, index: int, container: Value, key: Value) -> Value:
    if container.tags & Tag.IDENTITY:
        return request.as_part_of_caller(container, next(iter(key.texts), ""), key)
    if container.tags & KEYED:
        return request.looked_up(frame, index, container, key, is_required=True)
    if len(key.constants) == 1 and type(position := key.constants[0]) is int:
        return at_position(container, position)
    if container.atoms and all(isinstance(one, Table) for one in container.atoms):
        return replace(derived([container, key]), atoms=at_key(container.atoms, key.atoms)).tagged(
            Tag.SETTING
        )
    return derived([container, key])


def at_position(container: Value, position: int) -> Value:
    rows = [one.values for one in container.atoms if isinstance(one, Items)]
    if len(rows) == len(container.atoms) == 1 and -len(rows[0]) <= position < len(rows[0]):
        return rows[0][position]
    if rows and all(-len(row) <= position < len(row) for row in rows):
        # Which row comes in which world is not kept.
        found = joined([(row[position], EVERYONE) for row in rows])
        return replace(
            found,
            truthy=EVERYONE,
            falsy=EVERYONE,
            none=EVERYONE,
            tags=found.tags | container.tags & Tag.INHERITED,
        )
    if container.tags & Tag.FIELD_NAME and position:
        return replace(container, tags=container.tags & ~Tag.FIELD_NAME)
    return element(container)


def element(container: Value) -> Value:
    if container.selections or container.tags & Tag.IDENTITY:
        return container
    made = derived([container])
    if container.tags & Tag.FIELDS:
        return made.tagged(Tag.FIELD_NAME | Tag.FIELDS)
    known = members_of(container)
    return replace(made, atoms=known.atoms) if known else made


def callable_of(atom: Atom) -> Atom:
    if not isinstance(atom, Closure):
        return atom
    return Function(atom.unit, atom.environment, (), static(atom.receiver) if atom.receiver else None)


def store_attribute(frame: Frame, index: int, owner: Value, name: str, value: Value) -> None:
    if owner.tags & (Tag.REQUEST | Tag.CONTEXT) or any(isinstance(one, Object) for one in owner.atoms):
        if value.tags & Tag.TIES or value.selections:
            earlier = frame.recall(name)
            frame.known[name] = joined(
                [(value, frame.worlds), (earlier or constant(None), ~frame.worlds & EVERYONE)]
            )
    elif owner.selections or owner.tags & (Tag.IDENTITY | Tag.STORED):
        for one in (*owner.selections,) or (None,):
            if one and _counts(frame, index):
                frame.counted.add(one)
            elif not (one and one.is_new):
                frame.operate("changes", index, one, owner, value)


def _counts(frame: Frame, index: int) -> bool:
    """As `post.views += 1`, which is for anyone to do."""
    store = frame.code[index]
    step = frame.code[store.args[1]] if store.op is Op.STORE_ATTRIBUTE else store
    return step.op is Op.BINARY and frame.code[step.args[1]].value == 1
