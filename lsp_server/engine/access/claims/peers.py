"""The routes that one route is compared with: those beside it, and those that use the same records."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from lsp_server.contracts.grades import Exposure
from lsp_server.engine.access.claims.routes import Route
from lsp_server.engine.access.execution.summaries import Operation
from lsp_server.engine.access.execution.worlds import GET
from lsp_server.engine.resolve.routes.endpoints import Place

_Key = tuple[Hashable, bool]
"""What the routes share, and whether they read."""
_FEWEST = 2
_FIRST_SEGMENT = re.compile(r"/(?:(?:api|v\d+|[<{][^/]*)/)*([\w-]+)/")
_groups: WeakKeyDictionary[Route, list[_Key]] = WeakKeyDictionary()
"""A route outlives the saves that do not change it."""


class Habit(NamedTuple):
    """How some other handlers are guarded, compared with one."""

    stricter: Sequence[Route] = ()
    total: int = 0

    def holds(self, share: float) -> bool:
        return len(self.stricter) >= max(_FEWEST, share * self.total)

    def holds_for_privilege(self, share: float) -> bool:
        privileged = [one for one in self.stricter if one.exposure is Exposure.PRIVILEGED]
        return Habit(privileged, self.total).holds(share)


class Peers:
    def __init__(self, routes: Sequence[Route]) -> None:
        self._groups: dict[Hashable, dict[Place, Route]] = defaultdict(dict)
        self._stricter: dict[tuple[Hashable, Exposure], tuple[list[Route], int]] = {}
        editors = {one.endpoint.view_class for one in routes if one.writes} - {None}
        for route in routes:
            is_open_anyway = route.exposure is Exposure.ANONYMOUS and route.is_public_by_nature
            if route.exposure is not Exposure.UNKNOWN and not is_open_anyway:
                # The page of a form is guarded for the sake of what the form writes.
                is_form = route.endpoint.framework == "django" and route.endpoint.view_class in editors
                for key, is_read in _groups_of(route):
                    if not (is_read and is_form):
                        self._groups[key, is_read].setdefault(route.facts.place, route)

    def beside(self, route: Route, *, is_read: bool) -> Habit:
        """Of its router or of its path's first segment, whichever is the more uniform."""
        habits = [self._habit(route, (family, is_read)) for family in _families(route)]
        return max(
            habits, key=lambda one: (len(one.stricter) >= _FEWEST) * len(one.stricter) / (one.total or 1)
        )

    def with_same_records(self, route: Route, operation: Operation) -> Habit:
        records = operation.selection
        return self._habit(route, (records.model, operation.verb == "reveals")) if records else Habit()

    def _habit(self, route: Route, key: Hashable) -> Habit:
        group, exposure = self._groups.get(key, {}), route.exposure
        if (key, exposure) not in self._stricter:
            peers = [one for one in group.values() if one.exposure.rank <= exposure.rank]
            self._stricter[key, exposure] = [one for one in peers if one.exposure is not exposure], len(peers)
        stricter, total = self._stricter[key, exposure]
        own = group.get(route.facts.place)
        return Habit(stricter, total - (own is not None and own.exposure is exposure))


def _families(route: Route) -> Iterator[Hashable]:
    endpoint = route.endpoint
    # Django has one table for everything, so there the handler's module stands for the router.
    yield endpoint.router, route.facts.place[0].path if endpoint.framework == "django" else ""
    if segment := _FIRST_SEGMENT.match(endpoint.path or ""):
        yield endpoint.application, segment[0], None


def _groups_of(route: Route) -> list[_Key]:
    if route not in _groups:
        _groups[route] = list(dict.fromkeys(_keys(route)))
    return _groups[route]


def _keys(route: Route) -> Iterator[_Key]:
    """Reading is often open where writing is not, so the two are compared apart."""
    for family in _families(route):
        if route.worlds & GET and not any(one.is_aimed for one in route.writes):
            yield family, True
        if route.worlds != GET or route.writes or route.exposure is not Exposure.ANONYMOUS:
            yield family, False
    for operation, records, is_tied in route.uses:
        # An open page that shows its visitor's own records shows none to the anonymous.
        is_read = operation.verb == "reveals"
        if not (is_tied and route.exposure is Exposure.ANONYMOUS) and not (is_read and route.writes):
            yield records.model, is_read
