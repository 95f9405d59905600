"""What a solved function gives to those who mention it: input, a request, or a way to get one."""

from collections.abc import Hashable
from typing import NamedTuple

from lsp_server.engine.resolve.program import Program, fact
from lsp_server.engine.resolve.symbols import Class, Func
from lsp_server.engine.taint.flow import libraries
from lsp_server.engine.taint.flow.results import Picture, Solution, budget_of
from lsp_server.engine.taint.flow.taint import Mark, is_input
from lsp_server.engine.taint.flow.values import NOTHING, Value


class Gift(NamedTuple):
    is_loud: bool
    loud_if: tuple[Hashable, ...]
    """Facts of which any one makes it loud, because it holds that function or an instance of that class."""


def gifts(program: Program, solution: Solution, *, is_body: bool, is_given_request: bool) -> dict[str, Gift]:
    """Of a module or a class by variable, and of a function under ""; only those that may be loud."""
    if is_body:
        found = {str(name): _gift(program, [held], requests=True) for name, held in solution.members.items()}
    else:
        summary = solution.summary
        values = (summary.value or NOTHING, Value((), summary.raised), *[shape for _, shape in summary.grown])
        # What a function reads from a request that it was given, only a caller with a request can get.
        fields = [
            held
            for name, held in solution.members.items()
            if isinstance(name, tuple) and not is_given_request
        ]
        found = {
            "": _gift(program, [Picture(values, summary.things), *fields], requests=not is_given_request)
        }
    return {name: gift for name, gift in found.items() if gift.is_loud or gift.loud_if}


def _gift(program: Program, pictures: list[Picture], *, requests: bool) -> Gift:
    things = [thing for picture in pictures for thing in picture.things]
    values = [value for picture in pictures for value in picture.values]
    values += [value for thing in things for value in (*thing.fields.values(), thing.rest, thing.keys)]
    # In a larger program nearly everything mentions a setting from the environment, or an assumed result.
    is_thrifty, ignored = budget_of(program).is_thrifty, Mark.LOCAL if fact(program, ("size", None)) else 0
    taints = (taint for value in values for taint in value.taints if not taint.status.marks & ignored)
    if any(is_input(taint) and not (is_thrifty and taint.doubted) for taint in taints):
        return Gift(True, ())
    kinds = dict.fromkeys(
        [*[atom for value in values for atom in value.atoms], *[thing.kind for thing in things]]
    )
    is_request = requests and any(
        not isinstance(kind, Class) and libraries.is_carrier(program, kind) for kind in kinds
    )
    units = [
        ("loud" if isinstance(kind, Func) else "holds", kind.unit)
        for kind in kinds
        if isinstance(kind, Func | Class)
    ]
    return Gift(is_request, tuple(units))
