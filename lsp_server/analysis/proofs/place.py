"""Which sinks a finding in one function is about, and what stands in the way of calling them safe."""

from collections.abc import Iterable, Iterator
from functools import partial

from lsp_server.analysis import ir
from lsp_server.analysis.facts import Span
from lsp_server.analysis.ir import Op
from lsp_server.analysis.program.program import function, places_of, span_in
from lsp_server.analysis.program.symbols import Unit
from lsp_server.analysis.proofs import uses
from lsp_server.analysis.proofs.calls import CALLS, Calls
from lsp_server.analysis.proofs.domain import Scalar, Symbol, Text, Unknown, is_literal
from lsp_server.analysis.proofs.prover import Prover
from lsp_server.analysis.proofs.run import Run

_PASS_ON = (*CALLS, Op.STORE_ATTRIBUTE, Op.STORE_ITEM, Op.STORE_GLOBAL, Op.STORE_CELL, Op.RETURN, Op.YIELD)
_NOT_FOLLOWED = "the value leaves the function, and what becomes of it is not followed"


class Place:
    """The part of one function that a finding points at. `near` are the instructions that overlap it."""

    def __init__(self, prover: Prover, unit: Unit, body: ir.Function, span: Span, near: list[int]) -> None:
        self._prover, self._unit, self._span = prover, unit, span
        self._code = code = body.instructions
        self._calls = calls = Calls(prover, unit, body)
        self._span_of = span_of = partial(span_in, places_of(prover.program, unit.path), unit)
        self._near = near
        self.inside = [index for index in near if within(span_of(index), span)]
        self.sinks = [index for index in near if calls.sink(index)]
        self.built = self._texts_built()
        """A linter's finding on a query is about the string, and so about each sink that it is given to."""
        self._parsers = set() if self.sinks or self.built else set(filter(calls.makes_parser, near))
        self._made = _made_from(code, self.built)
        held = self._made | self._parsers
        self._users = [n for n, one in enumerate(code) if n not in held and not held.isdisjoint(one.args)]
        # A helper may give the text back with more in it.
        helped = _made_from(code, [n for n in self._users if code[n].op in CALLS and not calls.sink(n)])
        later = [n for n, one in enumerate(code) if not helped.isdisjoint(one.args)]
        self.sinks += [n for n in dict.fromkeys(self._users + later) if n not in self.sinks and calls.sink(n)]

    def _texts_built(self) -> list[int]:
        if any(index in self.inside for index in self.sinks):
            return []
        built = [
            index
            for index in self._near
            if _builds_text(self._code[index])
            and (index in self.inside or not self.sinks or within(self._span, self._span_of(index)))
        ]
        if built or self.sinks:
            return built
        return [n for n in self.inside if self._code[n].op is Op.CONSTANT and self._span_of(n) == self._span]

    def obstacles(self, run: Run) -> Iterator[str]:
        for index in self.sinks:
            if index in run.seen:
                yield from self._calls.obstacles(run, index)
        for index in sorted(self._made):
            if isinstance(value := run.values.get(index), Unknown):
                yield value.reason
            elif not self.sinks and isinstance(value, Text):
                yield "the text holds input, and no sink shows how it is read"
        for index in self._users:
            if index in run.seen:
                yield from self._use_obstacles(run, index)
        yield from self._other_obstacles(run)

    def _use_obstacles(self, run: Run, index: int) -> Iterator[str]:
        user = self._code[index]
        if user.op is Op.BIND and run.body.kind in ("module", "class"):
            yield from self._variable_obstacles(user.name)
        elif self._parsers and user.op in CALLS:
            is_set_up = user.name == "setFeature" and self._parsers.isdisjoint(user.args[1:])
            if not (is_set_up or self._calls.sink(index)):
                yield _NOT_FOLLOWED
        elif user.op not in (Op.BIND, Op.BRANCH, Op.COMPARE) and not self._calls.ends(index, self._made):
            yield _NOT_FOLLOWED

    def _variable_obstacles(self, name: str) -> Iterator[str]:
        """The functions that read a module's query must give it whole to safe sinks."""
        program = self._prover.program
        found = None if self._unit.name or self._parsers else uses.uses_of(program, self._unit.path, name)
        if found is None:
            yield f"other code can read `{name}`, and what becomes of it is not followed"
        for unit, index in found or ():
            body, run = function(program, unit), self._prover.run(unit)
            assert body is not None
            calls = Calls(self._prover, unit, body)
            if isinstance(run, Unknown):
                yield run.reason
            elif not calls.ends(index, uses.holders_of(body, name)):
                yield f"what becomes of `{name}` is not followed"
            elif calls.sink(index) and index in run.seen:
                yield from calls.obstacles(run, index)

    def _other_obstacles(self, run: Run) -> Iterator[str]:
        """The finding may be about anything else at its place that passes an unknown value on."""
        sinks = [self._span_of(index) for index in self.sinks]
        judged = sinks + [self._span_of(index) for index in self.built]
        results = _made_from(self._code, self.sinks, through=(Op.ATTRIBUTE, Op.ITEM))
        for index in self._near:
            one, own = self._code[index], self._span_of(index)
            if one.op not in _PASS_ON or index in self.sinks or index not in run.seen:
                continue
            is_around = index not in self.inside and any(within(sink, own) for sink in sinks)
            is_part = one.op in CALLS and any(within(own, whole) for whole in judged)
            is_followed = is_part and not isinstance(run.values.get(index), Unknown)
            if is_around or is_followed or self._calls.shows(index):
                continue
            # The receiver of a call counts only where it is all that the call is given.
            first = one.op in CALLS and (is_part or bool(one.labels))
            for held, value in zip(one.args[first:], run.seen[index][first:], strict=True):
                if held not in results and not isinstance(value, Scalar | Symbol) and not is_literal(value):
                    yield "the place also passes on a value that is not known"


def _made_from(code: list[ir.Instruction], start: Iterable[int], through: tuple[Op, ...] = ()) -> set[int]:
    """These values, and the texts that are made of them."""
    made = set(start)
    while more := {
        index
        for index, one in enumerate(code)
        if index not in made
        and not made.isdisjoint(one.args)
        and (
            one.op in (Op.PHI, *through) or _builds_text(one) or (one.op is Op.METHOD and one.args[0] in made)
        )
    }:
        made |= more
    return made


def _builds_text(instruction: ir.Instruction) -> bool:
    if instruction.op is Op.METHOD:
        return instruction.name in ("format", "replace", "join")
    is_operator = instruction.op is Op.BINARY and instruction.name[0] in "+%"
    return is_operator or instruction.op in (Op.CONCAT, Op.FORMAT)


def overlap(one: Span, other: Span) -> bool:
    return one.file_path == other.file_path and one[1:3] < other[3:] and other[1:3] < one[3:]


def within(inner: Span, outer: Span) -> bool:
    return outer[1:3] <= inner[1:3] and inner[3:] <= outer[3:]
