"""The widgets whose values a registration passes to its handler."""

from collections.abc import Iterable
from typing import NamedTuple

from lsp_server.engine.resolve.routes.values import Made, Opaque, Table, Values, elements
from lsp_server.engine.resolve.symbols import Atom, Const, Lib, const

_NONE = const(None)


class Component(NamedTuple):
    name: str = ""
    """The last name of its class, or its shorthand, in lower case. Empty where it is not known."""
    options: tuple[str, ...] = ()
    """The keywords that it is given, except those that are false."""


class Components(NamedTuple):
    each: tuple[tuple[Component, ...], ...] = ()
    """What each one may be."""
    is_ordered: bool = True


def components_of(arguments: Iterable[Values]) -> Components:
    """Each argument is absent, one widget, or a collection of them."""
    each: list[Values] = []
    is_ordered = True
    for given in arguments:
        values = _best_known(tuple(one for one in given if one != _NONE))
        if all(isinstance(one, Lib | Const) and _component(one).name for one in values):
            each += [values] if values else []
        else:
            is_ordered &= len(values) == 1 and isinstance(values[0], Table) and values[0].is_exact
            each += map(_best_known, elements(values))
    return Components(tuple(tuple(sorted(set(map(_component, values)))) for values in each), is_ordered)


def _best_known(values: Values) -> Values:
    """A field of `self` is taken to hold what its own class puts there, though a subclass might not."""
    return tuple(one for one in values if not isinstance(one, Opaque)) or values


def _component(atom: Atom) -> Component:
    if isinstance(atom, Const):
        return Component(str(atom.value).lower())
    if not isinstance(atom, Lib) or "()" in atom.name:
        return Component()
    keywords = atom.arguments.keywords if isinstance(atom, Made) else ()
    options = [key for key, values in keywords if any(not isinstance(v, Const) or v.value for v in values)]
    return Component(atom.name.rpartition(".")[2].lower(), tuple(options))
