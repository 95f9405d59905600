"""Gathers the claims about a set of routes, and gives them their places."""

from collections.abc import Callable, Iterable, Sequence

from lsp_server.contracts.spans import PathStep
from lsp_server.engine.access.claims.csrf import forgeable_requests
from lsp_server.engine.access.claims.idor import insecure_references
from lsp_server.engine.access.claims.mass_assignment import mass_assignments
from lsp_server.engine.access.claims.missing_guards import missing_guards
from lsp_server.engine.access.claims.routes import AccessClaim, Note, Route
from lsp_server.engine.access.execution.frame import FRAMEWORK
from lsp_server.engine.facts import Access, Finding
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.endpoints import Place


def claims_about(program: Program, routes: Sequence[Route]) -> list[list[AccessClaim]]:
    """Those with one type and place are together, the best grounded first."""
    unguarded = list(missing_guards(program, routes))
    # A missing guard stands for all that the route then does to other people's records.
    covered = {one.route: one.basis for one in unguarded if one.severity is None}
    references = (
        one
        for one in insecure_references(program, routes)
        if one.route not in covered or covered[one.route].rank < one.basis.rank
    )
    groups: dict[tuple[str, Place], list[AccessClaim]] = {}
    found = (*unguarded, *references, *forgeable_requests(routes), *mass_assignments(program, routes))
    for claim in sorted(found, key=lambda one: (-one.basis.rank, -one.route.exposure.rank)):
        groups.setdefault((claim.type, claim.place), []).append(claim)
    return list(groups.values())


def finding_of(
    program: Program, texts: Texts, claims: list[AccessClaim], access: Callable[[Iterable[Route]], Access]
) -> Finding:
    def steps(notes: tuple[Note, ...]) -> tuple[PathStep, ...]:
        return tuple(PathStep(program.span(*place), text) for place, text in notes if place[0] != FRAMEWORK)

    best = claims[0]
    template = program.library.kinds[best.type].template
    subject = texts.subject(program.span(*best.place))
    return Finding(
        best.type,
        template.cwe,
        best.severity or template.severity,
        best.basis,
        subject.span,
        subject.symbol,
        subject.sink_text,
        subject.ordinal,
        best.message,
        paths=tuple({one.path[0].place: steps(one.path) for one in claims[::-1] if one.path}.values())[::-1],
        assumptions=tuple(template.assumes),
        broken_if=tuple(template.broken_if),
        unknowns=best.unknowns,
        access=access(one.route for one in claims),
        grounds=steps(best.grounds),
    )
