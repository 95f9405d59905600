"""The functions and classes of the workspace that a call may run, and the parameters that it fills."""

from collections.abc import Sequence
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.calls import Certainty, Edge, edges_from
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.inference import Inference
from lsp_server.engine.resolve.program import Program, function, signature
from lsp_server.engine.resolve.symbols import Class, Func, Unit


class Callee(NamedTuple):
    target: Func | Class
    skipped: int
    """How many leading parameters the call fills without an argument, as it does `self`."""


@remembered()
def callees_at(program: Program, unit: Unit) -> dict[int, list[Callee]]:
    """By the call's instruction."""
    found: dict[int, list[Callee]] = {}
    body = function(program, unit)
    for edge in typed_edges(program, unit):
        if body and body.instructions[edge.instruction].op in CALLS and isinstance(edge.target, Func | Class):
            head = signature(program, edge.target.unit)
            is_bound = head is not None and classes.receiver(program, edge.target.unit, head) is not None
            found.setdefault(edge.instruction, []).append(Callee(edge.target, int(is_bound)))
    return found


def parameter_for(parameters: Sequence[ir.Parameter], argument: int | str, skipped: int) -> int | None:
    """The position of the one that an argument fills, which is given by its own position or its keyword."""
    if isinstance(argument, str):
        return next((n for n, one in enumerate(parameters) if one.name == argument), None)
    positional = [n for n, one in enumerate(parameters) if one.kind in ("positional", "either")]
    return next(iter(positional[argument + skipped :]), None)


@remembered()
def typed_edges(program: Program, unit: Unit) -> list[Edge]:
    """A guess by a method's name is left out, since unrelated classes decide whether it is made."""
    return edges_from(Inference(program), unit, Certainty.OVERRIDE)
