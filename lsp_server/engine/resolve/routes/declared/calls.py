"""The arguments of a call that a row describes."""

from typing import NamedTuple

from lsp_server.engine.models.loading import choices
from lsp_server.engine.models.rows import Argument
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.routes.declared.tracing import Tracer
from lsp_server.engine.resolve.routes.values import Arguments, Place, Table, Values, elements
from lsp_server.engine.resolve.symbols import Const, const


class Call(NamedTuple):
    tracer: Tracer
    name: str
    """The last name of what is called."""
    place: Place
    given: int | Arguments = Arguments()
    """An instruction of the tracer, whose arguments are worked out only when they are picked."""

    @property
    def arguments(self) -> Arguments:
        return self.tracer.arguments(self.given) if isinstance(self.given, int) else self.given

    def pick(self, argument: Argument) -> Values:
        wanted = choices(argument)
        if wanted == ["*"]:
            return (Table(self.from_position(0)),)
        if isinstance(self.given, Arguments):
            return self.given.pick(wanted)
        labels = self.tracer.code[self.given].labels
        if "**" not in labels and all(isinstance(one, str) and one not in labels for one in wanted):
            return ()  # No `*arguments` can be a keyword.
        return self.tracer.argument(self.given, wanted)

    def from_position(self, first: int) -> tuple[Values, ...]:
        arguments = self.arguments
        is_spread = not isinstance(self.given, int) or "*" in self.tracer.code[self.given].labels
        return (*arguments.positional[first:], *((one,) for one in arguments.spread if is_spread))


def call_at(tracer: Tracer, index: int, name: str) -> Call:
    """A decorator that is not called has no arguments."""
    is_call = tracer.code[index].op in CALLS
    return Call(tracer, name, (tracer.unit, index), index if is_call else Arguments())


def texts(values: Values) -> tuple[str | None, ...]:
    """The alternatives that are known, or else None. Empty for an argument that is absent or None."""
    known = tuple(one.value for one in values if isinstance(one, Const) and isinstance(one.value, str))
    return known or (() if all(one == const(None) for one in values) else (None,))


def text(values: Values) -> str:
    return next(filter(None, texts(values)), "")


def listed_texts(values: Values) -> tuple[str | None, ...]:
    """Of one text, or of a list of them."""
    if any(isinstance(one, Table) for one in values):
        tables = tuple(one for one in values if isinstance(one, Table))
        return tuple(dict.fromkeys(one for item in elements(tables) for one in texts(item)))
    return texts(values)


def is_false(values: Values) -> bool:
    return bool(values) and all(isinstance(one, Const) and not one.value for one in values)
