"""Tests of a value's type."""

from lsp_server.engine.ir import Op
from lsp_server.engine.resolve.symbols import Lib
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.values import BOOLEAN, FALSE, Value, pattern_of
from lsp_server.engine.taint.python import containers, establishing, guards

_NUMBERS = frozenset(("int", "float", "bool", "complex", "decimal.Decimal", "uuid.UUID"))
_NO_TEXT = frozenset(("dict", "list", "tuple", "set", "pathlib.Path", "os.PathLike"))


def are_numbers(kinds: Value) -> bool:
    return _are_among(kinds, _NUMBERS)


def is_instance(frame: Frame, value: Value, kinds: Value) -> Value:
    kinds = containers.element(frame, kinds) if frame.pointees(kinds) else kinds
    if are_numbers(kinds):
        return guards.outcome(establishing.clearing(frame, value.taints, frame.library.injections))
    if not (value.taints and _are_among(kinds, _NO_TEXT)):
        return BOOLEAN
    frame.need(value, Need.TEXT)
    return FALSE if all(pattern_of(atom) is not None for atom in value.atoms) else BOOLEAN


def exact_type(frame: Frame, kinds: Value) -> Value | None:
    """For a comparison such as `type(page) is int`. None for any other."""
    code = frame.body.instructions
    if (test := code[frame.index]).op is not Op.COMPARE:
        return None
    call = code[test.args[0]]
    if call.op is Op.CALL and len(call.args) == 2 and frame.values[call.args[0]].atoms == (Lib("type"),):
        return is_instance(frame, frame.read(call.args[1]), kinds)
    return None


def _are_among(kinds: Value, names: frozenset[str]) -> bool:
    return all(isinstance(atom, Lib) and atom.name in names for atom in kinds.atoms)
