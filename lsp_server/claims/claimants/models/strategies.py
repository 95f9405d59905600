"""How an agent says that it reasoned, and the basis that each way lays claim to."""

from enum import StrEnum

from lsp_server.contracts.grades import Basis


class Strategy(StrEnum):
    AUTO = "auto"
    TOT = "tot"
    BEAM = "beam"
    O1 = "o1"
    DEBATE = "debate"
    ALPHACODE = "alphacode"


CLAIMED_BASES = {
    Strategy.O1: Basis.PROVEN,
    Strategy.DEBATE: Basis.INFERRED,
    Strategy.BEAM: Basis.INFERRED,
    Strategy.TOT: Basis.INFERRED,
    Strategy.ALPHACODE: Basis.HEURISTIC,
    Strategy.AUTO: Basis.UNKNOWN,
}
