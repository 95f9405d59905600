"""The events of a Socket.IO namespace that is a class."""

from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import scope
from lsp_server.engine.resolve.routes.declared.atoms import Built
from lsp_server.engine.resolve.routes.declared.calls import Call, texts
from lsp_server.engine.resolve.routes.declared.naming import event_path
from lsp_server.engine.resolve.routes.declared.reader import Reader
from lsp_server.engine.resolve.routes.declared.records import Route
from lsp_server.engine.resolve.routes.declared.routers import Found, library_constructor
from lsp_server.engine.resolve.routes.declared.views import class_endpoints
from lsp_server.engine.resolve.routes.endpoints import Endpoint
from lsp_server.engine.resolve.symbols import Class

_EVENT = "on_"


def register_namespace(reader: Reader, server: Found, call: Call) -> None:
    tracer = reader.tracer
    for made in (one for one in reader.needs(call.pick([0, "namespace_handler"])) if isinstance(one, Built)):
        constructor = library_constructor(tracer, Class(made.unit), call._replace(given=made.arguments))
        ancestors = classes.ancestors(tracer.program, made.unit)
        methods = dict.fromkeys(name for one in ancestors for name in scope(tracer.program, one).bindings)
        for namespace in texts(constructor.pick([0, "namespace"])) or ("",):
            for name in (name for name in methods if name.startswith(_EVENT)):
                path = None if namespace is None else event_path(namespace, name.removeprefix(_EVENT))
                route = Endpoint((), path, server.row.framework, call.place, None)
                found = class_endpoints(tracer, Class(made.unit), route, [(name, "EVENT")])
                reader.found += [Route(server.router, (), one, is_named=True) for one in found]
