"""Calls whose callee is only a guess, and that pass no data which is known to be input.

Applying the summary of every method that such a call may mean would tie most of a program together. So its
arguments go into storage that the method reads, and the search looks there only if input does arrive.
"""

from collections.abc import Callable, Sequence

from lsp_server.engine import ir
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.library import UNRESOLVED
from lsp_server.engine.resolve import classes, imports, names
from lsp_server.engine.resolve.program import Program, function, listed, signature
from lsp_server.engine.resolve.symbols import Class, Func, Namespace, Unit, Variable
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.slots import RETURNED, Storage
from lsp_server.engine.taint.domain.status import Mark, Status
from lsp_server.engine.taint.domain.taint import PASSED, RECEIVED, Step, Taint, Taints, alias_of, is_argument
from lsp_server.engine.taint.domain.values import UNKNOWN, Value
from lsp_server.engine.taint.library import libraries
from lsp_server.engine.taint.python import binding
from lsp_server.workspace.roles import is_test_file
from lsp_server.workspace.snapshot import kind_of

MAX_CANDIDATE_CLASSES = 3
"""Families of classes, for a method on a receiver of unknown type."""
MAX_OVERRIDES = 24


@remembered(on_cycle=())
def candidates(program: Program, path: str, name: str) -> tuple[classes.Member, ...]:
    """The methods that a call in this file may mean: of the widest part of the program that has few."""
    if name.startswith("__"):
        return ()
    units: list[Unit] = [unit for unit in listed(program, "method", name) if not is_test_file(unit.path)]
    if not _are_few(program, units):
        units = [unit for unit in units if unit.path in files_in_sight(program, path)]
    if not _are_few(program, units):
        units = [unit for unit in units if unit.path == path]
    if not _are_few(program, units):
        return ()
    return tuple(member for unit in units if (member := classes.member(program, unit, name, None)))


def _are_few(program: Program, units: list[Unit]) -> bool:
    if len(units) > MAX_OVERRIDES:
        return False
    lines = [[atom for atom in classes.lineage(program, unit) if isinstance(atom, Class)] for unit in units]
    return len({line[-1] for line in lines if line}) <= MAX_CANDIDATE_CLASSES


@remembered(on_cycle=frozenset(), persistent=True)
def files_in_sight(program: Program, path: str) -> frozenset[str]:
    """This one, and those from which its top level imports."""
    body = function(program, Unit(path, "")) if kind_of(path) == "python" else None
    units = [
        atom.owner
        if isinstance(atom, Variable)
        else imports.body_of(program, atom)
        if isinstance(atom, Namespace)
        else atom.unit
        for one in (body.instructions if body else ())
        if one.op is ir.Op.IMPORT
        for atom in names.imported(program, path, one.name, one.value)
        if isinstance(atom, Variable | Namespace | Class | Func)
    ]
    return frozenset([path, *[unit.path for unit in units if unit]])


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
