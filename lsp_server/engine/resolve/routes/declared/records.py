"""Declarations. Assembling them into endpoints needs nothing else from the program."""

from typing import Literal, NamedTuple

from lsp_server.engine.models.routers import Join, LayerKind
from lsp_server.engine.resolve.routes.endpoints import Endpoint, Layer
from lsp_server.engine.resolve.routes.values import Place
from lsp_server.engine.resolve.symbols import Unit

Origin = tuple[Place, ...]
"""Where a router is made, and then the calls that it comes out of. What is declared for an origin
holds for every longer one, as a factory's routes do for each router that it returns."""

SOME_APPLICATION: Origin = ((Unit("", ""), 0),)
"""Of an application that is not traced to where it is made."""


class Step(NamedTuple):
    """What one router, mount or table adds on the way to a route."""

    prefixes: tuple[str | None, ...] = ("",)
    """Alternatives."""
    join: Join = "text"
    label: str = ""
    layers: tuple[Layer, ...] = ()
    drops: tuple[LayerKind, ...] = ()
    """The kinds of the outer layers that end here."""
    table: Origin = ()
    """Of a table that is no router of its own."""


class Router(NamedTuple):
    kind: str
    """The name of its row."""
    origin: Origin
    step: Step = Step()
    classes: tuple[Origin, ...] = ()
    """What its classes in the workspace declare on `self` is declared for these."""


class Route(NamedTuple):
    router: Router
    steps: tuple[Step, ...]
    endpoint: Endpoint
    """With only its own path, name and layers."""
    is_named: bool = False
    """No prefix changes its path."""
    is_stray: bool = False
    """It counts only if no other route is registered at its place."""


class Mount(NamedTuple):
    router: Router
    steps: tuple[Step, ...]
    child: Router


class Hook(NamedTuple):
    router: Router
    layer: Layer
    order: Literal["outermost", "early", "last"] = "last"
    only: Literal["", "http", "websocket"] = ""
    is_for_application: bool = False


class Untraced(NamedTuple):
    """Something that is not known is mounted under a prefix, so any router that seems unmounted may be."""

    framework: str


class Described(NamedTuple):
    """An application is given an OpenAPI description."""

    router: Router
    file_name: str | None
    prefixes: tuple[str | None, ...]
    """Empty where the description decides."""


Declaration = Route | Mount | Hook | Untraced | Described


class Site(NamedTuple):
    """What one instruction declares."""

    chain: tuple[Place, ...]
    """The calls of helpers that lead to it, and then the instruction."""
    declarations: tuple[Declaration, ...]
    is_open: bool = False
    """A caller may know more."""
