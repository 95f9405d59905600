"""A person's own finding, as it is kept in `ctx/claims/`."""

from typing import Any, Literal

from pydantic import Field, field_validator

from lsp_server.anchors.anchor import Anchor, Placement, Status
from lsp_server.claims.claimants.identity import CLAIM_ID
from lsp_server.contracts.base import Contract
from lsp_server.contracts.claims import Location
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.grades import Severity
from lsp_server.contracts.submissions import OutsideClaim


class PersonClaim(Contract):
    format_version: Literal[1] = 1
    id: str = Field(pattern=f"^{CLAIM_ID.pattern}$")
    type: str
    severity: Severity
    cwe: int | None = None
    message: str
    author: str
    added: str
    anchor: dict[str, Any] = Field(description="The span, and what it takes to find it again.")

    @field_validator("anchor")
    @classmethod
    def _is_an_anchor(cls, fields: dict[str, Any]) -> dict[str, Any]:
        try:
            anchor = Anchor.from_json(fields)
        except ClaimantError as error:
            raise ValueError(error.message) from error
        if not 1 <= anchor.start_line <= anchor.end_line:
            raise ValueError("its lines are not a span")
        return fields

    def as_claim(self, placement: Placement) -> OutsideClaim:
        place = placement.place or Anchor.from_json(self.anchor).place
        return OutsideClaim(
            id=self.id,
            claimant=f"person:{self.author}",
            kind="person",
            type=self.type,
            location=Location(
                file_path=place.file_path, start_line=place.start_line, end_line=place.end_line
            ),
            message=self.message,
            severity=self.severity,
            cwe=self.cwe,
            doubt="The code has been edited since the claim was made."
            if placement.status is Status.CHANGED
            else "",
            outdated="" if placement.place else f"its code is {placement.status}",
        )
