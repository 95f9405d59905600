"""Routes in a terminal."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from lsp_server.contracts.routes import Route
from lsp_server.frontends.cli.output import Output, Part, Renderer, display_width, styled
from lsp_server.frontends.cli.render.claims.claim import COLOURS
from lsp_server.frontends.cli.render.claims.route_changes import EXPOSURE_COLOURS, line_of, path_of
from lsp_server.workspace.wording import one_line

if TYPE_CHECKING:
    from lsp_server.operations.routes import ClaimInBrief, RoutesResult

# One long path must not push the handlers of all the others off the screen.
_WIDEST_METHODS, _WIDEST_PATH = 9, 44
_MOST_CLAIMS = 5


def show_routes(result: "RoutesResult", request: object, out: Output) -> None:
    claims = {claim.id: claim for claim in result.claims}
    methods_width = _width([",".join(route.methods) for route in result.routes], _WIDEST_METHODS)
    path_width = _width([path_of(route) for route in result.routes], _WIDEST_PATH)
    for exposure, group in groupby(result.routes, key=lambda route: route.exposure):
        routes = list(group)
        out.line(
            styled(f"{exposure.label.capitalize()} ({len(routes):,})", f"bold {EXPOSURE_COLOURS[exposure]}")
        )
        for route in routes:
            methods = _padded(",".join(route.methods), methods_width)
            out.line(
                "  ",
                methods,
                styled(_padded(path_of(route), methods_width + 2 + path_width - len(methods)), "bold"),
                one_line(route.handler),
                styled(f"  {line_of(route.location, out)}", "dim"),
            )
            for label, parts in _details(route, claims, out):
                out.line(" " * (methods_width + 4), styled(label.ljust(8), "dim"), *parts)
        out.line()
    found, _, gaps = result.summary.partition(" Not analysed: ")
    out.line(styled(found, "bold"))
    if gaps:
        out.line(f"Not analysed: {gaps}")


def _details(route: Route, claims: Mapping[str, "ClaimInBrief"], out: Output) -> list[tuple[str, list[Part]]]:
    rows: list[tuple[str, list[Part]]] = []
    if guards := dict.fromkeys(each.name + f" ({each.note})" * bool(each.note) for each in route.guards):
        rows.append(("guards", [one_line(", ".join(guards))]))
    if route.public:
        rows.append(("public", [one_line(route.public)]))
    for claim in (claims[name] for name in route.claims[:_MOST_CLAIMS]):
        title = styled(f"{claim.severity} {one_line(claim.type)}", COLOURS[claim.severity])
        rest = f" ({claim.confidence_basis})  {line_of(claim.location, out)}  {claim.id}"
        rows.append(("claim", [title, styled(rest, "dim")]))
    if others := route.claims[_MOST_CLAIMS:]:
        rows.append(("", [styled(f"… and {len(others):,} more, which --format json lists", "dim")]))
    return rows


def _width(texts: Sequence[str], most: int) -> int:
    return min(max(map(display_width, texts), default=0), most)


def _padded(text: str, width: int) -> str:
    text = one_line(text)
    return text + " " * (max(width - display_width(text), 0) + 2)


RENDERERS: dict[str, Renderer] = {"routes": show_routes}
