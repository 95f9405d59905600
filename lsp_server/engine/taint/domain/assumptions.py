"""The kinds of step that the solver assumes, and which of them are too often wrong to fail a check.

docs/figures.md says how often each was right on production code.
"""

from dataclasses import dataclass
from enum import StrEnum


class Assumption(StrEnum):
    DECLARED = "a model's own condition"
    GUESSED_CALLEE = "the callee is guessed"
    GUESSED_SINK = "a sink is known by its name alone"
    UNKNOWN_OPTIONS = "a sink's options are unknown"
    UNKNOWN_TEXT = "the text around the input is unknown"
    BASE_URL = "a base URL leaves the host open"
    CONTENT_TYPE = "the content type is unknown"
    ESCAPED_OUTPUT = "a page's escaping does not fit"
    SHARED_STATE = "another function stored it"
    LIMIT = "an object is too large to follow"
    WHOLE_OBJECT = "the field that holds it is unknown"
    UNMODELLED_CALL = "a call has no model"
    EXCEPTION = "an exception carries it"
    VALIDATOR = "a validator admits it"
    UNREAD_TEST = "a test admits it"
    DESTINATION_TEST = "a test of its destination admits it"
    LOOKUP = "a look-up finds it"
    SIGNATURE = "a signature is forged"
    STORED_VALUE = "an attacker chooses a stored value"
    UNWRITTEN_VALUE = "an attacker chooses a value that the application never stores"

    def that(self, text: str) -> "Doubt":
        doubt = Doubt(text)
        doubt.kind = self
        return doubt


@dataclass(init=False, repr=False, eq=False)
class Doubt(str):
    """What is assumed at one step, in words. A plain string is a row's own."""

    kind: Assumption


MOSTLY_WRONG = frozenset(
    (
        Assumption.BASE_URL,
        Assumption.CONTENT_TYPE,
        Assumption.DESTINATION_TEST,
        Assumption.LOOKUP,
        Assumption.SIGNATURE,
        Assumption.UNKNOWN_OPTIONS,
        Assumption.UNMODELLED_CALL,
        Assumption.UNWRITTEN_VALUE,
        Assumption.WHOLE_OBJECT,
    )
)
"""A path with one of these is `heuristic`."""


def kind_of_doubt(doubt: str) -> Assumption:
    return doubt.kind if isinstance(doubt, Doubt) else Assumption.DECLARED
