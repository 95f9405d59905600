"""Who can reach a claim."""

from lsp_server.contracts.routes import route_label
from lsp_server.engine.api import Access


def route_names(access: Access) -> list[str]:
    names = (route_label([method], key.path, key.handler) for key in access.routes for method in key.methods)
    return list(dict.fromkeys(names))
