"""What a click on a handler's lens does in an editor that has no plugin."""

from lsprotocol import types

from lsp_server.claims.naming import type_title
from lsp_server.contracts.claims import Location
from lsp_server.contracts.routes import Route
from lsp_server.frontends.lsp.editor_arguments import the_one_object
from lsp_server.frontends.lsp.folders import Folders
from lsp_server.frontends.lsp.route_feed import RouteTable
from lsp_server.frontends.lsp.routes.listing import Selection
from lsp_server.workspace.wording import one_line

_MOST_SHOWN = 8


async def show_routes(folders: Folders, params: types.ExecuteCommandParams) -> None:
    """Says who can reach the routes, and offers to open their claims and guards."""
    selection, client = Selection.among(the_one_object(params)), folders.server.client
    folder = folders.named(selection.root)
    table = folder.routes.table()
    routes = await folder.listing.in_thread(lambda: selection.of(table)) if table else []
    if not (table and routes):
        client.show("The last analysis found no such route. Its file may have a syntax error.")
        return
    sentences = [_sentence(route) for route in routes[:_MOST_SHOWN]]
    sentences += [f"And {len(routes) - _MOST_SHOWN} more."] * (len(routes) > _MOST_SHOWN)
    message, places = " ".join(sentences), _places(table, routes)
    chosen = await client.choose(message, list(places)[:_MOST_SHOWN]) if places else False
    if chosen is False:
        client.show(message)
    elif chosen:
        target = await folder.listing.in_thread(lambda: table.places.locate(places[chosen]))
        client.reveal(target.uri, target.range.start)


def _sentence(route: Route) -> str:
    guards = ", ".join(guard.name for guard in route.guards)
    return one_line(f"{route.label}: {route.exposure.label}, {f'behind {guards}' if guards else 'no guard'}.")


def _places(table: RouteTable, routes: list[Route]) -> dict[str, Location]:
    claims = filter(None, (table.judgement.claim(one) for route in routes for one in route.claims))
    named = [(type_title(claim.type, table.judgement.inputs.options), claim.location) for claim in claims]
    named += [(guard.name, guard.location) for route in routes for guard in route.guards]
    return {one_line(f"{name} ({at.file_path}:{at.start_line})"): at for name, at in named}
