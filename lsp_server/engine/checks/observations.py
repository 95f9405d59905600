"""What these analyses say, in terms of instructions, so that moving code about changes none of it."""

from typing import NamedTuple

from lsp_server.contracts.grades import Basis
from lsp_server.engine.resolve.symbols import Unit


class Note(NamedTuple):
    unit: Unit
    instruction: int
    text: str
    carries: int | None = None
    """The operand that is None, where the instruction uses it or passes it on."""


class Observation(NamedTuple):
    basis: Basis
    message: str
    path: tuple[Note, ...]
    """It ends at the instruction that the observation is about."""
    assumptions: tuple[str, ...] = ()
    unknowns: tuple[str, ...] = ()
