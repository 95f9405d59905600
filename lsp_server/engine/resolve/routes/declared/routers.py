"""The router that a value is: its origin, and what its constructor was given."""

from typing import NamedTuple

from lsp_server.engine.ir import Op
from lsp_server.engine.models.routers import RouterRow
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.routes.declared.atoms import Built, Member, Traced
from lsp_server.engine.resolve.routes.declared.calls import Call, is_false, text, texts
from lsp_server.engine.resolve.routes.declared.kinds import row_of
from lsp_server.engine.resolve.routes.declared.layers import layers_given
from lsp_server.engine.resolve.routes.declared.records import SOME_APPLICATION, Origin, Router, Step
from lsp_server.engine.resolve.routes.declared.tracing import Tracer
from lsp_server.engine.resolve.routes.values import UNKNOWN, Arguments, Object, Place, Super
from lsp_server.engine.resolve.symbols import Atom, Class, Lib, Unit

LANGUAGE_PREFIX = "<language>/"

_LONGEST_CHAIN_OF_CONSTRUCTORS = 5


class Found(NamedTuple):
    row: RouterRow
    router: Router
    constructor: Call
    """The call into the library."""


def router_of(tracer: Tracer, atom: Atom, place: Place) -> Found | None:
    """`place` is where it is used."""
    row = row_of(tracer.program, atom)
    if row is None:
        return None
    if isinstance(atom, Member | Super):
        holder = atom.owner if isinstance(atom, Member) else atom.receiver
        return router_of(tracer, holder, place) if holder else None
    if not isinstance(atom, Traced | Object):
        return untraced(tracer, row, place)
    ancestors = classes.ancestors(tracer.program, atom.unit) if isinstance(atom, Object) else []
    inherited = tuple(map(whole_body, ancestors))
    if isinstance(atom, Traced | Built):
        origin = (atom.place or place, *atom.calls)
    else:
        origin, inherited = inherited[0], inherited[1:]
    if isinstance(atom, Traced):
        call = Call(tracer, "", origin[0], atom.arguments)
    else:
        given = atom.arguments if isinstance(atom, Built) else Arguments()
        call = library_constructor(
            tracer,
            Class(atom.unit),
            Call(tracer, "", atom.place if isinstance(atom, Built) and atom.place else place, given),
        )
    return Found(row, Router(row.name, origin, _step(row, call), inherited), call)


def untraced(tracer: Tracer, row: RouterRow, place: Place) -> Found:
    """One of which only the kind is known. An application has no prefix, and any other may have one."""
    router = Router(row.name, SOME_APPLICATION)
    if not row.is_application:
        router = Router(row.name, whole_body(tracer.unit), Step((None,)))
    return Found(row, router, Call(tracer, "", place))


def whole_body(unit: Unit) -> Origin:
    """For a router that no instruction makes: a module's table, or `self`."""
    return ((unit, -1),)


def _step(row: RouterRow, call: Call) -> Step:
    label = text(call.pick(row.label))
    prefixes = (None,) if row.has_unknown_prefix else texts(call.pick(row.prefix))
    if row.default_prefix and prefixes in ((), ("",)):
        prefixes = (row.default_prefix.format(label) if label else None,)
    if row.name == "django.languages" and not is_false(call.pick("prefix_default_language")):
        prefixes = (LANGUAGE_PREFIX,)
    layers, drops = layers_given(call, row.layers)
    return Step(
        prefixes or ("",), row.join, label if row.qualifies_names else "", layers, (*row.drops, *drops)
    )


def library_constructor(tracer: Tracer, callee: Atom, call: Call) -> Call:
    """What the `__init__` methods of the workspace pass on."""
    for _ in range(_LONGEST_CHAIN_OF_CONSTRUCTORS):
        inner = tracer.entered(callee, call.arguments, call.place)
        if inner is None:
            return call
        sites = (at for at, one in enumerate(inner.code) if one.op is Op.METHOD and one.name == "__init__")
        if (index := next(sites, None)) is None:
            break
        callee, given = inner.called(index)[0], inner.arguments(index)
        if isinstance(callee, Lib) and not any(
            isinstance(x, Super) for x in inner.value(inner.code[index].args[0])
        ):
            given = given._replace(positional=given.positional[1:])  # `self` is written out.
        call = Call(tracer, "", (inner.unit, index), given)
    return call._replace(given=Arguments(spread=UNKNOWN))
