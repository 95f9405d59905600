"""Adding the parts of a review to a plan: paths, routes with their guards, and what lies around them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

from lsp_server.anchors.anchor import Place
from lsp_server.claims.naming import named, type_title
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.grades import Exposure
from lsp_server.contracts.routes import route_label
from lsp_server.contracts.spans import PathStep, Span
from lsp_server.engine.api import Engine, GuardInfo, Related, RouteInfo, Step
from lsp_server.evidence.gathering.plan import Plan, PlannedPin, Role
from lsp_server.evidence.naming import step_reason
from lsp_server.evidence.vocabulary import Relevance
from lsp_server.workspace.roles import is_test_file

_MOST_NOTES = 5
_MOST_RELATED = {"validator": 5, "schema": 2, "model": 2, "test": 2}
_MOST_GROUNDS = 2
_WHO = {
    Exposure.ANONYMOUS: "anyone can reach",
    Exposure.UNKNOWN: "has a guard that could not be read",
    Exposure.USER: "needs a signed-in user",
    Exposure.PRIVILEGED: "needs a privileged user",
}
_ADMITS = {
    Exposure.ANONYMOUS: "lets anyone through",
    Exposure.UNKNOWN: "could not be read",
    Exposure.USER: "lets signed-in users through",
    Exposure.PRIVILEGED: "lets privileged users through",
}
_VARIABLE_PART = re.compile(r"<[^>]*>|\{[^}]*\}|\(.*\)")


class Planner:
    def __init__(self, plan: Plan, engine: Engine) -> None:
        self.plan, self._engine, self._judgement = plan, engine, plan.judgement
        self._routes = {route.key: route for route in plan.judgement.report.routes}
        self._handled: dict[RouteInfo, PlannedPin] = {}
        self._values: list[Span] = []
        self._claims: Counter[str] = Counter()

    def title_of(self, claim_type: str) -> str:
        return type_title(claim_type, self._judgement.inputs.options)

    def routes_to(self, span: Span) -> list[RouteInfo]:
        """The widest first. A handler's own come before those that also call it."""
        is_known = (
            self._routes
            and span.file_path.endswith(".py")
            and span.file_path in self._judgement.snapshot.files
        )
        own = self.routes_handled_at(span)
        return own or [self._routes[key] for key in (self._engine.access_to(span).routes if is_known else ())]

    def routes_handled_at(self, span: Span) -> list[RouteInfo]:
        place, _ = self.plan.extent(span) or (Place("", 0, 0), "")
        own = (
            route
            for route in self._routes.values()
            if place.contains(Place(route.span.file_path, route.span.start_line, route.span.start_line))
            and self.plan.extent(route.span) == self.plan.extent(span)
        )
        return sorted(own, key=lambda route: -route.exposure.rank)

    def inputs_of(self, route: RouteInfo) -> tuple[Step, ...]:
        return self._engine.inputs_of(route.span)

    def add_claim(self, claim: Claim, path: Sequence[PathStep], relevance: Relevance) -> None:
        self._claims[claim.type] += 1
        is_repeated = self._claims[claim.type] > 1
        what = named(claim, self._judgement.inputs.options) if is_repeated else self.title_of(claim.type)
        self.add_path(path, what, relevance, has_ends=True)
        reason = "" if path else f"{what}: {claim.message.rstrip('.')}."
        self._values.append(claim.location.span)
        if not (pin := self.plan.add(claim.location.span, Role.PATH, relevance, reason)):
            return
        pin.claim_ids += [claim.id] * (claim.id not in pin.claim_ids)
        grounds = self._judgement.grounds(claim.id)
        for ground in grounds[:_MOST_GROUNDS]:
            why = f"{what}, grounds: {ground.note.rstrip('.')}."
            self._beside(self.plan.add(ground.span, Role.GROUND, Relevance.LOW, why), pin)

    def add_path(
        self, path: Sequence[PathStep], what: str, relevance: Relevance, *, has_ends: bool = False
    ) -> None:
        """One pin for each function, in order, each with what happens there."""
        visits: dict[object, list[PathStep]] = {}
        for step in path:
            extent = self.plan.extent(step.span)
            visits.setdefault(extent and extent[0], []).append(step)
        previous = None
        for number, steps in enumerate(visits.values(), 1):
            notes = [note for note, _ in groupby(step.note for step in steps if step.note)]
            notes[_MOST_NOTES - 2 : -1] = ["…"] if len(notes) > _MOST_NOTES else notes[_MOST_NOTES - 2 : -1]
            reason = step_reason(what, number, len(visits), notes, has_ends=has_ends) + "."
            for step in steps:
                pin = self.plan.add(step.span, Role.PATH, relevance, reason)
                if pin and previous:
                    pin.after.append(previous)
            previous = pin or previous
        self._values += [step.span for step in path]

    def add_route(self, route: RouteInfo, relevance: Relevance) -> PlannedPin | None:
        label = route_label(*route.key)
        pin = self.plan.add(
            route.span, Role.PATH, relevance, f"Handles {label}, which {_WHO[route.exposure]}."
        )
        if pin is None or route in self._handled:
            return pin
        self._handled[route] = pin
        for guard in route.guards:
            self._add_guard(guard, label, pin, relevance)
        return pin

    def add_route_to(self, route: RouteInfo, span: Span, relevance: Relevance) -> None:
        """Also the functions between its handler and this place, any of which may check the request."""
        previous, (_, name) = self.add_route(route, relevance), self.plan.extent(span) or (None, "")
        why = f"A request to {route_label(*route.key)} passes through here on its way to `{name}`."
        for call in self._engine.calls_between(route.span, span):
            if pin := self.plan.holding(call):
                pin.focus.add(call.start_line)
            else:
                pin = self.plan.add(call, Role.PATH, Relevance.MEDIUM, why)
            self.plan.lead(previous, call)
            previous = pin or previous
        self.plan.lead(previous, span)

    def look_around(self, spans: Iterable[Span]) -> None:
        self._values += spans

    def add_surroundings(self) -> None:
        """Call it last: the validators and models of all that was added, and the tests of it."""
        found = self._engine.related(list(dict.fromkeys(self._values)))
        for role, most in _MOST_RELATED.items():
            wanted = {one.span: one for one in found if one.role == role and not self._is_on_the_path(one)}
            for one in islice(wanted.values(), most):
                self._add_related(one)
        tested = sum(one.role == "test" for one in found)
        for route, handler in self._handled.items():
            for span in islice(self._requests_to(route), max(_MOST_RELATED["test"] - tested, 0)):
                tested += 1
                why = f"This test sends a request to {route_label(*route.key)}."
                self._beside(self.plan.add(span, Role.TEST, Relevance.LOW, why), handler)

    def _is_on_the_path(self, related: Related) -> bool:
        pin = self.plan.holding(related.span)
        return pin is not None and pin.role is Role.PATH

    def _add_guard(self, guard: GuardInfo, route: str, handler: PlannedPin, relevance: Relevance) -> None:
        name = f"`{guard.name}`" if " " not in guard.name else "A check here"
        is_explained = bool(guard.note) and _ADMITS[guard.exposure] not in guard.note
        admits = _ADMITS[guard.exposure] + f" ({guard.note})" * is_explained
        applied = self.plan.add(guard.span, Role.GUARD, relevance, f"{name} guards {route}, and {admits}.")
        self._beside(applied, handler)
        for related in self._engine.related([], [guard]):
            if self.plan.holding(related.span) is not applied:
                why = f"Defines the guard `{related.name}`, which {admits}."
                defined = self.plan.add(related.span, Role.GUARD, Relevance.MEDIUM, why, is_definition=True)
                self._beside(defined, handler)

    def _add_related(self, related: Related) -> None:
        user, name = self.plan.holding(related.needed_at), f"`{related.name}`"
        where = f" in `{user.name}`" if user and ":" not in user.name else ""
        if related.role == "test":
            pin = self.plan.add(related.span, Role.TEST, Relevance.LOW, f"This test calls {name}.")
        elif related.role == "model":
            pin = self._add_model(related, f"{name} stores what is read or written{where}.")
        else:
            why = (
                f"{name} checks the value{where}."
                if related.role == "validator"
                else f"{name} declares the input{where}."
            )
            pin = self.plan.add(related.span, Role.VALIDATOR, Relevance.MEDIUM, why, is_definition=True)
        if user and related.role != "test":
            user.current().focus.add(related.needed_at.start_line)
        self._beside(pin, user)

    def _add_model(self, related: Related, reason: str) -> PlannedPin | None:
        """Its fields, without its methods."""
        extent, source = (
            self.plan.extent(related.span, is_definition=True),
            self.plan.source(related.span.file_path),
        )
        if not (extent and source):
            return None
        (path, first, last), name = extent
        last = min(
            (one.first_line - 1 for one in source.symbols if first < one.first_line <= last), default=last
        )
        while last > first and not source.lines[last - 1].strip():
            last -= 1
        users = (self.plan.source(span.file_path) for span in self._values)
        used = " ".join(
            one.excerpt(span.start_line, span.end_line)
            for one, span in zip(users, self._values, strict=True)
            if one
        )
        words = set(re.findall(r"\w+", used))
        focus = [
            n for n in range(first, last + 1) if set(re.findall(r"^\s*(\w+)", source.lines[n - 1])) & words
        ]
        return self.plan.add_lines(
            Place(path, first, last), name, Role.MODEL, Relevance.MEDIUM, reason, [first, *focus]
        )

    def _requests_to(self, route: RouteInfo) -> Iterator[Span]:
        """The lines of tests that spell its path."""
        parts = _VARIABLE_PART.split((route.key.path or "").strip("^$"))
        if not "".join(parts).strip("/"):
            return
        spelled = re.compile(
            r"""["']/?""" + r"[^/\s]+".join(map(re.escape, parts)).removeprefix("/") + r"""/?["'?]"""
        )
        fixed = max(parts, key=len).strip("/")
        for path, file in sorted(self._judgement.snapshot.files.items()):
            if is_test_file(path) and fixed in file.text and (found := spelled.search(file.text)):
                line = file.text.count("\n", 0, found.start()) + 1
                yield Span(path, line, 0, line, 0)

    @staticmethod
    def _beside(pin: PlannedPin | None, other: PlannedPin | None) -> None:
        if pin and other:
            pin.beside.append(other)
