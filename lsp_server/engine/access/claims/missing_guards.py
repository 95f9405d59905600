"""Routes that change or reveal protected data without the guard that their peers have."""

from collections.abc import Iterator, Sequence

from lsp_server.contracts.grades import Basis, Exposure, Severity
from lsp_server.engine.access.claims.peers import Habit, Peers
from lsp_server.engine.access.claims.routes import AccessClaim, Note, Route, described, model_in
from lsp_server.engine.access.execution.summaries import Mark, Operation
from lsp_server.engine.access.execution.worlds import GET
from lsp_server.engine.resolve.program import Program

_MOST_GROUNDS = 3
_HALF = 0.5
_MOST = 0.75
_NEARLY_ALL = 0.9
_TYPES = {Exposure.ANONYMOUS: "missing_authentication", Exposure.USER: "missing_authorization"}


def missing_guards(program: Program, routes: Sequence[Route]) -> Iterator[AccessClaim]:
    peers = Peers(routes)
    for route in routes:
        claim = _unapplied(route)
        if claim is None and _is_comparable(route) and not _is_meant_to_be_open(route, peers):
            claim = _writing(program, route, peers) or _reading(program, route, peers)
        if claim:
            yield claim


def _is_meant_to_be_open(route: Route, peers: Peers) -> bool:
    """Among an administrator's routes, `reset` or `activate` means something else."""
    if not route.is_public_by_nature:
        return False
    if route.takes_credentials or all(one.verb == "creates" for one in route.writes):
        return True
    return not peers.beside(route, is_read=False).holds_for_privilege(_NEARLY_ALL)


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


def _is_comparable(route: Route) -> bool:
    """Nothing but a guard could protect it, and all of its guards were read."""
    if route.exposure not in _TYPES or route.has_secret_link or route.may_have_unread_check:
        return False
    works_on_own = any(one.is_own for one in route.writes) or any(is_tied for _, _, is_tied in route.uses)
    return route.exposure is Exposure.ANONYMOUS or not (route.facts.tied or works_on_own)


def _writing(program: Program, route: Route, peers: Peers) -> AccessClaim | None:
    beside = peers.beside(route, is_read=False)
    # A page may tidy up, or count its visitors.
    is_page = route.worlds == GET and bool(route.facts.marks & Mark.RENDERS)
    for operation in (one for one in route.writes if not is_page and (one.is_aimed or one.verb == "deletes")):
        if route.exposure is Exposure.ANONYMOUS and _signs_up(program, operation):
            return None
        alike = peers.with_same_records(route, operation)
        is_protected = len(alike.stricter) >= _MOST * alike.total
        if beside.holds(_NEARLY_ALL) or (beside.holds(_MOST) and is_protected):
            is_firm = operation.verb != "creates" or beside.holds_for_privilege(_NEARLY_ALL) or alike.holds(1)
            return _claim(route, Basis.INFERRED if is_firm else Basis.HEURISTIC, operation, beside)
        is_firm = route.exposure is Exposure.ANONYMOUS and operation.verb != "creates"
        if alike.holds(_HALF if is_firm and _is_personal(program, operation) else 1):
            return _claim(route, Basis.INFERRED if is_firm else Basis.HEURISTIC, operation, alike)
    if route.is_public_by_nature or not beside.holds(_NEARLY_ALL):
        return None
    return _acting(route, beside, is_page)


def _acting(route: Route, beside: Habit, is_page: bool) -> AccessClaim | None:
    """Nearly all of its peers are guarded, and it does something that no request aims."""
    marks, write = route.facts.marks, next((one for one in route.writes if not is_page), None)
    if beside.holds_for_privilege(_NEARLY_ALL) and (write or marks & Mark.SENDS_FILE):
        return _claim(route, Basis.INFERRED, write, beside)
    is_command = marks & Mark.ACTS and not route.worlds & GET
    return _claim(route, Basis.HEURISTIC, None, beside) if is_command or marks & Mark.SENDS_FILE else None


def _is_personal(program: Program, operation: Operation) -> bool:
    model = model_in(program, operation)
    return model is not None and bool(model.owners or model.is_user)


def _signs_up(program: Program, operation: Operation) -> bool:
    model = model_in(program, operation)
    is_new = operation.verb == "creates" or bool(operation.selection and operation.selection.is_new)
    return is_new and model is not None and (model.is_user or "password" in model.columns)


def _reading(program: Program, route: Route, peers: Peers) -> AccessClaim | None:
    beside = peers.beside(route, is_read=True)
    for operation, _, is_tied in route.uses if beside.holds(_MOST) else ():
        is_personal, alike = _is_personal(program, operation), peers.with_same_records(route, operation)
        if operation.verb == "reveals" and is_personal and not is_tied and len(alike.stricter) == alike.total:
            is_firm = alike.stricter or beside.holds_for_privilege(_NEARLY_ALL)
            return _claim(route, Basis.INFERRED if is_firm else Basis.HEURISTIC, operation, beside)
    return None


def _claim(route: Route, basis: Basis, operation: Operation | None, habit: Habit) -> AccessClaim:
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
