"""What is certain after each instruction. Any that is not understood gives an untrusted value."""

from typing import TYPE_CHECKING

from lsp_server.analysis import folding, ir
from lsp_server.analysis.ir import Op
from lsp_server.analysis.program import names
from lsp_server.analysis.program.symbols import Class, Func, Lib
from lsp_server.analysis.proofs import boxes, text
from lsp_server.analysis.proofs.domain import (
    SOME_NUMBER,
    Box,
    Clean,
    Contents,
    Exact,
    Fresh,
    Known,
    Symbol,
    Unsafe,
    any_element,
    as_clean,
    concatenated,
    exact,
    infirm,
)
from lsp_server.analysis.rules.alphabets import alphabet_of

if TYPE_CHECKING:
    from lsp_server.analysis.proofs.run import Run

_DIGIT_TESTS = ("isdigit", "isdecimal", "isnumeric")
_REACH_VARIABLES = ("exec", "eval", "execfile", "locals", "vars", "sys._getframe", "inspect.currentframe")
_NOTHING = exact(None)


def step(run: "Run", index: int, instruction: ir.Instruction, operands: list[Known]) -> Known | None:
    """None where control does not come back."""
    op, name, prover = instruction.op, instruction.name, run.prover
    seen = run.seen[index]
    match op:
        case Op.CONSTANT:
            return exact(instruction.value)
        case Op.PARAMETER:
            return run.parameters[index]
        case Op.BIND:
            if run.body.kind != "function" and not prover.stays_as_assigned(run.unit, name, operands[0]):
                # Functions that the body calls can reach this variable.
                run.let_escape(operands)
                if not isinstance(operands[0], Box | Symbol):
                    run.narrowed[instruction.args[0]] = Unsafe(f"something may change `{name}`")
            return _NOTHING
        case Op.HAS_NEXT:
            return Unsafe("a loop may go on")
        case Op.GLOBAL:
            return prover.meaning(names.global_name(prover.program, run.unit.path, name), run.unit.path, name)
        case Op.IMPORT:
            found = names.imported(prover.program, run.unit.path, name, instruction.value)
            return prover.meaning(found, None, str(instruction.value or name))
        case Op.FUNCTION:
            return Symbol(Func(run.unit._replace(name=name)))
        case Op.ATTRIBUTE if isinstance(operands[0], Symbol):
            return prover.attribute(operands[0], name)
        case Op.CONCAT:
            return concatenated(seen)
        case Op.FORMAT:
            return text.formatted(seen[0], seen[1], name)
        case Op.UNARY:
            return text.folded(folding.UNARY[name], seen) or (
                SOME_NUMBER if name == "not" or seen[0] == SOME_NUMBER else _opaque(seen)
            )
        case Op.COMPARE:
            return _compared(run, name, operands, seen)
        case Op.CALL:
            return _called(run, index, operands[0], operands[1:], instruction.labels)
        case Op.METHOD:
            return _method(run, index, instruction, operands)
        case Op.BINARY if not any(isinstance(one, Box | Contents) for one in operands):
            return text.binary(name.removesuffix("="), seen[0], seen[1])
    if (value := boxes.step(run, index, instruction, operands)) is not None:
        return value
    run.let_escape(operands)
    return _opaque(seen, f"`{name}` is not a constant" if name and op is Op.ATTRIBUTE else "")


def guarded(run: "Run", index: int, truth: bool) -> dict[int, Known]:
    """What a condition proves about other values where it is `truth`."""
    test, seen = run.body.instructions[index], run.seen.get(index, [])
    dangerous = run.prover.template.dangerous
    if test.op is Op.UNARY and test.name == "not":
        return guarded(run, test.args[0], not truth)
    if test.op is Op.COMPARE and test.name in ("is", "is not") and seen[1] == _NOTHING:
        return (
            guarded(run, test.args[0], True)
            if truth == (test.name == "is not") and _is_match(run, test.args[0])
            else {}
        )
    allowed: Known | None = None
    subject = test.args[0] if test.args else index
    if test.op is Op.COMPARE and test.name == ("==" if truth else "!="):
        allowed = seen[1]
    elif (
        test.op is Op.COMPARE and test.name == ("in" if truth else "not in") and isinstance(seen[1], Contents)
    ):
        allowed = any_element(seen[1])
    elif test.op is Op.METHOD and test.name in _DIGIT_TESTS and truth:
        allowed = SOME_NUMBER
    elif truth and _is_match(run, index) and isinstance(seen[1], Exact) and isinstance(seen[1].value, str):
        alphabet = alphabet_of(seen[1].value)
        # Two dots are a whole step up, and need no slash of their own.
        refused = dangerous + "-(" + "." * (run.prover.template.placement == "path")
        if alphabet and dangerous and alphabet.characters.isdisjoint(refused):
            allowed, subject = run.prover.free_text(alphabet.characters), test.args[2]
    clean = as_clean(allowed) if allowed else None
    if not isinstance(clean, Clean) or (test.op is Op.COMPARE and run.prover.can_spell_harm(seen[1])):
        return {}
    return {subject: clean} if isinstance(run.read(subject), Unsafe) else {}


def _is_match(run: "Run", index: int) -> bool:
    call = run.body.instructions[index]
    is_plain = call.op is Op.METHOD and call.name == "fullmatch" and call.labels == ("", "")
    return is_plain and index in run.seen and run.seen[index][0] == Symbol(Lib("re"))


def _compared(run: "Run", symbol: str, operands: list[Known], seen: list[Known]) -> Known:
    if symbol in folding.COMPARISONS and (value := text.folded(folding.COMPARISONS[symbol], seen)):
        return value
    # An object may answer a comparison with anything, and may keep what it is compared with.
    is_plain = all(isinstance(one, Exact | Clean | Contents) for one in seen)
    if not (is_plain or symbol in ("in", "not in", "is", "is not")):
        run.let_escape(operands)
        return _opaque(seen)
    return SOME_NUMBER


def _method(run: "Run", index: int, instruction: ir.Instruction, operands: list[Known]) -> Known | None:
    receiver, given, name = operands[0], operands[1:], instruction.name
    if isinstance(receiver, Symbol):
        return _called(run, index, run.prover.attribute(receiver, name), given, instruction.labels)
    if (
        isinstance(receiver, Exact | Clean)
        and not {"*", "**"} & set(instruction.labels)
        and (value := text.method(receiver, name, run.seen[index][1:], instruction.labels)) is not None
    ):
        return boxes.boxed(run, index, value) if isinstance(value, Contents) else value
    if (
        isinstance(receiver, Box | Contents)
        and not any(instruction.labels)
        and (value := boxes.method(run, index, receiver, name, given)) is not None
    ):
        return value
    run.let_escape(operands)
    if isinstance(receiver, Fresh) and (unit := run.prover.method(receiver.unit, name)):
        return run.prover.result_of(unit, [receiver, *run.seen[index][1:]], ("", *instruction.labels), given)
    return _opaque([receiver], f"what {name}() gives is not known")


def _called(
    run: "Run", index: int, callee: Known, given: list[Known], labels: tuple[str, ...]
) -> Known | None:
    prover, seen = run.prover, run.seen[index][1:]
    atom = callee.atom if isinstance(callee, Symbol) else None
    if isinstance(atom, Lib) and not {"*", "**"} & set(labels):
        behaviour = prover.program.library.behaviour(atom.name)
        if behaviour and not behaviour.guessed and behaviour.call and behaviour.call.never_returns:
            return None
        if atom.name == "configparser.ConfigParser" and not given:
            return boxes.settings(run, index)
        if (value := text.library_call(prover, atom.name, seen, labels)) is not None:
            if atom.name not in ("len", "str"):
                run.let_escape(given)
            return value
    run.let_escape(given)
    if isinstance(atom, Lib) and atom.name in _REACH_VARIABLES:
        run.boxes.clear()
    if isinstance(atom, Func):
        return prover.sanitized_by(atom.unit) or infirm(prover.result_of(atom.unit, seen, labels, given))
    if isinstance(atom, Class) and prover.is_plain_class(atom.unit):
        return Fresh(atom.unit)
    written = (
        atom.name
        if isinstance(atom, Lib)
        else run.body.instructions[run.body.instructions[index].args[0]].name
    )
    return Unsafe(f"what {written or 'a call'} gives is not known")


def _opaque(operands: list[Known], reason: str = "") -> Unsafe:
    for one in operands:
        if isinstance(one, Unsafe):
            return one
    return Unsafe(reason or "a value comes from an operation that is not followed")
