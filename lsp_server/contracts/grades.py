"""The scales that claims are graded on, and the depths of analysis."""

from enum import StrEnum


class Basis(StrEnum):
    """How well a claim is grounded."""

    PROVEN = "proven"
    INFERRED = "inferred"
    HEURISTIC = "heuristic"
    UNKNOWN = "unknown"

    @property
    def rank(self) -> int:
        """Higher is better grounded."""
        return _BASIS_RANKS[self]


class Severity(StrEnum):
    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"
    INFO = "info"

    @property
    def rank(self) -> int:
        """Higher is worse."""
        return _SEVERITY_RANKS[self]


class Exposure(StrEnum):
    """Who gets past a route's guards."""

    ANONYMOUS = "anonymous"
    UNKNOWN = "unknown"
    USER = "user"
    PRIVILEGED = "privileged"

    @property
    def rank(self) -> int:
        """Higher is wider. What is unknown may be open to anyone, so it comes before `user`."""
        return _EXPOSURE_RANKS[self]

    @property
    def label(self) -> str:
        """What every front end calls it."""
        return _EXPOSURE_LABELS[self]


class Mode(StrEnum):
    """How hard the engine looks."""

    QUICK = "quick"
    REALTIME = "realtime"
    DEEP = "deep"
    AUDIT = "audit"


_BASIS_RANKS = {basis: rank for rank, basis in enumerate(reversed(Basis))}
_SEVERITY_RANKS = {severity: rank for rank, severity in enumerate(reversed(Severity))}
_EXPOSURE_RANKS = {exposure: rank for rank, exposure in enumerate(reversed(Exposure))}
_EXPOSURE_LABELS = {
    Exposure.ANONYMOUS: "anyone",
    Exposure.UNKNOWN: "unknown access",
    Exposure.USER: "signed in",
    Exposure.PRIVILEGED: "privileged",
}
