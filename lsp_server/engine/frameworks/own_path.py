"""Whether a request's own path may be `//other.example`, which a browser takes for another site."""

from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.entry_index import entry_index
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, signature
from lsp_server.engine.resolve.routes import syntax
from lsp_server.engine.resolve.routes.handlers import handlers_of, routes_of, rows_of_class
from lsp_server.engine.resolve.symbols import Unit

DOUBT = "a request whose path starts with two slashes gets here"


def may_name_another_site(program: Program, unit: Unit, source: str) -> bool:
    return source in entry_index(program.library).raw_paths and _serves_such_paths(program, unit)


@remembered(on_cycle=False)
def _serves_such_paths(program: Program, unit: Unit) -> bool:
    """A helper that is no handler, and is in no handler's class, is taken to run behind a route."""
    if routes := [route for route in routes_of(program, unit) if route is not None]:
        return any(map(syntax.admits_two_slashes, routes))
    head = signature(program, unit)
    owner = classes.class_of_method(program, unit, head) if head else None
    rows = [handler.row for handler in handlers_of(program, unit)]
    if owner and not rows:
        heirs = classes.descendants(program, owner)
        if any(syntax.admits_two_slashes(one) for heir in heirs for one in routes_of(program, heir) if one):
            return True
        rows = [row for row in rows_of_class(program, owner) if unit.short_name in _hooks(program, row)]
    return any(program.library.entries[row].any_path for row in rows)


def _hooks(program: Program, row: int) -> list[str]:
    return program.library.entries[row].hooks
