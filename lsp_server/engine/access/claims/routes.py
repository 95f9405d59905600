"""A route with all that is known of it, and a claim before it has its places."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from lsp_server.contracts.grades import Basis, Exposure, Severity
from lsp_server.engine.access.execution.models import Model, model_of
from lsp_server.engine.access.execution.summaries import Mark, Operation
from lsp_server.engine.access.execution.values import Selection
from lsp_server.engine.access.execution.worlds import ADMINISTRATOR, ANONYMOUS, EVERYONE, USER
from lsp_server.engine.access.guards.configuration import Configuration
from lsp_server.engine.access.route_facts import Guard, RouteFacts, worlds_of
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.facts import RouteKey
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.endpoints import Endpoint, Place

WRITES = ("deletes", "changes", "assigns", "runs", "creates")
"""From the most harmful."""
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_CALLERS = {Exposure.ANONYMOUS: ANONYMOUS, Exposure.USER: USER, Exposure.PRIVILEGED: ADMINISTRATOR}


class Route:
    def __init__(self, endpoint: Endpoint, configuration: Configuration, facts: RouteFacts) -> None:
        self.endpoint, self.configuration, self.facts = endpoint, configuration, facts
        self.key = RouteKey(endpoint.methods, endpoint.path, facts.handler)
        self.exposure, self.worlds = facts.exposure, worlds_of(endpoint.methods)

    @property
    def label(self) -> str:
        return f"{', '.join(self.key.methods)} {self.key.path or self.key.handler}"

    @cached_property
    def operations(self) -> dict[Operation, int]:
        """What the least privileged of its callers can make it do, and in which worlds."""
        callers = _CALLERS.get(self.exposure, EVERYONE)
        return {one: worlds & callers for one, worlds in self.facts.operations if worlds & callers}

    @cached_property
    def writes(self) -> list[Operation]:
        """The most harmful first."""
        found = (one for one in self.operations if one.verb in WRITES)
        return sorted(found, key=lambda one: (WRITES.index(one.verb), not one.is_aimed))

    @cached_property
    def strictest(self) -> Guard | None:
        return next((one for one in reversed(self.facts.guards) if one.exposure is self.exposure), None)

    @cached_property
    def is_public_by_nature(self) -> bool:
        """Signing in, a reset, a health check, a webhook that verifies its sender, and the like."""
        names = (self.key.path or "", *self.key.handler.split(".")[-1 - bool(self.endpoint.view_class) :])
        is_named = any(has_word("public_route", _WORD_START.sub("_", one)) for one in names)
        return is_named or self.takes_credentials

    @property
    def takes_credentials(self) -> bool:
        """Its handler signs the caller in, or verifies a signature."""
        return bool(self.facts.marks & (Mark.SIGNS_IN | Mark.VERIFIES))

    @property
    def may_have_unread_check(self) -> bool:
        facts = self.facts
        return facts.may_be_privileged or any(one.exposure is Exposure.UNKNOWN for one in facts.guards)

    @cached_property
    def has_secret_link(self) -> bool:
        return any(one.selection and is_by_secret(self, one.selection) for one in self.operations)

    @cached_property
    def uses(self) -> list[tuple[Operation, Selection, bool]]:
        """What it reveals and writes of records, each with whether they are tied to the caller."""
        found = ((one, one.selection) for one in self.operations if one.verb != "reads")
        return [(one, records, self.is_tied(records)) for one, records in found if records]

    def ties_of(self, records: Selection) -> Iterator[Place | None]:
        """Where the records are tied to the caller. None for a place that is not known."""
        if records.is_tied:
            yield records.place
        yield from (place for name, place in self.facts.tied if name in records.keys or name == "*")

    def is_tied(self, records: Selection) -> bool:
        return any(True for _ in self.ties_of(records))


class Note(NamedTuple):
    place: Place
    text: str


class AccessClaim(NamedTuple):
    type: str
    basis: Basis
    place: Place
    message: str
    route: Route
    grounds: tuple[Note, ...] = ()
    path: tuple[Note, ...] = ()
    """From the route to `place`."""
    unknowns: tuple[str, ...] = ()
    severity: Severity | None = None
    """Where it is not its type's."""


def is_by_secret(route: Route, records: Selection) -> bool:
    """Knowing a token is the permission to use its record."""
    kinds = ("secret_column", "link_column")[: 1 + (route.exposure is Exposure.ANONYMOUS)]
    return records.is_direct and any(
        has_word(kind, one) for kind in kinds for one in records.columns | records.keys
    )


def model_in(program: Program, operation: Operation) -> Model | None:
    return model_of(program, operation.selection.model) if operation.selection else None


def described(operation: Operation) -> str:
    """As in "deletes Note records"."""
    verb = "changes" if operation.verb == "assigns" else operation.verb
    if operation.selection:
        return f"{verb} {operation.selection.model.short_name} records"
    return "runs a program" if verb == "runs" else f"{verb} stored data"
