"""What is certain at one point of a function, and what may be asked about the code around it."""

from typing import Protocol

from lsp_server.engine import ir
from lsp_server.engine.refute.proofs.domain import ESCAPED, Box, Contents, Known, Symbol, Unknown
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Func, Lib, Unit


class ProgramFacts(Protocol):
    """Answered by the prover, which runs other functions to do so."""

    program: Program

    def global_value(self, path: str, name: str) -> Known: ...
    def imported(self, path: str, module: str, member: ir.Constant) -> Known: ...
    def attribute(self, owner: Symbol, name: str) -> Known: ...
    def own_attribute(self, method: Unit, name: str) -> Known | None: ...
    def result_of(self, unit: Unit, given: list[Known], labels: tuple[str, ...]) -> Known: ...
    def stays_as_assigned(self, owner: Unit, name: str, value: Known) -> bool: ...
    def is_plain_class(self, unit: Unit) -> bool: ...
    def method(self, owner: Unit, name: str) -> Unit | None: ...
    def sanitized_by(self, callee: Func | Lib) -> Known | None: ...


class Frame:
    def __init__(self, prover: ProgramFacts, unit: Unit, body: ir.Function, parameters: list[Known]) -> None:
        self.prover = prover
        self.unit = unit
        self.body = body
        self.parameters = parameters
        self.values: dict[int, Known | None] = {}
        self.seen: dict[int, list[Known]] = {}
        """For each instruction that can be reached, its operands, with containers as they are then."""
        self.boxes: dict[int, Contents] = {}
        self.narrowed: dict[int, Known] = {}

    def read(self, index: int) -> Known:
        return self.narrowed.get(index) or self.values.get(index) or Unknown("a variable may have no value")

    def opened(self, value: Known) -> Known:
        return self.boxes.get(value.address, ESCAPED) if isinstance(value, Box) else value

    def let_escape(self, values: list[Known]) -> None:
        for value in values:
            if isinstance(value, Box):
                self.boxes.pop(value.address, None)
