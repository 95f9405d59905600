"""Records that input selects, and that are revealed or changed with no tie to the caller."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lsp_server.contracts.grades import Basis, Exposure
from lsp_server.engine.access.claims.routes import AccessClaim, Note, Route, described, is_by_secret
from lsp_server.engine.access.execution.models import model_of
from lsp_server.engine.access.execution.summaries import Operation
from lsp_server.engine.access.execution.values import Selection
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.endpoints import Place
from lsp_server.engine.resolve.symbols import Unit

_USES = ("deletes", "changes", "assigns", "reveals")
_MOST_GROUNDS = 3


@dataclass
class _Habit:
    """How the routes that are open to any user treat one model."""

    ties: dict[Place, Route] = field(default_factory=dict)
    tied: dict[bool, set[Place]] = field(default_factory=lambda: defaultdict(set))
    """The handlers that tie a record which input selects, by whether they only reveal it."""
    untied: dict[bool, set[Place]] = field(default_factory=lambda: defaultdict(set))
    is_public: bool = False
    """Anonymous callers are shown it."""


def insecure_references(program: Program, routes: Sequence[Route]) -> Iterator[AccessClaim]:
    habits: dict[Unit, _Habit] = defaultdict(_Habit)
    tied_look_ups: set[Place] = set()
    for route in (one for one in routes if one.exposure is not Exposure.PRIVILEGED):
        for operation in route.operations:
            if (records := operation.selection) and not records.is_new:
                _count(habits[records.model], route, operation, records)
                tied_look_ups.update([records.place] * route.is_tied(records))
    for route in (one for one in routes if one.exposure is Exposure.USER):
        uses = [one for one in route.operations if one.verb in _USES]
        seen: set[tuple[Unit, frozenset[str]]] = set()
        for operation in sorted(uses, key=lambda one: _USES.index(one.verb)):
            records = operation.selection
            if records and _is_loose(route, records) and (records.model, records.keys) not in seen:
                seen.add((records.model, records.keys))
                if basis := _basis(program, route, operation, records, habits[records.model]):
                    yield _claim(route, basis, operation, records, habits[records.model], tied_look_ups)


def _is_loose(route: Route, records: Selection) -> bool:
    return (
        bool(records.keys) and not records.is_new and not route.is_tied(records) and not is_by_secret(records)
    )


def _count(habit: _Habit, route: Route, operation: Operation, records: Selection) -> None:
    is_read = operation.verb == "reveals"
    if route.is_tied(records):
        for place in filter(None, route.ties_of(records)):
            habit.ties.setdefault(place, route)
        if operation.verb in _USES and records.keys:
            habit.tied[is_read].add(route.facts.place)
    elif operation.verb in _USES and not is_by_secret(records):
        if route.exposure is Exposure.ANONYMOUS:
            habit.is_public |= is_read
        elif records.keys or is_read:
            habit.untied[is_read].add(route.facts.place)


def _basis(
    program: Program, route: Route, operation: Operation, records: Selection, habit: _Habit
) -> Basis | None:
    model, is_read = model_of(program, records.model), operation.verb == "reveals"
    if model is None or (is_read and habit.is_public):
        return None
    is_by_owner = any(
        has_word("owner", one)
        for one in records.columns
        if one.removesuffix("_id") in {each.removesuffix("_id") for each in model.owners}
    )
    has_owner = bool(model.owners) or model.is_user or (not records.model.path and bool(habit.ties))
    if not has_owner and not (habit.tied[False] or habit.tied[True]):
        return None
    own = {route.facts.place}
    tied, untied = habit.tied[is_read] - own, habit.untied[is_read] - own
    if not habit.ties and not (is_by_owner and not is_read):
        return None if is_read or untied else Basis.HEURISTIC
    is_checked_otherwise = route.facts.may_be_privileged or not route.facts.tested.isdisjoint(records.keys)
    is_checked_otherwise |= any(one.exposure is Exposure.UNKNOWN for one in route.facts.guards)
    if is_read:
        is_usual = len(tied) > len(untied) or not (untied or model.is_user)
        if not is_usual and len(untied) > len(tied):
            return None
    else:
        is_usual = len(tied) >= len(untied) or is_by_owner
    return Basis.INFERRED if is_usual and not is_checked_otherwise else Basis.HEURISTIC


def _claim(
    route: Route,
    basis: Basis,
    operation: Operation,
    records: Selection,
    habit: _Habit,
    tied_look_ups: set[Place],
) -> AccessClaim:
    name, place = records.model.short_name, records.place
    keys = ", ".join(f"`{one}`" for one in sorted(records.keys - {"*"})) or "input"
    path = [Note(route.facts.place, f"{route.label} takes {keys}")]
    if route.endpoint.handler and (call := dict(route.facts.calls).get(place)) is not None:
        # A helper that other routes use rightly is not at fault.
        if place in tied_look_ups:
            place = route.endpoint.handler, call
        else:
            path.append(Note((route.endpoint.handler, call), "is passed on"))
    path.append(Note(place, f"selects the {name}"))
    others = [(at, one) for at, one in habit.ties.items() if one.facts.place != route.facts.place]
    grounds = [Note(operation.place, described(operation))] * (operation.place != place)
    grounds += [Note(at, f"{one.label} ties the {name} to its caller") for at, one in others[:_MOST_GROUNDS]]
    verb = {"deletes": "deleted", "reveals": "returned"}.get(operation.verb, "changed")
    message = f"{keys} selects any {name}, which is {verb} with no check that it is the caller's"
    unknowns = (f"whether every user is meant to have access to every {name}",)
    return AccessClaim("idor", basis, place, message, route, tuple(grounds), tuple(path), unknowns)
