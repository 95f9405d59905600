"""What running a function shows."""

from enum import IntEnum
from typing import Final, Literal, NamedTuple

from msgspec import Struct

from lsp_server.engine.access.execution.values import UNKNOWN, Selection, Value
from lsp_server.engine.access.execution.worlds import ALL_PASS, ALL_STOP, Passages
from lsp_server.engine.resolve.routes.endpoints import Place


class Goal(IntEnum):
    """What it takes to get past a function, which depends on what the function is for."""

    RETURN = 0
    """It returns, as a dependency or a helper must."""
    TRUE = 1
    """As a permission."""
    FALSE = 2
    """As a hook, which answers in the view's place unless it returns nothing."""
    VIEW = 3
    """It calls the view, as a decorator."""
    EFFECT = 4
    """It changes something at the request's bidding."""
    ANSWER = 5
    """It has such an effect or returns what is no refusal, as a handler."""


class Mark:
    """Something that a function or its callees do."""

    READS_ROUTE: Final = 1
    READS_JSON: Final = 1 << 1
    """In a way that fails for another content type."""
    READS_FORM: Final = 1 << 2
    CHECKS_COOKIE: Final = 1 << 3
    """It tells callers apart by a cookie."""
    CHECKS_CSRF: Final = 1 << 4
    SIGNS_IN: Final = 1 << 5
    VERIFIES: Final = 1 << 6
    """A signature or a signed token."""
    RENDERS: Final = 1 << 7
    SENDS_FILE: Final = 1 << 8
    CHECKS_OBJECT: Final = 1 << 9
    """It has REST framework ask the permissions about a record."""
    READS_METHOD: Final = 1 << 10
    ACTS: Final = 1 << 11
    """It hands input to a call that is not followed, and that it makes for its effect."""


Verb = Literal["reads", "reveals", "creates", "changes", "deletes", "assigns", "runs"]
"""assigns: sets the fields that the request names. runs: starts a program."""


class Operation(NamedTuple):
    verb: Verb
    selection: Selection | None
    """None for a file, a program, or records of an unknown model."""
    place: Place
    has_input: bool = False
    is_own: bool = False
    """It is done to the caller's own object."""
    is_filtered: bool = False
    """Some names of fields are tested for, and the rest are let through."""
    fields: frozenset[str] = frozenset()
    """The privileges that a form is known to take."""

    @property
    def is_aimed(self) -> bool:
        """The request chooses the records, or what is written."""
        return self.has_input or bool(self.selection and self.selection.is_direct)


Known = tuple[tuple[str, Value], ...]
"""What has been stored on the request or the view, by attribute. `=name` is an argument for the view."""


class Summary(Struct, frozen=True):
    value: Value = UNKNOWN
    passages: tuple[Passages, ...] = (ALL_PASS, ALL_PASS, ALL_PASS, ALL_STOP, ALL_STOP, ALL_PASS)
    """By `Goal`."""
    marks: int = 0
    operations: tuple[tuple[Operation, int], ...] = ()
    """Each with the worlds that get to it."""
    tied: tuple[tuple[str, Place], ...] = ()
    """The inputs that are tested against the caller."""
    tested: frozenset[str] = frozenset()
    """The inputs whose records are tested in some other way."""
    known: Known = ()
    check: Place | None = None
    """The first instruction that tells callers apart."""
    calls: tuple[tuple[Place, int], ...] = ()
    """For a look-up in a callee, the instruction here that leads to it."""
    privileges: frozenset[str] = frozenset()
    """The names of the roles and permissions that it asks for."""
    parts: frozenset[str] = frozenset()
    """The variable parts of the path that it looks up, which only some routes have."""
    asked: frozenset[str] = frozenset()
    """The keys of `Known` that it has looked for."""
