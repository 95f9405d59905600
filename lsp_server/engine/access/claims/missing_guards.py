"""Routes that change or reveal protected data without the guard that their peers have."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lsp_server.contracts.grades import Basis, Exposure, Severity
from lsp_server.engine.access.claims.routes import AccessClaim, Note, Route, described, is_by_secret
from lsp_server.engine.access.execution.models import model_of
from lsp_server.engine.access.execution.summaries import Mark, Operation
from lsp_server.engine.access.execution.worlds import UNSAFE
from lsp_server.engine.access.route_facts import worlds_of
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit

_FEWEST_PEERS = 2
_MOST_GROUNDS = 3
_MOST = 0.75
_NEARLY_ALL = 0.9
_TYPES = {Exposure.ANONYMOUS: "missing_authentication", Exposure.USER: "missing_authorization"}


class _Habit(NamedTuple):
    """How some other routes are guarded, compared with one."""

    stricter: list[Route]
    total: int

    def holds(self, share: float) -> bool:
        return len(self.stricter) >= max(_FEWEST_PEERS, share * self.total)


def missing_guards(program: Program, routes: Sequence[Route]) -> Iterator[AccessClaim]:
    siblings: dict[str, list[Route]] = defaultdict(list)
    users: dict[tuple[Unit, bool], dict[Route, None]] = defaultdict(dict)
    for route in routes:
        if route.exposure is Exposure.UNKNOWN or (
            route.exposure is Exposure.ANONYMOUS and route.is_public_by_nature
        ):
            continue
        siblings[_family(route)].append(route)
        for one in route.operations:
            if one.selection and one.verb != "reads" and not _is_own(route, one):
                users[one.selection.model, one.verb == "reveals"][route] = None
    for route in routes:
        if claim := _unapplied(route) or _departure(program, route, siblings, users):
            yield claim


def _family(route: Route) -> str:
    """Django has one table for everything, so there the handler's module stands for the router."""
    endpoint = route.endpoint
    return f"{endpoint.router} {route.facts.place[0].path if endpoint.framework == 'django' else ''}"


def _is_own(route: Route, operation: Operation) -> bool:
    """Any user may see and change what is theirs."""
    if route.exposure is not Exposure.USER:
        return False
    return operation.is_own or bool(operation.selection and route.is_tied(operation.selection))


def _habit(route: Route, others: Sequence[Route]) -> _Habit:
    peers = {one.facts.place: one for one in others if one.facts.place != route.facts.place}.values()
    if route.exposure is Exposure.USER:
        peers = {one.facts.place: one for one in peers if one.exposure is not Exposure.ANONYMOUS}.values()
    return _Habit([one for one in peers if one.exposure.rank < route.exposure.rank], len(peers))


def _unapplied(route: Route) -> AccessClaim | None:
    guard = min(route.facts.unapplied, key=lambda one: one.exposure.rank, default=None)
    if guard is None or any(one.name == guard.name for one in route.facts.guards):
        return None
    is_signed_in = route.exposure is not Exposure.ANONYMOUS and guard.exposure is Exposure.PRIVILEGED
    claim_type = "missing_authorization" if is_signed_in else "missing_authentication"
    cause = (
        "comes after the view's base class"
        if guard.name.endswith("Mixin")
        else "stands above the route's decorator"
    )
    message = f"{guard.name} {cause}, so it does not guard {route.label}"
    grounds = [Note(guard.place, "no request passes through this guard")]
    if (other := route.strictest) and other.exposure.rank <= guard.exposure.rank:
        message += f"; the severity is low because {other.name} does"
        grounds.append(Note(other.place, "only this guards the route"))
        return AccessClaim(
            claim_type,
            Basis.INFERRED,
            route.facts.place,
            message,
            route,
            tuple(grounds),
            severity=Severity.LOW,
        )
    return AccessClaim(claim_type, Basis.INFERRED, route.facts.place, message, route, tuple(grounds))


def _departure(
    program: Program,
    route: Route,
    siblings: dict[str, list[Route]],
    users: dict[tuple[Unit, bool], dict[Route, None]],
) -> AccessClaim | None:
    if route.exposure not in _TYPES or route.is_public_by_nature or route.facts.may_be_privileged:
        return None
    if any(one.exposure is Exposure.UNKNOWN for one in route.facts.guards):
        return None
    family = _habit(route, siblings[_family(route)])
    uses = [one for one in route.operations if one.selection and one.verb != "reads"]
    if any(one.selection and is_by_secret(one.selection) for one in route.operations):
        return None
    if route.exposure is Exposure.USER and (
        route.facts.tied or any(_is_own(route, one) for one in route.operations)
    ):
        return None
    habits = {
        one: _habit(route, [*users[one.selection.model, one.verb == "reveals"]])
        for one in uses
        if one.selection
    }
    for operation in route.writes:
        own = habits.get(operation)
        is_protected = bool(own and own.stricter and len(own.stricter) >= _MOST * own.total)
        is_incidental = not operation.has_input and operation.verb != "deletes"
        if family.holds(_MOST) and (is_protected or not (own and own.total)) and not is_incidental:
            is_firm = operation.verb != "creates" or family.holds(_NEARLY_ALL)
            return _claim(route, Basis.INFERRED if is_firm else Basis.HEURISTIC, operation, family)
        if own and own.holds(1) and not is_incidental:
            is_firm = route.exposure is Exposure.ANONYMOUS and operation.verb != "creates"
            return _claim(route, Basis.INFERRED if is_firm else Basis.HEURISTIC, operation, own)
    for operation, own in habits.items():
        assert operation.selection
        model = model_of(program, operation.selection.model)
        is_personal = model is not None and bool(model.owners or model.is_user)
        if (
            operation.verb == "reveals"
            and is_personal
            and family.holds(_MOST)
            and len(own.stricter) == own.total
        ):
            return _claim(route, Basis.INFERRED if own.stricter else Basis.HEURISTIC, operation, family)
    may_act = route.writes or route.facts.marks & Mark.SENDS_FILE or worlds_of(route.key.methods) == UNSAFE
    return _claim(route, Basis.HEURISTIC, None, family) if may_act and family.holds(_NEARLY_ALL) else None


def _claim(route: Route, basis: Basis, operation: Operation | None, habit: _Habit) -> AccessClaim:
    guards = [one.strictest for one in habit.stricter if one.strictest]
    usual = max((one.name for one in guards), key=[one.name for one in guards].count)
    lacking = (
        "without signing in" if route.exposure is Exposure.ANONYMOUS else "for any user who is signed in"
    )
    message = (
        f"{route.label} {described(operation) if operation else 'runs'} {lacking}, while "
        f"{len(habit.stricter)} of {habit.total} similar routes have a guard such as {usual}"
    )
    grounds = [Note(operation.place, described(operation))] if operation else []
    for peer in habit.stricter[:_MOST_GROUNDS]:
        assert peer.strictest
        grounds.append(Note(peer.strictest.place, f"{peer.label} is guarded by {peer.strictest.name}"))
    unknowns = ("whether this route is meant to be open",)
    return AccessClaim(
        _TYPES[route.exposure], basis, route.facts.place, message, route, tuple(grounds), (), unknowns
    )
