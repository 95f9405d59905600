"""The tables that Django finds by name: a module's `urlpatterns`, and the settings' `ROOT_URLCONF`."""

from lsp_server.engine.models.routers import router_rows
from lsp_server.engine.resolve import imports
from lsp_server.engine.resolve.routes.assignments import assignments
from lsp_server.engine.resolve.routes.declared.calls import texts
from lsp_server.engine.resolve.routes.declared.reader import Position, Reader, dotted
from lsp_server.engine.resolve.routes.declared.records import Mount, Router
from lsp_server.engine.resolve.routes.declared.routers import whole_body
from lsp_server.engine.resolve.routes.declared.tracing import URL_TABLE
from lsp_server.engine.resolve.symbols import Namespace

_ROOT = "ROOT_URLCONF"
VARIABLES = frozenset((URL_TABLE, _ROOT))


def module_tables(reader: Reader) -> None:
    tracer = reader.tracer
    if bound := assignments(tracer.program, tracer.unit).variables.get(URL_TABLE):
        at = Position(router_rows().routers["django.urls"], Router("django.urls", whole_body(tracer.unit)))
        reader.table(at, tracer.variable(URL_TABLE), (tracer.unit, bound[0]))
    for root in (one for name in filter(None, texts(tracer.variable(_ROOT))) for one in dotted(tracer, name)):
        if isinstance(root, Namespace) and (module := imports.body_of(tracer.program, root)):
            # The settings of all deployments that name one table make one application.
            site = Router("django.site", ((module, 0),))
            reader.found.append(Mount(site, (), Router("django.urls", whole_body(module))))
