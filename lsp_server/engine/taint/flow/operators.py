"""Arithmetic, comparisons, and the folding of constants."""

import operator
from collections.abc import Callable
from itertools import product
from math import prod
from typing import Any

from lsp_server.engine.ir import folding
from lsp_server.engine.resolve.symbols import Class, Const, Func, Lib
from lsp_server.engine.taint.flow import containers, guards, libraries, objects, strings
from lsp_server.engine.taint.flow.arguments import Arguments
from lsp_server.engine.taint.flow.frame import Frame
from lsp_server.engine.taint.flow.heap import DICT, LIST, SEQUENCES, TUPLE
from lsp_server.engine.taint.flow.taint import Mark, restated
from lsp_server.engine.taint.flow.values import (
    ANYTHING,
    BOOLEAN,
    FALSE,
    MAX_SCALARS,
    NULL,
    TRUE,
    UNKNOWN,
    Ref,
    Text,
    Value,
    constant,
    constants,
    join_all,
    negated,
    only_constant,
    pattern_of,
)

_Operator = Callable[..., Any]
_ORDERINGS = ("<", "<=", ">", ">=")
_OPPOSITES = {"!=": "==", "not in": "in", "is not": "is"}


def fold(frame: Frame, function: _Operator, *operands: Value) -> Value | None:
    """The result where all operands are constants, and working it out is cheap and raises nothing."""
    known = []
    for operand in operands:
        if (one := constants(operand)) is None:
            return None
        known.append(one)
    if prod(map(len, known)) > MAX_SCALARS:
        return None
    try:
        results = [function(*combination) for combination in product(*known)]
    except folding.FAILURES:
        return None
    if len(results) == 1 and isinstance(results[0], list | tuple) and len(results[0]) <= MAX_SCALARS**2:
        return objects.sequence(frame, map(constant, results[0]), LIST)
    if not all(map(folding.is_small, results)):
        return None
    value = join_all(map(constant, results))
    frame.computed.update(value.atoms)
    return value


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
            if containers.defines(frame, target.atoms[0], special):
                return containers.special(frame, target.atoms[0], special, other)
            kind = target.atoms[0]
            if (
                isinstance(kind, Lib)
                and (rows := frame.library.behaviour(f"{kind.name}.{special}"))
                and rows.call
            ):
                return libraries.call(frame, rows.name, Arguments([other], receiver=target)) or UNKNOWN
    has_text = any(pattern_of(atom) is not None for atom in left.atoms + right.atoms)
    if symbol == "%" and (
        any(pattern_of(atom) is not None for atom in left.atoms) or _has_data(frame, right)
    ):
        return strings.percent(frame, left, right)
    if (folded := fold(frame, folding.operator_for(symbol), left, right)) is not None:
        return folded
    kinds = [thing.kind for thing in frame.things(left) + frame.things(right)]
    if symbol in "+|" and any(containers.is_container(kind) for kind in kinds):
        if in_place and all(thing.kind != TUPLE for thing in frame.things(left)):
            containers.call_method(frame, left, "extend" if symbol == "+" else "update", Arguments([right]))
            return frame.read(frame.body.instructions[frame.index].args[0])
        return containers.united(frame, left, right)
    if symbol == "+" and has_text:
        return strings.concatenate(frame, [left, right])
    if symbol in ("-", "&") and any(kind in SEQUENCES for kind in kinds):
        return (containers.without if symbol == "-" else containers.common)(frame, left, right)
    if symbol == "*" and any(kind in SEQUENCES for kind in kinds):
        return objects.collection(frame, containers.element(frame, left if frame.things(left) else right))
    paths = tuple(
        atom for atom in left.atoms + right.atoms if isinstance(atom, Lib) and atom.name == "pathlib.Path"
    )
    is_arithmetic = symbol not in "+*/%|" or (symbol != "*" and any(map(_is_number, (left, right))))
    if is_arithmetic:
        return UNKNOWN
    taints = restated(frame.all_taints((left, right)), unmarks=Mark.RESOLVED_PATH)
    if symbol == "/":
        return Value(
            paths[:1] or (Lib("pathlib.Path", True) if taints else ANYTHING,),
            frame.derived(taints, "joined to a path"),
        )
    return Value(UNKNOWN.atoms, frame.derived(taints, "combined here"))


def unary(frame: Frame, symbol: str, operand: Value) -> Value:
    return negated(operand) if symbol == "not" else fold(frame, folding.UNARY[symbol], operand) or UNKNOWN


def compare(frame: Frame, symbol: str, left: Value, right: Value) -> Value:
    if opposite := _OPPOSITES.get(symbol):
        return negated(compare(frame, opposite, left, right))
    if symbol == "in":
        return _contains(frame, right, left) or guards.membership(frame, left, right)
    if symbol in _ORDERINGS:
        return fold(frame, folding.COMPARISONS[symbol], left, right) or guards.ordering(
            frame, symbol, left, right
        )
    for one, other in ((left, right), (right, left)):
        if (known := only_constant(other)) and known.kind in (bool, type(None)):
            return _against_singleton(one, known, symbol)
    return (symbol == "==" and fold(frame, operator.eq, left, right)) or guards.equality(frame, left, right)


def _against_singleton(value: Value, singleton: Const, symbol: str) -> Value:
    outcomes: list[Value] = []
    for atom in value.atoms:
        if isinstance(atom, Const):
            same = atom == singleton if symbol == "is" else atom.value == singleton.value
            outcomes.append(TRUE if same else FALSE)
        else:
            outcomes.append(
                FALSE if isinstance(atom, Text | Func | Class | Ref) and singleton == NULL else BOOLEAN
            )
    atoms = join_all(outcomes).atoms or BOOLEAN.atoms
    # A check's result that is not None, or not False, is taken to be true.
    if singleton.value:
        return Value(atoms, (), value.if_true, value.if_false)
    others_are_true = all(
        atom == singleton or not isinstance(atom, Const) or atom.value for atom in value.atoms
    )
    return Value(atoms, (), value.if_false, value.if_true if others_are_true else ())


def _contains(frame: Frame, container: Value, element: Value) -> Value | None:
    if (folded := fold(frame, operator.contains, container, element)) is not None:
        return folded
    wanted, things = only_constant(element), frame.things(container)
    if wanted is None or len(container.atoms) != 1 or not things:
        return None
    thing = things[0]
    if thing.is_open or thing.many or thing.rest.atoms or not containers.is_container(thing.kind):
        return None
    if thing.kind == DICT:
        held = thing.fields.get(wanted.value)
        return FALSE if held is None else TRUE if constants(held) else None
    members = [only_constant(value) for value in thing.fields.values()]
    if any(member and member.value == wanted.value for member in members):
        return TRUE
    return FALSE if all(members) else None


def _is_number(value: Value) -> bool:
    return all(isinstance(atom, Const) and atom.kind in (int, float) for atom in value.atoms)


def _has_data(frame: Frame, value: Value) -> bool:
    return bool(value.taints or frame.things(value))
