"""Which claims fail a check."""

from lsp_server.contracts.claims import Claim
from lsp_server.contracts.grades import Basis, Severity


def is_failing(claim: Claim, severity: Severity = Severity.MEDIUM, basis: Basis = Basis.INFERRED) -> bool:
    """The defaults are those of `check`."""
    return (
        not claim.suppressed
        and claim.severity.rank >= severity.rank
        and claim.confidence_basis.rank >= basis.rank
    )
