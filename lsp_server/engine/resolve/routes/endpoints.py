"""A route as its framework holds it, with all that runs before its handler. Nothing here judges a guard."""

from typing import NamedTuple

from lsp_server.engine.models.routers import LayerKind as LayerKind
from lsp_server.engine.resolve.routes.values import Place as Place
from lsp_server.engine.resolve.routes.values import Values
from lsp_server.engine.resolve.symbols import Unit


class Layer(NamedTuple):
    kind: LayerKind
    name: str
    """As it is written, without arguments."""
    values: Values
    place: Place
    """Where it is applied."""


class Endpoint(NamedTuple):
    methods: tuple[str, ...]
    path: str | None
    framework: str
    place: Place
    """Its registration."""
    handler: Unit | None
    """The function that serves these methods. None where a library does."""
    view_class: Unit | None = None
    library_view: str = ""
    """Without a `handler`, the library's function or method."""
    name: str = ""
    """What the framework calls it, such as Flask's `notes.read`."""
    router: str = ""
    """Equal for the routes of one innermost blueprint, router or URL table."""
    application: str = ""
    """Equal for the routes of one outermost application. Empty where it is mounted nowhere that we see."""
    layers: tuple[Layer, ...] = ()
    """Outermost first, down to the handler's own decorators."""
    unapplied: tuple[Layer, ...] = ()
    """The handler's decorators that come after its registration, so that no request passes through them."""
