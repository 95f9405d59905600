"""Calls whose callee is only a guess, and that pass no data which is known to be input.

Applying the summary of every method that such a call may mean would tie most of a program together. So its
arguments go into storage that the method reads, and the search looks there only if input does arrive.
"""

from collections.abc import Callable, Sequence

from lsp_server.engine import ir
from lsp_server.engine.models.library import UNRESOLVED
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import signature
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.slots import RETURNED, Storage
from lsp_server.engine.taint.domain.status import Mark, Status
from lsp_server.engine.taint.domain.taint import PASSED, RECEIVED, Step, Taint, Taints, alias_of, is_argument
from lsp_server.engine.taint.domain.values import UNKNOWN, Value
from lsp_server.engine.taint.library import libraries
from lsp_server.engine.taint.python import binding


def call(frame: Frame, units: Sequence[Unit], arguments: Arguments, doubt: Callable[[Unit], str]) -> Value:
    """The result may hold what was given, and the input that one of the methods reads itself."""
    returned: list[Taint] = []
    has_data = bool(frame.all_taints(arguments.values()))
    for unit in units:
        head = signature(frame.program, unit)
        assert head is not None
        step = frame.step(f"{PASSED} {unit.short_name}()", doubt(unit))
        given = arguments if classes.method_kind(head) == "static" else arguments.after(UNKNOWN)
        for position, value in enumerate(binding.bind(frame, unit, head, given, []) if has_data else ()):
            frame.store(_storage(unit, position), value, is_initial=True, step=step)
        if frame.index in frame.users:
            step = frame.step(f"returned by {unit.short_name}()", step.doubt)
            returned.append(
                Taint(_storage(unit, RETURNED), Status(marks=Mark.DEEP), frame.index, (step,), True)
            )
    result = libraries.unmodelled(frame, f"{UNRESOLVED}.{units[0].short_name}", arguments)
    return Value(result.atoms, (*result.taints, *returned))


def argument(unit: Unit, head: ir.Function, position: int) -> Taints:
    """What such calls pass."""
    step = Step(unit, position, f"{RECEIVED} `{head.parameters[position].name}`")
    return (alias_of(_storage(unit, position), (step,)),)


def store_result(frame: Frame, result: Value) -> None:
    """Without the arguments of other such calls. Each adds its own."""
    taints = tuple([taint for taint in frame.deep_taints(result) if not is_argument(taint.origin)])
    frame.store(_storage(frame.unit, RETURNED), Value((), taints), is_initial=True)


def _storage(unit: Unit, part: int | str) -> Storage:
    return Storage(unit, False, (part,))
