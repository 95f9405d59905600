"""Telling a claim's grounds from its other evidence."""

from collections.abc import Iterable

from lsp_server.contracts.claims import Claim, Evidence, EvidenceKind


def grounds_in(claim: Claim, evidences: Iterable[Evidence]) -> list[Evidence]:
    """The other places that support it, and the code of an earlier commit. Each says why in its note."""
    return [
        each
        for each in evidences
        if each.note
        and (
            each.kind is EvidenceKind.DIFF
            or (each.kind is EvidenceKind.CODE_SNIPPET and each.location != claim.location)
        )
    ]
