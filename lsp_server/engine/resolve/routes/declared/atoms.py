"""The values that only the listing of routes tells apart."""

from lsp_server.engine.resolve.routes.values import Arguments, Closure, Made, Object, Place, Values
from lsp_server.engine.resolve.symbols import Atom, Lib


class Member(Lib, frozen=True, cache_hash=True):
    """A library's attribute or method, with the object that it was taken from."""

    owner: Atom | None = None
    attribute: str = ""


class Traced(Made, frozen=True, cache_hash=True):
    called: Atom | None = None
    calls: tuple[Place, ...] = ()
    """The rounds of loops and the calls that it came out of. They tell apart what one place makes."""


class Built(Object, frozen=True, cache_hash=True):
    arguments: Arguments = Arguments()
    place: Place | None = None
    calls: tuple[Place, ...] = ()


class Returned(Closure, frozen=True, cache_hash=True):
    """A nested function that a call of the function around it gave."""


class ClassView(Atom, frozen=True, cache_hash=True):
    """What `as_view` gives."""

    owner: Atom
    arguments: Arguments
    place: Place


class Wrapped(Atom, frozen=True, cache_hash=True):
    """It stands beside the `result` of a call that was given a view."""

    wrapper: Atom
    view: Values
    result: Values
    place: Place


def unmarked(values: Values) -> Values:
    return tuple(one for one in values if not isinstance(one, Wrapped))
