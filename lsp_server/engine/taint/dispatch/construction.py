"""Making instances, closures and decorated functions."""

from lsp_server.engine.frameworks.forms import DATA_KEYWORD
from lsp_server.engine.frameworks.inputs import closed_on_construction
from lsp_server.engine.ir import Parameter
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.code import users_behaviour
from lsp_server.engine.resolve.program import signature
from lsp_server.engine.resolve.symbols import Atom, Class, Func, Lib, Unit
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import DICT, LIST, HeapObject
from lsp_server.engine.taint.domain.results import Context, Key, Need
from lsp_server.engine.taint.domain.slots import ANY_KEY
from lsp_server.engine.taint.domain.values import NONE, NOTHING, UNKNOWN, Value, join, join_all
from lsp_server.engine.taint.library import libraries, sinks
from lsp_server.engine.taint.python import attributes, declared_types, establishing, expressions, objects

MAX_WRAPPERS = 6


def construct(frame: Frame, unit: Unit, arguments: Arguments) -> Value | None:
    frame.outputs.calls.setdefault(frame.index, True)
    program = frame.program
    bases = classes.library_bases(program, unit)
    if any(base.startswith("enum.") for base in bases):
        # A value that is no member raises.
        if not classes.member(program, unit, "_missing_", None):
            frame.establish(
                establishing.clearing(frame, frame.all_taints(arguments.values()), frame.library.injections)
            )
        return UNKNOWN
    is_record = _is_record(frame, unit)
    instance = frame.new(HeapObject(Class(unit), {}, is_open=bool(bases) and not is_record))
    if frame.library.has_users_rows and (behaviour := users_behaviour(program, unit, "")):
        sinks.check_call(frame, behaviour, arguments)
        instance = libraries.after_call(frame, behaviour, arguments, instance)
    initialiser = classes.member(program, unit, "__init__", None)
    if initialiser and not (is_record and initialiser.owner != unit):
        method, _ = attributes.method_of(frame, initialiser, unit, instance)
        return frame.call(method, arguments.after(instance)) and instance
    initialise(frame, unit, instance, arguments)
    if classes.member(program, unit, "__post_init__", None):
        return frame.call_method(instance, "__post_init__", Arguments()) and instance
    return instance


def initialise(frame: Frame, unit: Unit, instance: Value, arguments: Arguments) -> Value:
    """What a generated constructor, or a library base's, does: it keeps its arguments."""
    for base in classes.library_bases(frame.program, unit):
        if behaviour := frame.library.behaviour(base):
            sinks.check_call(frame, behaviour, arguments)
    fields = classes.record_fields(frame.program, unit) if _is_record(frame, unit) else ()
    given = (
        dict(zip([field.name for _, field in fields], arguments.positional, strict=False))
        | arguments.keywords
    )
    spread = join(arguments.more or NOTHING, arguments.more_keywords or NOTHING)
    is_tuple = "typing.NamedTuple" in classes.library_bases(frame.program, unit)
    closed = closed_on_construction(frame.program, unit) if fields else ()
    for position, (owner, field) in enumerate(fields):
        value = given.pop(field.name, None) or join(
            _default(frame, owner, field), objects.part(frame, spread, field.name)
        )
        value = UNKNOWN if field.name in closed else declared_types.as_field(frame, unit, field.name, value)
        for key in (field.name, position) if is_tuple else (field.name,):
            objects.write(frame, instance, [key], objects.stored(frame, value if value.atoms else UNKNOWN))
    for name, value in given.items():
        objects.write(frame, instance, [name], objects.stored(frame, value))
    if not fields:
        unnamed = join_all([*arguments.positional, spread, arguments.keywords.get(DATA_KEYWORD, NOTHING)])
        if taints := frame.deep_taints(unnamed):
            objects.write(frame, instance, [ANY_KEY], objects.stored(frame, Value(UNKNOWN.atoms, taints)))
    return NONE


def closure(frame: Frame, unit: Unit, cells: list[Value]) -> Value:
    return frame.new(HeapObject(Func(unit), dict(enumerate(cells)))) if cells else Value((Func(unit),))


def decorate(frame: Frame, decorator: Value, definition: Value) -> Value:
    """A library's decorator is taken to leave the function as it is, and so is one past `MAX_WRAPPERS`."""
    own = [a for a in decorator.atoms if isinstance(a, Func | Class) or frame.pointees(Value((a,)))]
    own = [
        a
        for a in own
        if not any(isinstance(t.kind, Lib) and t.kind.instance for t in frame.pointees(Value((a,))))
    ]
    if not own:
        frame.need(decorator, Need.TYPE)
    if not own or any(isinstance(atom, Class) for atom in definition.atoms):
        return definition
    if _wrappers_in(frame, definition) >= MAX_WRAPPERS:
        frame.gap = "a function has too many decorators, so the outer ones are taken to change nothing"
        return definition
    result = frame.call(Value(tuple(own)), Arguments([definition]))
    wrappers = frame.pointees(result) if result else []
    if result is None or not wrappers:
        return definition
    # A wrapper that reads input itself may hand it to the function, whoever calls the two.
    if not frame.is_flow_insensitive and any(_passes_input_on(frame, one.kind) for one in wrappers):
        libraries.call_back(frame, result, UNKNOWN)
    return result


def _wrappers_in(frame: Frame, function: Value) -> int:
    return sum(type(obj.kind) is Func for obj in frame.reachable([function]))


def _passes_input_on(frame: Frame, kind: Atom) -> bool:
    summary = frame.summary_of(Key(kind.unit, Context())) if isinstance(kind, Func) else None
    return summary is not None and summary.passes_input_on


def _is_record(frame: Frame, unit: Unit) -> bool:
    program, records = frame.program, frame.library.records
    for ancestor in classes.lineage(program, unit):
        if isinstance(ancestor, Lib):
            if ancestor.name in records:
                return True
        elif head := signature(program, ancestor.unit):
            for decorator in head.decorators:
                within = names.enclosing(ancestor.unit, head)
                meaning = names.dotted_name(program, within, classes.decorator_name(decorator))
                if any(isinstance(atom, Lib) and atom.name in records for atom in meaning):
                    return True
    return False


def _default(frame: Frame, owner: Unit, field: Parameter) -> Value:
    default = field.default
    if default is None:
        return NOTHING
    if default.kind == "call":
        for label, part in zip(default.labels, default.parts[1:], strict=False):
            if label in ("default_factory", "factory") and part.name in ("list", "dict"):
                return frame.new(
                    HeapObject(LIST, {}, length=0) if part.name == "list" else HeapObject(DICT, {})
                )
    return expressions.evaluate(frame, owner, default)
