"""Variables that outlive a call: those of modules and classes, and those that closures capture."""

from collections.abc import Hashable

from msgspec.structs import replace

from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.names import Meaning
from lsp_server.engine.resolve.program import Program, listed, scope, signature
from lsp_server.engine.resolve.symbols import Func, Lib, Unit, Variable
from lsp_server.engine.taint.flow import attributes, exchange, objects, solver
from lsp_server.engine.taint.flow.frame import Frame
from lsp_server.engine.taint.flow.heap import Thing
from lsp_server.engine.taint.flow.results import Picture
from lsp_server.engine.taint.flow.taint import Home
from lsp_server.engine.taint.flow.values import (
    ANYTHING,
    NOTHING,
    UNKNOWN,
    Ref,
    Value,
    constant,
    join,
    join_all,
    loosened,
)

_ASSIGNED = "assigned"


def value_of(frame: Frame, meaning: Meaning) -> Value:
    value = NOTHING
    for atom in meaning:
        if isinstance(atom, Variable):
            value = join(value, _variable(frame, atom))
        elif isinstance(atom, Lib):
            value = join(value, attributes.library_value(frame, atom.name, None))
        elif isinstance(atom, Func) and (wrapped := _wrapped_as(frame.program, atom.unit)):
            found = lasting(frame, wrapped.owner, wrapped.name)
            value = join(value, found if frame.things(found) else Value((atom,)))
        else:
            value = join(value, Value((atom,)))
    return value if value.atoms else UNKNOWN


def load_global(frame: Frame, name: str) -> Value:
    return value_of(frame, names.global_name(frame.program, frame.unit.path, name))


def assign(frame: Frame, owner: Unit, name: str, value: Value) -> None:
    """This function reads back what it assigned, until it calls another."""
    frame.share(Home(owner, False, (name,)), value)
    frame.pristine.setdefault(_ASSIGNED, Thing(ANYTHING, {}))
    objects.write(frame, Value((Ref(_ASSIGNED),)), [(owner, name)], value)


def forget_assignments(frame: Frame) -> None:
    if thing := frame.state.things.get(_ASSIGNED):
        fields = {key: join(value, UNKNOWN) for key, value in thing.fields.items()}
        frame.put(Ref(_ASSIGNED), replace(thing, fields=fields))


def assigned_from_outside(frame: Frame, owner: Unit, name: str) -> Value:
    """A member that the body of its module or class does not define."""
    return _variable(frame, Variable(owner, name)) if listed(frame.program, "stored", name) else NOTHING


def lasting(frame: Frame, owner: Unit, key: Hashable, home: Home | None = None) -> Value:
    """What running the body of `owner` leaves in one of its `Solution.members`."""
    if (value := frame.globals.get((owner, key, home))) is None:
        picture = _member(frame.program, owner, key, False) if frame.context.fuel is None else None
        picture = picture or _member(frame.program, owner, key, True) or _NO_MEMBER
        value = exchange.lasting_value(frame, picture, home or Home(owner, False, (key,)))
        frame.globals[owner, key, home] = value
    return value


def _variable(frame: Frame, variable: Variable) -> Value:
    owner, name = variable.owner, variable.name
    own = frame.thing(Ref(_ASSIGNED)).fields.get((owner, name), UNKNOWN)
    if ANYTHING not in own.atoms:
        return frame.current(own)
    literal, may_change = _literal(frame.program, variable)
    value = literal or lasting(frame, owner, name)
    if may_change:
        value = objects.with_shared(frame, loosened(value), Home(owner, False, (name,)))
    if frame.library.has_users_rows:
        value = attributes.variable_sources(frame, owner, name, value)
    return frame.current(value if own is UNKNOWN else join(own, value))


@remembered()
def _literal(program: Program, variable: Variable) -> tuple[Value | None, bool]:
    """Its value where only literals are assigned to it, and whether other code assigns it too."""
    own = scope(program, variable.owner)
    bindings = own.bindings.get(variable.name, ())
    may_change = variable.name in own.rebound or bool(listed(program, "stored", variable.name))
    if bindings and all(binding.kind == "constant" for binding in bindings):
        return join_all(constant(binding.value) for binding in bindings), may_change
    return None, may_change


@remembered()
def _member(program: Program, owner: Unit, key: Hashable, shallow: bool) -> Picture | None:
    solution = None if shallow else solver.solve(program, owner, solver.generic(program))
    solution = solution or solver.solve(program, owner, solver.generic(program, fuel=0))
    return solution.members.get(key, _NO_MEMBER) if solution else None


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


_NO_MEMBER = Picture((NOTHING,))
