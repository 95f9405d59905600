"""The engine's routes, as users see them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from lsp_server.claims.claimants.candidate import location_of
from lsp_server.claims.routes.declarations import PublicRoutes
from lsp_server.claims.triage import priority
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.grades import Exposure
from lsp_server.contracts.routes import Guard, Route
from lsp_server.engine.api import Access, RouteInfo, RouteKey
from lsp_server.workspace.wording import counted


def listed_routes(
    routes: Iterable[RouteInfo], standing: Iterable[tuple[Claim, Access]], public: PublicRoutes
) -> list[Route]:
    """The widest first, and then by path."""
    claims: dict[RouteKey, list[str]] = defaultdict(list)
    for claim, access in sorted(standing, key=lambda pair: priority(pair[0])):
        for key in access.routes:
            claims[key].append(claim.id)
    return [
        Route(
            methods=list(route.key.methods),
            path=route.key.path,
            framework=route.framework,
            handler=route.key.handler,
            location=location_of(route.span),
            exposure=route.exposure,
            guards=[
                Guard(name=one.name, location=location_of(one.span), exposure=one.exposure, note=one.note)
                for one in route.guards
            ],
            claims=claims.get(route.key, []),
            public=public.reason_for(route.key),
        )
        for route in sorted(routes, key=_order)
    ]


def describe_routes(routes: Sequence[Route], total: int = 0) -> str:
    """Such as `3 routes (anyone: 1, signed in: 2)`. `total` counts those left out too."""
    counts = Counter(route.exposure for route in routes)
    parts = ", ".join(f"{exposure.label}: {counts[exposure]:,}" for exposure in Exposure if counts[exposure])
    if len(routes) < total:
        number = f"{len(routes) or 'None'} of {counted(total, 'route')}"
    else:
        number = counted(len(routes), "route") if routes else "No route"
    return f"{number} ({parts})" if parts else number


def _order(route: RouteInfo) -> tuple[object, ...]:
    methods, path, handler = route.key
    return -route.exposure.rank, path is None, path or "", methods, handler, route.span
