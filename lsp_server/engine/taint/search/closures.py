"""A solution together with those of all the calls below it, kept for as long as none is solved again."""

from collections.abc import Container

from lsp_server.engine.ir.memo import peek
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.flow import solver
from lsp_server.engine.taint.flow.results import Context, Solution

Solutions = dict[tuple[Unit, Context], Solution]


class Closures:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._known: dict[tuple[Unit, Context], Solutions] = {}
        self._solved_before: set[object] = set()
        """A callee may have been solved again after its caller was passed, in the round before."""

    def of(self, key: tuple[Unit, Context], solution: Solution) -> Solutions:
        """`solution` has just been asked for, so all below it is up to date."""
        known = self._known.get(key)
        if known and all(map(known.keys().isdisjoint, (self._solved_before, self._program.newly_solved))):
            return known
        found = self._known[key] = {key: solution}
        pending = [solution]
        while pending:
            for callee in pending.pop().outputs.callees:
                if callee not in found and (below := peek(self._program, solver.solve, *callee)) is not None:
                    found[callee] = below
                    pending.append(below)
        return found

    def end_round(self, asked_for: Container[Unit]) -> None:
        self._known = {key: known for key, known in self._known.items() if key[0] in asked_for}
        self._solved_before, self._program.newly_solved = self._program.newly_solved, set()
