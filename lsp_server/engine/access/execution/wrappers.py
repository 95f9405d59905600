"""Libraries' decorators, applied to the view."""

from fnmatch import fnmatchcase
from typing import Literal

from lsp_server.contracts.grades import Exposure
from lsp_server.engine.access.execution.frame import Call
from lsp_server.engine.access.execution.values import Value, static
from lsp_server.engine.access.execution.worlds import ADMINISTRATOR, GET, SIGNED_IN, Passages, passages
from lsp_server.engine.access.vocabulary import GuardRow, guard_row
from lsp_server.engine.models.loading import choices
from lsp_server.engine.resolve.imports import module_names
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.values import Arguments, Closure, Made, Table, Values
from lsp_server.engine.resolve.symbols import Atom, Lib, Unit


class Guarded(Atom, frozen=True, cache_hash=True):
    """What a library's guard makes of a view."""

    passages: Passages
    view: Value
    is_by_cookie: bool = False


def arguments_of(atom: Lib, call: Call | None = None) -> Arguments:
    """Those that made it, and those of a call to it."""
    made = atom.arguments if isinstance(atom, Made) else Arguments()
    if call is None:
        return made
    positional = (*made.positional, *(one.atoms for one in call.positional))
    return Arguments(positional, (*made.keywords, *((name, one.atoms) for name, one in call.keywords)))


def passages_of(row: GuardRow, arguments: Arguments) -> Passages | None:
    """None where its arguments switch it off."""
    if any(static(arguments.pick([name])).constants == [value] for name, value in row.unless.items()):
        return None
    if is_per_record(row, arguments):
        return passages(SIGNED_IN)
    if row.exposure == "privileged" or any(arguments.pick([name]) for name in row.privileged_with):
        return passages(ADMINISTRATOR)
    return passages(SIGNED_IN | (GET if row.writes_only else 0))


def is_per_record(row: GuardRow, arguments: Arguments) -> bool:
    if isinstance(row.per_record, bool):
        return row.per_record
    return any(isinstance(one, Table | Made | Closure) for one in arguments.pick(choices(row.per_record)))


def listed_values(values: Values) -> list[Values]:
    """The members of a list, in order, or else the one thing itself."""
    tables = [one for one in values if isinstance(one, Table)]
    return [item for table in tables for item in table.items] if tables else [values] * bool(values)


def declared_exposure(program: Program, subject: Unit | str) -> Literal["user", "privileged"] | None:
    """What the workspace says of one of its functions or classes, or of a library's."""
    if not program.options.guards:
        return None
    dotted = subject if isinstance(subject, str) else dotted_name(program, subject)
    for name, exposure in program.options.guards:
        if fnmatchcase(dotted, name) or fnmatchcase(dotted, f"*.{name}"):
            return "privileged" if exposure is Exposure.PRIVILEGED else "user"
    return None


def dotted_name(program: Program, unit: Unit) -> str:
    own = ".".join(part.partition("#")[0] for part in unit.name.split("."))
    return f"{module_names(program, unit.path)[0]}.{own}".strip(".")


def row_for(program: Program, name: str) -> GuardRow | None:
    declared = declared_exposure(program, name.removesuffix("()"))
    return GuardRow(names=name, exposure=declared) if declared else guard_row(name)
