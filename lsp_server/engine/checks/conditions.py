"""The conditions on a path, and whether they can all hold.

Expressions that are written alike are taken to be equal, even calls. That can only rule paths out,
so it suits a search for a path that surely exists, and is no ground for a refutation.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.folding import FOLDED, VARIES, fold
from lsp_server.engine.resolve.code import Code
from lsp_server.engine.resolve.symbols import Const, const

NONE = const(None)
_DEEPEST = 6
_LARGEST = 60
_REMEMBERED = 2048
_STRUCTURAL = FOLDED | {
    Op.ATTRIBUTE,
    Op.CALL,
    Op.GLOBAL,
    Op.IMPORT,
    Op.LOAD_CELL,
    Op.BUILD,
    Op.FUNCTION,
    Op.CLASS,
}
_AS_FULL_AS_THEIR_ARGUMENT = frozenset(
    ("bool", "enumerate", "len", "list", "range", "reversed", "sorted", "tuple")
)
_NEVER_NONE = frozenset((Op.BUILD, Op.CONCAT, Op.FUNCTION, Op.CLASS, Op.BINARY, Op.COMPARE))
_OPPOSITES = {"!=": "==", "is not": "is", "not in": "in", ">=": "<", "<=": ">"}
_ANY_OBJECT = object()


class Applied(NamedTuple):
    op: Op
    name: str
    operands: tuple["Term", ...]


Term = int | Const | Applied
"""A number is the value of that instruction."""
Fact = tuple[Term, bool]


def is_none(term: Term) -> Fact:
    return Applied(Op.COMPARE, "is", (term, NONE)), True


def term_of(code: Code, index: int, depth: int = _DEEPEST, *, whole: int | None = None) -> Term:
    """The value `whole` is not taken apart."""
    if index == whole:
        return index
    instruction = code.instructions[index]
    op, args = instruction.op, instruction.args
    if op is Op.CONSTANT:
        return const(instruction.value)
    is_filled_later = op is Op.BUILD and (not args or any(instruction.labels))
    if op not in _STRUCTURAL or not depth or is_filled_later or len(args) > 8:
        return index
    if op is Op.CALL and len(args) == 2 and code.instructions[args[0]].name in _AS_FULL_AS_THEIR_ARGUMENT:
        return term_of(code, args[1], depth - 1, whole=whole)
    if op is Op.METHOD and len(args) == 1 and instruction.name in ("items", "keys", "values"):
        return term_of(code, args[0], depth - 1, whole=whole)
    name = f"{instruction.name}:{instruction.value!r}" if op is Op.IMPORT else instruction.name
    term = Applied(op, name, tuple(term_of(code, arg, depth - 1, whole=whole) for arg in args))
    return term if len(subterms(term)) <= _LARGEST // 2 else index


def stated(term: Term, truth: bool) -> Fact:
    """In the one form that its equivalents share."""
    while isinstance(term, Applied) and term.op is Op.UNARY and term.name == "not":
        term, truth = term.operands[0], not truth
    if isinstance(term, Applied) and term.op is Op.COMPARE:
        name, (left, right) = term.name, term.operands
        if name in _OPPOSITES:
            name, truth = _OPPOSITES[name], not truth
        if name == ">" or (name in ("==", "is") and isinstance(left, Const)):
            name, left, right = name.replace(">", "<"), right, left
        term = Applied(Op.COMPARE, "is" if name == "==" and right == NONE else name, (left, right))
    return term, truth


@lru_cache(maxsize=_REMEMBERED)
def subterms(term: Term) -> tuple[Term, ...]:
    inner = term.operands if isinstance(term, Applied) else ()
    return (term, *(part for operand in inner for part in subterms(operand)))


@lru_cache(maxsize=_REMEMBERED)
def leaves(term: Term) -> frozenset[int]:
    return frozenset(part for part in subterms(term) if isinstance(part, int))


def substituted(facts: Iterable[Fact], replacements: Mapping[int, Term]) -> frozenset[Fact]:
    def replace(term: Term) -> Term:
        if isinstance(term, Applied):
            return Applied(term.op, term.name, tuple(map(replace, term.operands)))
        return replacements.get(term, term) if isinstance(term, int) else term

    replaced = (
        (term, truth) if leaves(term).isdisjoint(replacements) else stated(replace(term), truth)
        for term, truth in facts
    )
    return frozenset(fact for fact in replaced if len(subterms(fact[0])) <= _LARGEST)


@lru_cache(maxsize=_REMEMBERED, typed=True)
def truth_of(term: Term, subject: Term | None = None, value: Any = VARIES) -> bool | None:
    """Where it is settled, perhaps by `subject` having this value."""
    if isinstance(term, Applied) and term.op is Op.BUILD:
        return True
    result = _evaluate(term, subject, value)
    return None if result is VARIES else bool(result)


def _evaluate(term: Term, subject: Term | None, value: Any) -> Any:
    if isinstance(term, Const):
        return term.value
    if term == subject:
        return value
    if isinstance(term, int):
        return VARIES
    first = term.operands[0] if term.operands else None
    if (
        term.name == "is"
        and term.operands[1] == NONE
        and isinstance(first, Applied)
        and first.op in _NEVER_NONE
    ):
        return False
    if term.op not in FOLDED and term.op is not Op.BUILD:
        return VARIES
    operands = [_evaluate(operand, subject, value) for operand in term.operands]
    if any(operand is VARIES for operand in operands):
        return VARIES
    if term.op is Op.BUILD:
        return tuple(operands[:: 2 if term.name == "dict" else 1])
    return fold(term.op, term.name, operands)


def can_hold(facts: frozenset[Fact]) -> bool:
    """Tries, for each thing that is compared with constants, the values at and around them."""
    about: dict[Term, list[Fact]] = {}
    for term, truth in facts:
        settled = truth_of(term)
        if (term, not truth) in facts or settled == (not truth):
            return False
        if settled is None:
            about.setdefault(_subject(term), []).append((term, truth))
    return all(
        any(_fits(subject, value, group) for value in _candidates(group))
        for subject, group in about.items()
        if len(group) > 1
    )


@lru_cache(maxsize=_REMEMBERED)
def _subject(term: Term) -> Term:
    while isinstance(term, Applied) and term.op in (Op.COMPARE, Op.BINARY, Op.UNARY):
        varying = [operand for operand in term.operands if _evaluate(operand, None, None) is VARIES]
        if len(varying) != 1:
            break
        term = varying[0]
    return term


def fails_several_cases(facts: Iterable[Fact]) -> bool:
    """Whether it fails several tests of one value, as at the end of a chain of `elif`."""
    failed = Counter(_case_of(term) for term, truth in facts if not truth and truth_of(term) is None)
    return any(subject is not None and count > 1 for subject, count in failed.items())


def type_tested_by(term: Term) -> Term | None:
    """The `value` in `isinstance(value, ...)`."""
    if isinstance(term, Applied) and term.op is Op.CALL and len(term.operands) == 3:
        return term.operands[1] if getattr(term.operands[0], "name", "") == "isinstance" else None
    return None


def selects_by_field(fact: Fact) -> bool:
    """Whether it needs an item of some value to be one of a few words, as `data["type"] == "poll"` does."""
    term, truth = fact
    if not (truth and isinstance(term, Applied) and term.op is Op.COMPARE and term.name in ("==", "in")):
        return False
    field, expected = term.operands
    words = expected.operands if isinstance(expected, Applied) and expected.op is Op.BUILD else (expected,)
    is_item = (found := look_up(field)) is not None and isinstance(found[0], int) and _is_text(found[1])
    return is_item and all(map(_is_text, words))


def misses_fixed_key(fact: Fact) -> bool:
    """Whether it needs a module's table to lack a literal key."""
    term, truth = fact
    if isinstance(term, Applied) and term.op is Op.COMPARE and term.name == "in":
        found = None if truth else term.operands[::-1]
    elif isinstance(term, Applied) and truth and is_none(term.operands[0] if term.operands else term) == fact:
        found = look_up(term.operands[0])
    else:
        found = None if truth else look_up(term)
    return found is not None and getattr(found[0], "op", None) is Op.GLOBAL and _is_text(found[1])


def look_up(term: Term) -> tuple[Term, ...] | None:
    """The table, the key and any default in `table[key]`, `table.get(key)` or `table.pop(key)`."""
    if not isinstance(term, Applied) or len(term.operands) < 2:
        return None
    is_look_up = term.op is Op.ITEM or (term.op is Op.METHOD and term.name in ("get", "pop"))
    return term.operands if is_look_up else None


def _is_text(term: Term) -> bool:
    return isinstance(term, Const) and isinstance(term.value, str)


def _case_of(term: Term) -> Term | None:
    if not isinstance(term, Applied) or term.op is not Op.COMPARE:
        return type_tested_by(term)
    if term.name not in ("==", "is", "in") or NONE in term.operands:
        return None
    return term.operands[isinstance(term.operands[0], Const)]


def _candidates(facts: list[Fact]) -> Iterator[Any]:
    yield from (_ANY_OBJECT, None, 0, 1, 2, "")
    for part in (part for term, _ in facts for part in subterms(term) if isinstance(part, Const)):
        yield part.value
        if isinstance(part.value, int | float):
            yield from (part.value - 1, part.value + 1)


def _fits(subject: Term, value: Any, facts: list[Fact]) -> bool:
    """A test that fails on the value, as `None < 1` does, is one that the value does not pass."""
    if value is _ANY_OBJECT:
        return all(_allows_any_object(subject, term, truth) for term, truth in facts)
    return all(truth_of(term, subject, value) == truth for term, truth in facts)


def _allows_any_object(subject: Term, term: Term, truth: bool) -> bool:
    if (
        isinstance(term, Applied)
        and term.op is Op.COMPARE
        and term.name == "in"
        and term.operands[1] == subject
    ):
        return True
    return truth_of(term, subject, _ANY_OBJECT) == truth
