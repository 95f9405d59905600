"""The call graph: what each call or reference may mean, and how certain that is. It knows no taint."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.inference import STEPS, Inference, Types, is_complete
from lsp_server.engine.resolve.names import Meaning
from lsp_server.engine.resolve.program import Program, function, functions_of, listed
from lsp_server.engine.resolve.symbols import Atom, Class, Func, Lib, Unit, Variable
from lsp_server.workspace.roles import is_test_file

_MOST_NAMESAKES = 6
_MOST_LINKS = 32
# On a receiver of unknown type, these are far more often Python's own than the workspace's.
_BUILT_IN_METHODS = frozenset(
    {name for kind in (str, bytes, list, dict, set) for name in dir(kind)} | {"read", "write", "close"}
)


class Certainty(IntEnum):
    BY_NAME = 1
    """The receiver's type is not known, and this is one of the few methods of that name."""
    OVERRIDE = 2
    """It overrides the method of the receiver's type in a subclass."""
    BY_TYPE = 3
    """From the receiver's declared or inferred type, or one of several definitions of a name."""
    CERTAIN = 4
    """The rules for names and imports allow nothing else, as long as nothing patches it at run time."""


class Edge(NamedTuple):
    source: Unit
    instruction: int
    """A CALL or a METHOD calls the target. Any other defines it or refers to it."""
    target: Atom
    certainty: Certainty


def edges_from(inference: Inference, unit: Unit, least: Certainty) -> list[Edge]:
    """In the order of its instructions. To ask only for what is certain infers no type."""
    body = function(inference.program, unit)
    return [edge for edge in _Edges(inference, unit, body, least) if edge.certainty >= least] if body else []


def edges_at(inference: Inference, unit: Unit, instructions: Iterable[int]) -> list[Edge]:
    """Of any certainty. It infers only what these instructions need."""
    body = function(inference.program, unit)
    return list(_Edges(inference, unit, body, Certainty.BY_NAME).at(instructions)) if body else []


def edges_to(program: Program, target: Atom, least: Certainty, paths: Iterable[str]) -> list[Edge]:
    """Its callers, and all else that refers to it, in these files."""
    return [edge for path in paths for edge in _by_target(program, path, least).get(target, ())]


@remembered()
def _by_target(program: Program, path: str, least: Certainty) -> dict[Atom, list[Edge]]:
    found: dict[Atom, list[Edge]] = {}
    inference = Inference(program)
    for key in functions_of(program, path):
        for edge in edges_from(inference, Unit(path, key), least):
            found.setdefault(edge.target, []).append(edge)
    return found


class _Edges:
    def __init__(self, inference: Inference, unit: Unit, body: ir.Function, least: Certainty) -> None:
        self._inference, self._program, self._unit, self._least = inference, inference.program, unit, least
        self._code, self._named = body.instructions, inference.named(unit)

    def __iter__(self) -> Iterator[Edge]:
        return self.at(range(len(self._code)))

    def at(self, instructions: Iterable[int]) -> Iterator[Edge]:
        for index in instructions:
            one = self._code[index]
            targets: Iterable[tuple[Atom, Certainty]]
            if one.op is Op.CALL:
                targets = self._with_constructors(self._of_call(one.args[0]))
            elif one.op is Op.METHOD:
                targets = self._with_constructors(self._of_member(index))
            elif one.op is Op.ATTRIBUTE:
                targets = self._of_member(index)
            elif index in self._named:
                targets = self._by_names(index)
            else:
                continue
            for target, certainty in targets:
                yield Edge(self._unit, index, target, certainty)

    def _by_names(self, index: int) -> list[tuple[Atom, Certainty]]:
        meaning = self._named.get(index, ())
        is_certain = len(meaning) == 1 and self._start_of_chain(index) in self._named
        return [(atom, Certainty.CERTAIN if is_certain else Certainty.BY_TYPE) for atom in meaning]

    def _of_call(self, callee: int) -> Iterable[tuple[Atom, Certainty]]:
        op = self._code[callee].op
        found = [] if op is Op.METHOD else self._by_names(callee)
        if self._least is Certainty.CERTAIN or not all(isinstance(atom, Variable) for atom, _ in found):
            return found
        return [*found, *self._callable(self._inference.value(self._unit, callee, STEPS))]

    def _of_member(self, index: int) -> Iterator[tuple[Atom, Certainty]]:
        found = self._by_names(index)
        yield from found
        one, program = self._code[index], self._program
        if self._least is Certainty.CERTAIN or (found and self._start_of_chain(index) in self._named):
            return
        owners = self._inference.value(self._unit, one.args[0], STEPS)
        own = [owner.atom for owner in owners if isinstance(owner.atom, Class)]
        meaning: Meaning = tuple([atom for atom, _ in found])
        if not meaning:
            meaning = tuple(
                {atom: None for each in own for atom in classes.attribute(program, each, one.name)}
            )
            yield from ((atom, Certainty.BY_TYPE) for atom in meaning)
        if one.op is not Op.METHOD:
            return
        if meaning and not self._is_super(one.args[0]):
            overrides = (atom for each in own for atom in classes.overrides(program, each.unit, one.name))
            yield from ((atom, Certainty.OVERRIDE) for atom in dict.fromkeys(overrides))
        if not meaning and (own or not is_complete(owners)):
            yield from ((atom, Certainty.BY_NAME) for atom in self._namesakes(index))

    def _callable(self, types: Types) -> Iterator[tuple[Atom, Certainty]]:
        for one in types:
            if isinstance(one.atom, Func | Class):
                called = classes.attribute(self._program, one.atom, "__call__") if one.is_instance else None
                yield from ((atom, Certainty.BY_TYPE) for atom in ((one.atom,) if called is None else called))

    def _with_constructors(
        self, targets: Iterable[tuple[Atom, Certainty]]
    ) -> Iterator[tuple[Atom, Certainty]]:
        for target, certainty in targets:
            yield target, certainty
            if isinstance(target, Class):
                makers = classes.attribute(self._program, target, "__init__")
                yield from ((maker, min(certainty, Certainty.BY_TYPE)) for maker in makers)

    def _namesakes(self, index: int) -> list[Func]:
        name = self._code[index].name
        # As in `sqlite3.connect(path).cursor().execute`.
        start = self._named.get(self._start_of_chain(index, Op.METHOD, Op.CALL, Op.ENTER), ())
        if name in _BUILT_IN_METHODS or any(isinstance(atom, Lib) for atom in start):
            return []
        owners = listed(self._program, "method", name)
        return [
            Func(Unit(owner.path, f"{owner.name}.{name}"))
            for owner in (owners if len(owners) <= _MOST_NAMESAKES else ())
            if is_test_file(self._unit.path) or not is_test_file(owner.path)
        ]

    def _start_of_chain(self, index: int, *also_through: Op) -> int:
        if self._code[index].op is Op.METHOD:
            index = self._code[index].args[0]
        for _ in range(_MOST_LINKS):
            if (link := self._code[index]).op is not Op.ATTRIBUTE and link.op not in also_through:
                break
            index = link.args[0]
        return index

    def _is_super(self, index: int) -> bool:
        call = self._code[index]
        return call.op is Op.CALL and self._named.get(call.args[0]) == (Lib("super"),)
