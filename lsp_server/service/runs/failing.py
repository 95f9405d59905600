"""When a result is a no."""

from lsp_server.contracts.claims import Claim
from lsp_server.contracts.grades import Basis, Severity


def is_failing(claim: Claim) -> bool:
    """Whether `check` would fail on it, with its default thresholds."""
    is_grave = claim.severity.rank >= Severity.MEDIUM.rank
    return not claim.suppressed and is_grave and claim.confidence_basis.rank >= Basis.INFERRED.rank
