"""A request's own path may be `//other.example`, which a browser takes for another site."""

from collections.abc import Hashable

from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.entry_index import entry_index
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, signature
from lsp_server.engine.resolve.routes import syntax
from lsp_server.engine.resolve.routes.handlers import handlers_of, routes_of, rows_of_class
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.taint import Taints, restated

_DOUBT = "a request whose path starts with two slashes gets here"
# A path starts with a slash, which ends a host. Code that puts its own slash first has removed the path's.
_HARMLESS_PLACES = ("after a slash", "host", "subdomain")


def as_redirect(frame: Frame, source: str, identity: Hashable) -> Taints:
    """What this source gives besides, if it is such a path here."""
    library = frame.library
    if source not in entry_index(library).raw_paths or not _serves_such_paths(frame.program, frame.unit):
        return ()
    taints = frame.source(source, "remote", library.kinds["open_redirect"].bit, identity, _DOUBT)
    return restated(taints, encoded=library.needs.placement(*_HARMLESS_PLACES).places)


@remembered(on_cycle=False)
def _serves_such_paths(program: Program, unit: Unit) -> bool:
    """A function that is no handler, and is in no handler's class, is taken to run behind a route."""
    head, entries = signature(program, unit), program.library.entries
    owner = classes.class_of_method(program, unit, head) if head else None
    served = (unit, *classes.descendants(program, owner)) if owner else (unit,)
    if routes := [route for one in served for route in routes_of(program, one) if route is not None]:
        return any(map(syntax.admits_two_slashes, routes))
    rows = [handler.row for handler in handlers_of(program, unit)]
    if owner:
        rows += [row for row in rows_of_class(program, owner) if unit.short_name in entries[row].hooks]
    return any(entries[row].any_path for row in rows)
