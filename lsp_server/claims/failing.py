"""Which claims fail a check."""

from typing import NamedTuple, Protocol

from lsp_server.contracts.claims import Claim
from lsp_server.contracts.grades import Basis, Severity


class Graded(Protocol):
    @property
    def severity(self) -> Severity: ...
    @property
    def confidence_basis(self) -> Basis: ...


class Gate(NamedTuple):
    """The least grades at which a standing claim fails a check."""

    severity: Severity = Severity.MEDIUM
    basis: Basis = Basis.INFERRED

    def is_met_by(self, claim: Graded) -> bool:
        return claim.severity.rank >= self.severity.rank and claim.confidence_basis.rank >= self.basis.rank


DEFAULT_GATE = Gate()


def is_failing(claim: Claim, gate: Gate = DEFAULT_GATE) -> bool:
    return not claim.suppressed and gate.is_met_by(claim)
