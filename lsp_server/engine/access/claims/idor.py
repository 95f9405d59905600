"""Records that input selects, and that are revealed or changed with no tie to the caller."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lsp_server.contracts.grades import Basis, Exposure
from lsp_server.engine.access.claims.routes import AccessClaim, Note, Route, described, is_by_secret
from lsp_server.engine.access.execution.models import Model, model_of
from lsp_server.engine.access.execution.summaries import Operation
from lsp_server.engine.access.execution.values import Selection
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.endpoints import Place
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.resolve.tables import table_key

_HARMS = {"deletes": "deleted", "changes": "changed", "assigns": "changed", "reveals": "returned"}
"""From the worst."""
_MOST_GROUNDS = 3


@dataclass
class _Treatment:
    """The handlers that reveal one model's records, or those that write them."""

    tied: dict[Place, tuple[Route, Selection]] = field(default_factory=dict)
    untied: set[Place] = field(default_factory=set)
    is_public: bool = False


class _Habits:
    """How the routes that need no privilege treat each model."""

    def __init__(self, program: Program, routes: Sequence[Route]) -> None:
        self.treatments: dict[tuple[Unit, bool], _Treatment] = defaultdict(_Treatment)
        self.tied_look_ups: set[Place] = set()
        for route in (one for one in routes if one.exposure is not Exposure.PRIVILEGED):
            # To return what was changed says nothing of who may read it.
            written = {records.model for one, records, _ in route.uses if one.verb != "reveals"}
            for operation, records, is_tied in route.uses:
                if operation.verb in _HARMS and not records.is_new:
                    self._count(route, records.model not in written, records, is_tied)
        units = {records.model for route in routes for _, records, _ in route.uses}
        self.models = {unit: model for unit in units if (model := model_of(program, unit))}
        self._owned = {table_key(unit.short_name) for unit, model in self.models.items() if model.owners}

    def _count(self, route: Route, is_read: bool, records: Selection, is_tied: bool) -> None:
        treatment = self.treatments[records.model, is_read]
        if is_tied:
            treatment.tied.setdefault(route.facts.place, (route, records))
            self.tied_look_ups.add(records.place)
        elif route.exposure is Exposure.ANONYMOUS:
            treatment.is_public |= is_read and not is_by_secret(route, records)
        elif (is_read and not records.keys) or _is_chosen(route, records):
            treatment.untied.add(route.facts.place)

    def ties(self, model: Unit) -> dict[Place, tuple[Route, Selection]]:
        return self.treatments[model, True].tied | self.treatments[model, False].tied

    def has_owner(self, unit: Unit) -> bool:
        model = self.models.get(unit)
        if model is None:
            return False
        # A table's columns are not known, and a record may belong to whoever owns its parent.
        may_have_one = not unit.path or not model.parents.isdisjoint(self._owned)
        return bool(model.owners or model.is_user or (may_have_one and self.ties(unit)))


def insecure_references(program: Program, routes: Sequence[Route]) -> Iterator[AccessClaim]:
    habits = _Habits(program, routes)
    for route in routes:
        if route.exposure is not Exposure.USER or route.takes_credentials:
            continue
        worst: dict[tuple[Unit, frozenset[str]], tuple[Operation, Selection]] = {}
        loose = [
            use for use in route.uses if use[0].verb in _HARMS and not use[2] and _is_chosen(route, use[1])
        ]
        for operation, records, _ in sorted(loose, key=lambda use: list(_HARMS).index(use[0].verb)):
            worst.setdefault((records.model, records.keys), (operation, records))
        for operation, records in worst.values():
            if habits.has_owner(records.model) and (basis := _basis(route, operation, records, habits)):
                yield _claim(route, basis, operation, records, habits)


def _is_chosen(route: Route, records: Selection) -> bool:
    """The caller names it, and needs no secret for that."""
    if not records.is_direct or records.is_new or is_by_secret(route, records):
        return False
    kinds = ("identifier", "weak_identifier", "owner")
    return not records.columns or any(has_word(kind, one) for kind in kinds for one in records.columns)


def _is_by_owner(model: Model, records: Selection) -> bool:
    """The request says whose records it wants."""
    owners = {one.removesuffix("_id") for one in model.owners}
    return any(
        one.removesuffix("_id") in owners and has_word("user_model", one.removesuffix("_id"))
        for one in records.columns
    )


def _basis(route: Route, operation: Operation, records: Selection, habits: _Habits) -> Basis | None:
    if records.has_void_tie:
        return Basis.INFERRED
    is_read, own = operation.verb == "reveals", {route.facts.place}
    treatment = habits.treatments[records.model, is_read]
    tied, untied = len(treatment.tied.keys() - own), len(treatment.untied - own)
    ties = len(habits.ties(records.model).keys() - own)
    if is_read:
        if treatment.is_public or not ties or untied > max(tied, 1):
            return None
        is_usual = tied > untied
    else:
        is_usual = (
            _is_by_owner(habits.models[records.model], records) or ties > untied or tied >= max(untied, 1)
        )
        if not is_usual and not ties and untied:
            return None
    may_be_checked = route.may_have_unread_check or not route.facts.tested.isdisjoint(records.keys)
    # People are looked up by name or address in order to share with them.
    is_usual &= not any(has_word("weak_identifier", one) for one in records.columns)
    return Basis.INFERRED if is_usual and not may_be_checked else Basis.HEURISTIC


def _claim(
    route: Route, basis: Basis, operation: Operation, records: Selection, habits: _Habits
) -> AccessClaim:
    name, place, handler = records.model.short_name, records.place, route.endpoint.handler
    keys = ", ".join(f"`{one}`" for one in sorted(records.keys - {"*"})) or "input"
    path = [Note(route.facts.place, f"{route.label} takes {keys}"), Note(place, f"selects the {name}")]
    if handler and (call := dict(route.facts.calls).get(place)) is not None:
        # A helper that other routes use rightly is not at fault.
        if place in habits.tied_look_ups:
            place = handler, call
            path.append(Note(place, f"gives the {name}"))
        else:
            path.insert(1, Note((handler, call), "is passed on"))
    ties = {
        at: Note(at, f"{other.label} ties the {name} to its caller")
        for other, tied in habits.ties(records.model).values()
        if (at := next(filter(None, other.ties_of(tied)), other.facts.place))
    }
    grounds = [Note(operation.place, described(operation))] * (operation.place != place)
    grounds += [*ties.values()][:_MOST_GROUNDS]
    message = f"{keys} selects any {name}, which is {_HARMS[operation.verb]} with no tie to the caller"
    message += "; the query's condition on the owner names a table that is not joined" * records.has_void_tie
    unknowns = (f"whether every user is meant to have access to every {name}",)
    return AccessClaim("idor", basis, place, message, route, tuple(grounds), tuple(path), unknowns)
