"""The `guard_removed` claims: a route has become reachable by more people."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from lsp_server.claims.claimants.candidate import Candidate, EarlierCode
from lsp_server.claims.claimants.engine import engine_candidate
from lsp_server.claims.routes.changes import opened
from lsp_server.claims.routes.earlier import EarlierRoutes
from lsp_server.claims.routes.matching import Matching
from lsp_server.contracts.grades import Basis, Exposure
from lsp_server.contracts.routes import route_label
from lsp_server.contracts.spans import Span
from lsp_server.engine.api import Access, Finding, GuardInfo, RouteInfo, Subject, TemplateInfo

_WAS = {
    Exposure.UNKNOWN: "had a check that could not be read",
    Exposure.USER: "required signing in",
    Exposure.PRIVILEGED: "was for privileged users",
}
_IS = {
    Exposure.ANONYMOUS: "is now reachable without signing in",
    Exposure.UNKNOWN: "who can reach it now is unknown",
    Exposure.USER: "is now reachable by every signed-in user",
}
_ASSUMES = ("no proxy, gateway or code outside the workspace has taken the check over",)
_BROKEN_IF = ("the route is meant to be open to these people",)
_UNREAD = "A check on one side of the change could not be read. Declare it in `guards` if it is one."


class _Opening(NamedTuple):
    method: str
    old: RouteInfo
    new: RouteInfo

    @property
    def is_certain(self) -> bool:
        return Exposure.UNKNOWN not in (self.old.exposure, self.new.exposure)


def removed_guards(
    matching: Matching, earlier: EarlierRoutes, template: TemplateInfo, subject_at: Callable[[Span], Subject]
) -> Iterator[Candidate]:
    """One for each handler, however many of its routes were opened."""
    by_handler: dict[Span, list[_Opening]] = defaultdict(list)
    for now, then in opened(matching).items():
        by_handler[now.route.span].append(_Opening(now.method, then.route, now.route))
    code = {each.route: each.guard_code for each in earlier.routes} if by_handler else {}
    for span, openings in sorted(by_handler.items()):
        openings.sort(key=lambda each: (not each.is_certain, -each.new.exposure.rank))
        _, old, new = openings[0]
        # Those that kept out someone who may get in now.
        guards = zip(old.guards, code[old], strict=True)
        lost = {guard: text for guard, text in guards if guard.exposure.rank < new.exposure.rank}
        finding = _finding(openings, lost, template, subject_at(span))
        grounds = tuple(_as_ground(guard, text, new, earlier.revision) for guard, text in lost.items())
        yield replace(engine_candidate(finding), earlier_code=grounds)


def _finding(
    openings: Sequence[_Opening], lost: Iterable[GuardInfo], template: TemplateInfo, subject: Subject
) -> Finding:
    """The first opening is the one that it tells of."""
    _, old, new = worst = openings[0]
    methods = [each.method for each in openings if (each.old, each.new) == (old, new)]
    label = route_label(methods, new.key.path, new.key.handler)
    names = ", ".join(dict.fromkeys(guard.name for guard in lost))
    routes = sorted(dict.fromkeys(each.new for each in openings), key=lambda route: -route.exposure.rank)
    return Finding(
        type=template.id,
        cwe=template.cwe,
        severity=template.severity,
        basis=Basis.INFERRED if worst.is_certain else Basis.HEURISTIC,
        span=new.span,
        symbol=subject.symbol,
        # Approving that signed-in users get in does not approve that anyone does.
        sink_text=f"{subject.sink_text} {new.exposure}",
        ordinal=subject.ordinal,
        message=f"{label} {_WAS[old.exposure]}{f' ({names})' * bool(names)}, and {_IS[new.exposure]}",
        assumptions=_ASSUMES,
        broken_if=_BROKEN_IF,
        unknowns=() if worst.is_certain else (_UNREAD,),
        access=Access(tuple(route.key for route in routes), routes[0].exposure),
    )


def _as_ground(guard: GuardInfo, text: str, new: RouteInfo, revision: str) -> EarlierCode:
    is_gone = all(each.name != guard.name for each in new.guards)
    place = f"{guard.span.file_path}:{guard.span.start_line} in {revision}"
    fate = "no longer guards the route" if is_gone else "lets more people in now"
    diff = "\n".join(("-" if is_gone else " ") + line for line in text.split("\n")) if text else ""
    return EarlierCode(guard.span, diff, f"{guard.name} ({place}) {fate}")
