"""The names that frameworks give to routes which are registered without one."""

import re

from lsp_server.engine.models.loading import choices
from lsp_server.engine.models.routers import RouteRow
from lsp_server.engine.resolve.routes.declared.calls import Call, text
from lsp_server.engine.resolve.routes.declared.routers import Found
from lsp_server.engine.resolve.routes.declared.views import View
from lsp_server.engine.resolve.routes.values import Closure
from lsp_server.engine.resolve.symbols import Class

_WORD_STARTS = re.compile(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z0-9])(?=[A-Z])")


def label_of(found: Found) -> str:
    return text(found.constructor.pick(found.row.label))


def default_name(row: RouteRow, view: View, label: str) -> str:
    """`label` is the router's."""
    own = _own_name(view)
    match row.default_name:
        case "function":
            return text(view.arguments.pick([0, "name"])) or own
        case "class":
            return own.lower()
        case "namespaced_class":
            return "_".join(filter(None, (label, _WORD_STARTS.sub("_", own).lower())))
    return ""


def named_paths(row: RouteRow, call: Call, view: View, given: tuple[str | None, ...]) -> list[str | None]:
    """A tool's name, or an event's after its namespace."""
    found = [_own_name(view) or None if one == "" else one for one in given]
    if not choices(row.namespace):
        return found
    return [one and event_path(text(call.arguments.pick(choices(row.namespace))), one) for one in found]


def event_path(namespace: str, event: str) -> str:
    return f"{namespace.rstrip('/')}/{event}"


def _own_name(view: View) -> str:
    return view.target.unit.short_name if isinstance(view.target, Closure | Class) else ""
