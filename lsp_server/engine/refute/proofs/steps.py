"""What is certain after each instruction. Any that is not understood gives an unknown value."""

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.refute.proofs import containers, library, paths, text
from lsp_server.engine.refute.proofs.domain import (
    BOOLEAN,
    NONE,
    Box,
    Contents,
    Instance,
    Integer,
    Known,
    OwnPath,
    Scalar,
    Symbol,
    Unknown,
    exact,
    first_unknown,
    is_string,
)
from lsp_server.engine.refute.proofs.frame import Frame
from lsp_server.engine.resolve.symbols import Class, Func, Lib

_REACH_VARIABLES = ("exec", "eval", "execfile", "locals", "vars", "sys._getframe", "inspect.currentframe")


def step(frame: Frame, index: int, instruction: ir.Instruction, operands: list[Known]) -> Known | None:
    """None where control does not come back."""
    op, name, prover = instruction.op, instruction.name, frame.prover
    seen = frame.seen[index]
    match op:
        case Op.CONSTANT:
            return exact(instruction.value)
        case Op.PARAMETER:
            return frame.parameters[index]
        case Op.BIND:
            _bind(frame, name, instruction.args[0], operands[0])
            return NONE
        case Op.HAS_NEXT:
            return BOOLEAN
        case Op.GLOBAL:
            return prover.global_value(frame.unit.path, name)
        case Op.IMPORT:
            return prover.imported(frame.unit.path, name, instruction.value)
        case Op.FUNCTION:
            return Symbol(Func(frame.unit._replace(name=name)))
        case Op.ATTRIBUTE if isinstance(operands[0], Symbol):
            return prover.attribute(operands[0], name)
        case Op.ATTRIBUTE if member := _member(frame, instruction, operands[0]):
            return member
        case Op.ENTER if entered := paths.entered(operands[0]):
            return entered
        case Op.BINARY if name == "/" and isinstance(start := seen[0], OwnPath):
            return paths.method(start, "joinpath", seen[1:], ("",)) or Unknown(text.ODD_OPERATION)
        case Op.CONCAT:
            return text.concatenated(seen)
        case Op.FORMAT:
            return text.formatted(seen[0], seen[1], name)
        case Op.UNARY:
            return text.folded(op, name, seen) or _unary(name, seen[0])
        case Op.COMPARE:
            return _compared(frame, name, operands, seen)
        case Op.CALL:
            return _called(frame, index, operands[0], operands[1:], instruction.labels)
        case Op.METHOD:
            return _method(frame, index, instruction, operands)
        case Op.BINARY if isinstance(seen[0], Scalar) and (isinstance(seen[1], Scalar) or is_string(seen[0])):
            return text.binary(name.removesuffix("="), seen[0], seen[1])
        case Op.ITEM | Op.SLICE if part := text.folded(op, name, seen):
            return part
    if (value := containers.step(frame, index, instruction, operands)) is not None:
        return value
    frame.let_escape(operands)
    return first_unknown(seen, f"`{name}` is not a constant" if op is Op.ATTRIBUTE else text.ODD_OPERATION)


def _bind(frame: Frame, name: str, source: int, value: Known) -> None:
    """Functions that the body of a module or a class calls can reach its variables."""
    if frame.body.kind in ("module", "class") and not frame.prover.stays_as_assigned(frame.unit, name, value):
        frame.let_escape([value])
        if not isinstance(value, Box):
            frame.narrowed[source] = Unknown(f"something may change `{name}`")


def _member(frame: Frame, instruction: ir.Instruction, owner: Known) -> Known | None:
    if frame.body.parameters and instruction.args[0] == 0 and isinstance(owner, Unknown):
        return frame.prover.own_attribute(frame.unit, instruction.name)
    return paths.attribute(owner, instruction.name)


def _unary(symbol: str, operand: Known) -> Known:
    if symbol == "not":
        return BOOLEAN
    return Integer() if isinstance(operand, Integer) else first_unknown([operand], text.ODD_OPERATION)


def _compared(frame: Frame, symbol: str, operands: list[Known], seen: list[Known]) -> Known:
    if value := text.folded(Op.COMPARE, symbol, seen):
        return value
    if symbol in ("in", "not in", "is", "is not") or all(isinstance(one, Scalar | Contents) for one in seen):
        return BOOLEAN
    # An object may answer a comparison with anything, and may keep what it is compared with.
    frame.let_escape(operands)
    return first_unknown(seen, text.ODD_OPERATION)


def _method(frame: Frame, index: int, instruction: ir.Instruction, operands: list[Known]) -> Known | None:
    (receiver, *given), name, labels = operands, instruction.name, instruction.labels
    seen = frame.seen[index][1:]
    if isinstance(receiver, Symbol):
        return _called(frame, index, frame.prover.attribute(receiver, name), given, labels)
    value = None
    if isinstance(receiver, Scalar) and not is_spread(labels):
        value = text.method(receiver, name, seen, labels)
    elif isinstance(receiver, OwnPath) and not is_spread(labels):
        value = paths.method(receiver, name, seen, labels)
    elif isinstance(receiver, Box | Contents) and not any(labels):
        value = containers.method(frame, receiver, name, given)
    if value is not None:
        return containers.boxed(frame, index, value)
    frame.let_escape(operands)
    if isinstance(receiver, Instance) and (unit := frame.prover.method(receiver.unit, name)):
        return frame.prover.result_of(unit, [receiver, *seen], ("", *labels))
    return first_unknown([receiver], f"what {name}() gives is not known")


def _called(
    frame: Frame, index: int, callee: Known, given: list[Known], labels: tuple[str, ...]
) -> Known | None:
    prover, seen = frame.prover, frame.seen[index][1:]
    atom = callee.atom if isinstance(callee, Symbol) else None
    if isinstance(atom, Lib) and not is_spread(labels):
        behaviour = prover.program.library.behaviour(atom.name)
        if behaviour and not behaviour.guessed and behaviour.call and behaviour.call.never_returns:
            return None
        if value := library.result_of(atom.name, seen, labels):
            return containers.boxed(frame, index, value)
    frame.let_escape(given)
    if isinstance(atom, Lib):
        if atom.name in _REACH_VARIABLES:
            frame.boxes.clear()
        return prover.sanitized_by(atom) or Unknown(f"what {atom.name}() gives is not known")
    if isinstance(atom, Func):
        return prover.sanitized_by(atom) or prover.result_of(atom.unit, seen, labels)
    if isinstance(atom, Class) and prover.is_plain_class(atom.unit):
        return Instance(atom.unit)
    return first_unknown([callee], "what a call gives is not known")


def is_spread(labels: tuple[str, ...]) -> bool:
    return "*" in labels or "**" in labels
