"""A claim as the context that a policy reads."""

from collections.abc import Callable, Mapping
from typing import Any

from lsp_server.contracts.claims import Claim
from lsp_server.contracts.grades import Basis, Severity


def _folders(path: str) -> tuple[str, ...]:
    return tuple(path[:index] for index, character in enumerate(path) if character == "/")


CLAIM_FIELDS: Mapping[str, Callable[[Claim, str], Any]] = {
    "type": lambda claim, _: claim.type,
    "cwe": lambda claim, _: claim.cwe,
    "severity": lambda claim, _: claim.severity.value,
    "basis": lambda claim, _: claim.confidence_basis.value,
    "sink": lambda _, sink: sink,
    "library": lambda _, sink: sink.partition(".")[0],
    "call": lambda _, sink: sink.rpartition(".")[2],
    "claimant": lambda claim, _: claim.claimants[0] if claim.claimants else "",
    "claimants": lambda claim, _: tuple(claim.claimants),
    "file_path": lambda claim, _: claim.location.file_path,
    "folders": lambda claim, _: _folders(claim.location.file_path),
}
"""How to read each field from a claim and the library name of its sink."""

CLAIM_LIST_FIELDS = frozenset({"claimants", "folders"})
CLAIM_VALUES = {"severity": [grade.value for grade in Severity], "basis": [grade.value for grade in Basis]}
"""The fields that take only these values."""


def context_of(claim: Claim, sink: str = "") -> dict[str, Any]:
    return {name: read(claim, sink) for name, read in CLAIM_FIELDS.items()}
