"""Arithmetic and comparisons."""

from lsp_server.engine.ir import Op, folding
from lsp_server.engine.resolve.symbols import Class, Const, Func, Lib
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import DICT, SEQUENCES, TUPLE
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import Source, restated
from lsp_server.engine.taint.domain.values import (
    ANYTHING,
    BOOLEAN,
    FALSE,
    NULL,
    TRUE,
    UNKNOWN,
    Ref,
    Text,
    Value,
    constants,
    join_all,
    negated,
    only_constant,
    pattern_of,
)
from lsp_server.engine.taint.python import (
    constant_folding,
    container_methods,
    containers,
    guards,
    instances,
    objects,
    placement,
    strings,
    type_tests,
)

_ORDERINGS = ("<", "<=", ">", ">=")
_OPPOSITES = {"!=": "==", "not in": "in", "is not": "is"}


def binary(frame: Frame, symbol: str, left: Value, right: Value) -> Value:
    in_place = symbol.endswith("=")
    symbol = symbol.removesuffix("=")
    name = folding.SPECIAL_NAMES[symbol]
    for special, target, other in (
        (f"__i{name}__", left, right),
        (f"__{name}__", left, right),
        (f"__r{name}__", right, left),
    ):
        if (in_place or not special.startswith("__i")) and len(target.atoms) == 1:
            if instances.defines(frame, target.atoms[0], special):
                return instances.call_special(frame, target.atoms[0], special, other)
            kind = target.atoms[0]
            if (
                isinstance(kind, Lib)
                and (rows := frame.library.behaviour(f"{kind.name}.{special}"))
                and rows.call
            ):
                return frame.call(Value((Lib(rows.name),)), Arguments([other], receiver=target)) or UNKNOWN
    if symbol == "|" and type_tests.are_numbers(left) and type_tests.are_numbers(right):
        return Value(left.atoms + right.atoms)
    has_text = any(pattern_of(atom) is not None for atom in left.atoms + right.atoms)
    if symbol == "%" and (
        any(pattern_of(atom) is not None for atom in left.atoms) or _has_data(frame, right)
    ):
        return strings.percent(frame, left, right)
    if (folded := constant_folding.fold(frame, Op.BINARY, symbol, left, right)) is not None:
        return folded
    kinds = [obj.kind for obj in frame.pointees(left) + frame.pointees(right)]
    is_text = any(
        all(pattern_of(atom) is not None for atom in one.atoms) for one in (left, right)[: 2 - in_place]
    )
    if symbol in "+|" and not is_text and any(containers.is_container(kind) for kind in kinds):
        if in_place and all(obj.kind != TUPLE for obj in frame.pointees(left)):
            container_methods.call_method(
                frame, left, "extend" if symbol == "+" else "update", Arguments([right])
            )
            return frame.read(frame.body.instructions[frame.index].args[0])
        return containers.union(frame, left, right)
    if symbol == "+" and has_text:
        return strings.concatenate(frame, [left, right])
    if symbol in ("-", "&") and any(kind in SEQUENCES for kind in kinds):
        return (container_methods.difference if symbol == "-" else container_methods.intersection)(
            frame, left, right
        )
    if symbol == "*" and any(kind in SEQUENCES for kind in kinds):
        return objects.collection(frame, containers.element(frame, left if frame.pointees(left) else right))
    paths = tuple(
        atom for atom in left.atoms + right.atoms if isinstance(atom, Lib) and atom.name == "pathlib.Path"
    )
    is_arithmetic = symbol not in "+*/%|" or (symbol != "*" and any(map(_is_number, (left, right))))
    if is_arithmetic:
        return UNKNOWN
    if symbol == "+" and right.taints:
        frame.need(left, Need.LITERAL | Need.TEXT)
    first, second = frame.deep_taints(left), frame.deep_taints(right)
    if symbol == "/":
        first = placement.placed_in(frame.library, first, "folder")
    elif symbol == "+":
        second = placement.placed_in(frame.library, second, "argument", "inner name")
    taints = restated(first + second, unmarks=Mark.RESOLVED_PATH)
    if symbol == "/":
        return Value(
            paths[:1] or (Lib("pathlib.Path", True) if taints else ANYTHING,),
            frame.derived(taints, "joined to a path"),
        )
    return Value(UNKNOWN.atoms, frame.derived(taints, "combined here"))


def unary(frame: Frame, symbol: str, operand: Value) -> Value:
    if symbol == "not":
        frame.need(operand, Need.LITERAL)
    return (
        negated(operand)
        if symbol == "not"
        else constant_folding.fold(frame, Op.UNARY, symbol, operand) or UNKNOWN
    )


def compare(frame: Frame, symbol: str, left: Value, right: Value) -> Value:
    if opposite := _OPPOSITES.get(symbol):
        return negated(compare(frame, opposite, left, right))
    if symbol not in _ORDERINGS and (outcome := type_tests.exact_type(frame, right)):
        return outcome
    if symbol == "in":
        return _contains(frame, right, left) or guards.membership(frame, left, right)
    if symbol in _ORDERINGS:
        return constant_folding.fold(frame, Op.COMPARE, symbol, left, right) or guards.ordering(
            frame, symbol, left, right
        )
    for one, other in ((left, right), (right, left)):
        if (known := only_constant(other)) and known.kind in (bool, type(None)):
            frame.need(one, Need.LITERAL)
            return _against_singleton(one, known, symbol)
    return (
        symbol == "==" and constant_folding.fold(frame, Op.COMPARE, "==", left, right)
    ) or guards.equality(frame, left, right)


def _against_singleton(value: Value, singleton: Const, symbol: str) -> Value:
    # Whatever it was at first, another function may have put something else into its slot.
    outcomes = [BOOLEAN] if any(type(taint.origin) is not Source for taint in value.taints) else []
    for atom in value.atoms:
        if isinstance(atom, Const):
            same = atom == singleton if symbol == "is" else atom.value == singleton.value
            outcomes.append(TRUE if same else FALSE)
        else:
            is_built_in = isinstance(atom, Lib) and "." not in atom.name and "()" not in atom.name
            is_object = is_built_in or isinstance(atom, Text | Func | Class | Ref)
            outcomes.append(FALSE if is_object and singleton == NULL else BOOLEAN)
    atoms = join_all(outcomes).atoms or BOOLEAN.atoms
    # A check's result that is not None, or not False, is taken to be true.
    if singleton.value:
        return Value(atoms, (), value.if_true, value.if_false)
    others_are_true = all(
        atom == singleton or not isinstance(atom, Const) or atom.value for atom in value.atoms
    )
    return Value(atoms, (), value.if_false, value.if_true if others_are_true else ())


def _contains(frame: Frame, container: Value, element: Value) -> Value | None:
    if (folded := constant_folding.fold(frame, Op.COMPARE, "in", element, container)) is not None:
        return folded
    wanted, pointees = only_constant(element), frame.pointees(container)
    if wanted is None or len(container.atoms) != 1 or not pointees:
        return None
    obj = pointees[0]
    if obj.is_open or obj.many or obj.rest.atoms or not containers.is_container(obj.kind):
        return None
    if obj.kind == DICT:
        held = obj.fields.get(wanted.value)
        return FALSE if held is None else TRUE if constants(held) else None
    members = [only_constant(value) for value in obj.fields.values()]
    if any(member and member.value == wanted.value for member in members):
        return TRUE
    return FALSE if all(members) else None


def _is_number(value: Value) -> bool:
    return all(isinstance(atom, Const) and atom.kind in (int, float) for atom in value.atoms)


def _has_data(frame: Frame, value: Value) -> bool:
    return bool(value.taints or frame.pointees(value))
