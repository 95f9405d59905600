"""Routes that know their caller by a cookie, and act on a request that another site can send."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lsp_server.contracts.grades import Basis, Exposure
from lsp_server.engine.access.claims.routes import AccessClaim, Note, Route, described
from lsp_server.engine.access.execution.summaries import Mark, Operation
from lsp_server.engine.access.execution.worlds import GET, UNSAFE

_MOST_GROUNDS = 2
_CHECK_THEMSELVES = ("rest_framework", "ninja")
"""These check the token of a request that a session cookie identifies."""


def forgeable_requests(routes: Sequence[Route]) -> Iterator[AccessClaim]:
    protected: dict[str, list[Route]] = defaultdict(list)
    relying = [one for one in routes if one.writes and _relies_on_cookies(one)]
    for route in relying:
        if "GET" not in route.key.methods and _checks_token(route):
            protected[route.endpoint.application].append(route)
    for route in relying:
        if claim := _on_get(route) or _on_post(route):
            peers = protected[route.endpoint.application][:_MOST_GROUNDS]
            grounds = [Note(one.facts.place, f"{one.label} has its token checked") for one in peers]
            yield claim._replace(grounds=(*claim.grounds, *grounds))


def _relies_on_cookies(route: Route) -> bool:
    guards = [one for one in route.facts.guards if one.exposure is not Exposure.UNKNOWN]
    is_verified = route.takes_credentials or route.facts.marks & Mark.CHECKS_CSRF
    # One guard that wants a header is enough, since a browser adds none by itself.
    has_cookie = any(one.is_by_cookie for one in guards) and all(
        one.is_by_cookie or one.exposure is Exposure.PRIVILEGED for one in guards
    )
    return has_cookie and not (route.has_secret_link or is_verified)


def _is_exempt(route: Route) -> bool:
    names = {route.key.handler.rpartition(".")[2], route.endpoint.name.partition(".")[0]}
    return route.facts.csrf_exemption is not None or not names.isdisjoint(route.configuration.exempt)


def _checks_token(route: Route) -> bool:
    configuration = route.configuration
    if route.endpoint.framework in _CHECK_THEMSELVES:
        return True
    # Django's projects start with the middleware, so settings that we do not see are taken to have it.
    by_default = route.endpoint.framework == "django" and not configuration.is_django_settings
    by_layer = route.facts.layer_marks & Mark.CHECKS_CSRF
    by_layer |= any(one.name.endswith("csrf_protect") for one in route.endpoint.layers)
    return bool(configuration.checks_tokens or by_default or by_layer) and not _is_exempt(route)


def _first_write(route: Route, method: int) -> Operation | None:
    return next((one for one in route.writes if route.operations[one] & method), None)


def _on_get(route: Route) -> AccessClaim | None:
    if {"GET", "ANY"}.isdisjoint(route.key.methods) or route.is_public_by_nature:
        return None
    operation = next((one for one in route.writes if route.operations[one] & GET and _is_harmful(one)), None)
    if operation is None or route.configuration.same_site == "strict":
        return None
    # A page may tidy up, or note that it was seen. A route that only acts was made for that.
    is_page = route.facts.marks & Mark.SENDS_FILE or any(one.verb == "reveals" for one in route.operations)
    is_deletion = operation.verb == "deletes" and operation.is_aimed
    if (is_page or route.facts.marks & Mark.RENDERS) and not is_deletion:
        return None
    basis = Basis.HEURISTIC if is_page or operation.verb in ("creates", "runs") else Basis.INFERRED
    message = f"{route.label} {described(operation)} on GET, so a link on any site can send it"
    return _claim(route, basis, message, operation, ())


def _is_harmful(operation: Operation) -> bool:
    return operation.is_aimed or (operation.verb == "deletes" and operation.selection is not None)


def _on_post(route: Route) -> AccessClaim | None:
    operation, configuration = _first_write(route, UNSAFE), route.configuration
    if operation is None or {"POST", "ANY"}.isdisjoint(route.key.methods) or _checks_token(route):
        return None
    if configuration.same_site in ("lax", "strict", "") or _needs_json(route):
        return None
    is_django = route.endpoint.framework == "django"
    # Django's session cookie, and Starlette's, is `Lax` unless the settings say otherwise.
    is_lax = configuration.same_site is None and (
        configuration.is_django_settings
        if is_django
        else route.endpoint.framework in ("fastapi", "starlette")
    )
    cause = "is exempt from the check of a token" if _is_exempt(route) else "checks no token"
    message = f"{route.label} {described(operation)} and {cause}, so a form on any site can send it"
    unknowns = ("whether the session cookie is sent with requests from other sites",)
    return _claim(route, Basis.HEURISTIC if is_lax else Basis.INFERRED, message, operation, unknowns)


def _needs_json(route: Route) -> bool:
    """No form can send that type of content."""
    return bool(route.facts.marks & Mark.READS_JSON and not route.facts.marks & Mark.READS_FORM)


def _claim(
    route: Route, basis: Basis, message: str, operation: Operation, unknowns: tuple[str, ...]
) -> AccessClaim:
    guard = next(one for one in route.facts.guards if one.is_by_cookie)
    grounds = [Note(guard.place, "knows the caller by a cookie"), Note(operation.place, described(operation))]
    if route.facts.csrf_exemption:
        grounds.append(Note(route.facts.csrf_exemption, "exempts the route"))
    return AccessClaim("csrf", basis, route.facts.place, message, route, tuple(grounds), (), unknowns)
