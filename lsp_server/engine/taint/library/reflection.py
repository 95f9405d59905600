"""The built-in functions that reach members, classes and modules by a name or a value."""

from collections.abc import Hashable

from lsp_server.engine.frameworks import orm
from lsp_server.engine.ir import Op
from lsp_server.engine.languages.places import HOLE
from lsp_server.engine.resolve import classes, imports, names
from lsp_server.engine.resolve.program import listed, scope, signature
from lsp_server.engine.resolve.symbols import Atom, Class, Lib, Namespace, Unit
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import FUNCTION, PARTIAL, SUPER, HeapObject
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.slots import ANY_KEY
from lsp_server.engine.taint.domain.taint import is_input, split_copied, stepped
from lsp_server.engine.taint.domain.values import (
    NONE,
    NOTHING,
    UNKNOWN,
    Value,
    constant,
    constants,
    join,
    join_all,
    only_string,
    pattern_of,
    with_taints,
)
from lsp_server.engine.taint.library import callbacks, sinks
from lsp_server.engine.taint.python import (
    attributes,
    containers,
    instances,
    objects,
    strings,
    variables,
)

MAX_DYNAMIC_MEMBERS = 32
_ANY_METHOD = "getattr.any_method"
_ANY_COLUMN = Assumption.WHOLE_OBJECT.that("the name that is looked up is this column's")
_CHOSEN = Assumption.GUESSED_CALLEE.that("the name that is looked up is this method's")


def fields_of(frame: Frame, name: str, arguments: Arguments) -> Value:
    """An object's fields as a dict."""
    return frame.new(containers.as_mapping(frame, arguments.get(0) or arguments.receiver or _locals(frame)))


def _locals(frame: Frame) -> Value:
    fields: dict[Hashable, Value] = {
        one.name: frame.read(index) for index, one in enumerate(frame.body.parameters)
    }
    fields |= {name: frame.current(join_all(values.values())) for name, values in frame.variables.items()}
    return objects.mapping(frame, fields)


def module_variables(frame: Frame, name: str, arguments: Arguments) -> Value:
    known = [
        one.value for one in frame.body.instructions if one.op is Op.CONSTANT and isinstance(one.value, str)
    ]
    defined = scope(frame.program, frame.unit.module).bindings
    return objects.mapping(
        frame, {key: variables.load_global(frame, key) for key in known if key in defined}, UNKNOWN
    )


def type_of(frame: Frame, name: str, arguments: Arguments) -> Value:
    frame.need(arguments.first(), Need.TYPE)
    units = [instances.class_of(frame, atom) for atom in arguments.first().atoms]
    return join_all([Value((Class(unit),)) if unit else UNKNOWN for unit in units]) if units else UNKNOWN


def get_attribute(frame: Frame, name: str, arguments: Arguments) -> Value:
    base = arguments.first()
    wanted = constants(arguments.get(1) or UNKNOWN)
    frame.need(arguments.get(1) or UNKNOWN, Need.LITERAL | Need.TEXT | Need.ALWAYS)
    value = arguments.get(2) or NOTHING
    if wanted is not None:
        return join_all([value, *[attributes.load(frame, base, str(one)) for one in wanted]])
    own = Value(tuple(a for a in base.atoms if not isinstance(a, Lib)), base.taints)
    any_field = containers.item(frame, own, UNKNOWN)
    owners = filter(None, [instances.class_of(frame, atom) for atom in base.atoms])
    if orm.is_method(frame.program, frame.unit) or any(orm.is_model(frame.program, one) for one in owners):
        any_field = with_taints(
            any_field, stepped(any_field.taints, frame.step("in this field", _ANY_COLUMN))
        )
    value = join(value, any_field)
    # A name that is partly known, such as "do_" + verb, may be any member that fits it.
    spelling = strings.as_text(frame, arguments.get(1) or UNKNOWN).atoms
    prefix = (pattern_of(spelling[0]) or "").partition(HOLE)[0] if len(spelling) == 1 else ""
    frame.need_marks((arguments.get(1) or UNKNOWN).taints, Need.UNTRUSTED)
    is_chosen = any(map(is_input, (arguments.get(1) or UNKNOWN).taints))
    for atom in base.atoms:
        if isinstance(atom, Namespace) or prefix or is_chosen:
            value = join(value, _any_member(frame, atom, prefix, is_chosen))
    return value


def _any_member(frame: Frame, atom: Atom, prefix: str, is_chosen: bool) -> Value:
    program, known = frame.program, instances.class_of(frame, atom)
    if isinstance(atom, Namespace):
        owners = [*filter(None, [imports.body_of(program, atom)])]
    elif known:
        frame.need_subclass(Value((atom,)))
        owners = classes.ancestors(program, known)
    elif is_chosen and (guess := _class_by_use(frame)):
        return _deferred(frame, guess, prefix)
    else:
        return NOTHING
    bindings = {key: group for owner in owners for key, group in scope(program, owner).bindings.items()}
    members = [
        key
        for key, group in bindings.items()
        if key.startswith(prefix) and group[0].kind in ("function", "class")
    ]
    if prefix or len(members) <= MAX_DYNAMIC_MEMBERS:
        return join_all([attributes.load_from(frame, atom, key, ()) for key in members])
    if known:
        return _deferred(frame, known, prefix)
    frame.gap = f"a computed name may mean {len(members)} members, which are not followed"
    return NOTHING


def _class_by_use(frame: Frame) -> Unit | None:
    """Of the object that `getattr` is given: the only class with the methods that are called on it here."""
    code = frame.body.instructions
    subject = code[frame.index].args[1]
    called = [code[user].name for user in frame.users[subject] if code[user].op is Op.METHOD]
    owners = [set(listed(frame.program, "method", name)) for name in called]
    common = set.intersection(*owners) if owners else set()
    return common.pop() if len(common) == 1 else None


def _deferred(frame: Frame, owner: Unit, prefix: str) -> Value:
    """A function that calls any of a class's methods."""
    fields = {FUNCTION: Value((Lib(_ANY_METHOD),)), 0: Value((Class(owner),)), 1: constant(prefix)}
    return frame.new(HeapObject(PARTIAL, {**fields}, length=2))


def call_any_method(frame: Frame, name: str, arguments: Arguments) -> Value:
    owner, prefix = arguments.first(), arguments.get(1)
    passed = Arguments(arguments.positional[2:], arguments.keywords, arguments.more, arguments.more_keywords)
    for unit in [atom.unit for atom in owner.atoms if isinstance(atom, Class)]:
        methods = callbacks.methods_of(frame.program, unit, only_string(prefix) or "")
        frame.call_any_of(
            unit, [one for one in methods if not one.short_name.startswith("_")], passed, _CHOSEN
        )
    return callbacks.result_of_any(frame, passed)


def set_attribute(frame: Frame, name: str, arguments: Arguments) -> Value:
    base, value = arguments.first(), arguments.get(2) or UNKNOWN
    frame.need(arguments.get(1) or UNKNOWN, Need.LITERAL)
    if (attribute := only_string(arguments.get(1))) is not None:
        sinks.check_assignment(frame, base, f".{attribute}", UNKNOWN, value)
        attributes.store(frame, base, attribute, value)
    elif listed := constants(arguments.get(1) or UNKNOWN):
        objects.write(frame, objects.as_object(frame, base), [*listed], objects.stored(frame, value))
    else:
        # Were any attribute taken to be any of these objects, a store to one would be a store to all.
        if not objects.is_function(frame, value):
            is_copy = _has_loop_variable_as_name(frame)
            copied, others = split_copied(value.taints) if is_copy else ((), value.taints)
            value = Value(UNKNOWN.atoms, copied + frame.deep_taints(Value(value.atoms, others)))
        target = objects.as_object(frame, base)
        is_lost = not containers.is_chosen(frame, arguments.get(1) or UNKNOWN)
        objects.write(frame, target, [ANY_KEY], objects.stored(frame, value), is_key_lost=is_lost)
        objects.havoc(frame, base, 1)
    return NONE


def _has_loop_variable_as_name(frame: Frame) -> bool:
    """Of `setattr`. A name that is computed from the key is another one."""
    code = frame.body.instructions
    return [code[one].op for one in code[frame.index].args[-2:-1]] in ([Op.UNPACK], [Op.ELEMENT])


def super_proxy(frame: Frame, name: str, arguments: Arguments) -> Value:
    if len(arguments.positional) == 2 and isinstance(arguments.positional[0].atoms[0], Class):
        return frame.new(HeapObject(SUPER, {0: arguments.positional[1], 1: arguments.positional[0]}))
    owner = Unit(frame.unit.path, frame.body.parent or "")
    head = signature(frame.program, owner)
    if head is None or head.kind != "class" or not frame.body.parameters:
        return UNKNOWN
    return frame.new(HeapObject(SUPER, {0: frame.read(0), 1: Value((Class(owner),))}))


def imported(frame: Frame, name: str, arguments: Arguments) -> Value:
    dotted = only_string(arguments.get([0, "name"]))
    if not dotted or dotted.startswith("."):
        return UNKNOWN
    wanted = dotted.partition(".")[0] if name == "__import__" else dotted
    return variables.value_of(frame, names.imported(frame.program, frame.unit.path, wanted, None))
