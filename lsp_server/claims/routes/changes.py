"""The routes that a change added, removed or opened."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from lsp_server.claims.claimants.candidate import location_of
from lsp_server.claims.routes.matching import Endpoint, Matching
from lsp_server.contracts.grades import Exposure
from lsp_server.contracts.routes import RouteChange
from lsp_server.engine.api import RouteInfo


def opened(matching: Matching) -> dict[Endpoint, Endpoint]:
    """Each that more people may reach now, with what it was."""
    was = matching.was
    return {
        new: was[new]
        for new in matching.now
        if new in was and new.route.exposure.rank > was[new].route.exposure.rank
    }


def route_changes(matching: Matching) -> list[RouteChange]:
    """A new path or method is a new route to its callers, and a new name for the handler is no change."""
    wider = opened(matching)
    kept = {new: old for new, old in matching.was.items() if _address(new) == _address(old)}
    remaining = {*kept.values(), *wider.values()}
    addresses = {_address(new) for new in matching.now if new.path}
    addresses &= {_address(old) for old in remaining}
    added = (new for new in matching.now if new not in kept and new not in wider)
    removed = (old for old in matching.then if old not in remaining and _address(old) not in addresses)
    return [
        *_joined("opened", ((new, old.route.exposure) for new, old in wider.items())),
        *_joined("added", ((new, None) for new in added)),
        *_joined("removed", ((old, None) for old in removed)),
    ]


def _address(endpoint: Endpoint) -> tuple[str, str | None]:
    return endpoint.method, endpoint.path


def _joined(
    change: Literal["added", "removed", "opened"], endpoints: Iterable[tuple[Endpoint, Exposure | None]]
) -> list[RouteChange]:
    methods: dict[tuple[RouteInfo, Exposure | None], list[str]] = defaultdict(list)
    for endpoint, before in endpoints:
        methods[endpoint.route, before].append(endpoint.method)
    changes = (
        RouteChange(
            change=change,
            methods=names,
            path=route.key.path,
            handler=route.key.handler,
            location=location_of(route.span),
            exposure=route.exposure,
            exposure_before=before,
        )
        for (route, before), names in methods.items()
    )
    return sorted(changes, key=lambda one: (-one.exposure.rank, one.path or "", one.methods, one.handler))
