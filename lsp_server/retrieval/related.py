"""What `evidence suggest` answers with when it is asked for related code."""

from typing import Literal

from pydantic import Field

from lsp_server.contracts.base import Contract, Result
from lsp_server.evidence.results import ItemView
from lsp_server.evidence.vocabulary import Relation

Role = Literal["match", "caller", "callee", "type", "test", "override", "variable", "member"]


class Related(Contract):
    symbol: str
    role: Role = Field(description="A `match` has the words of the flow's task.")
    file_path: str
    start_line: int
    end_line: int
    reason: str
    relation: Relation | None = Field(description="From this code to what it was found around.")
    related_to: str | None = Field(description="The id of that item, once it is one.")
    evidence_id: str | None = Field(description="Its draft, where drafts were added.")


class RelatedEvidence(Result):
    message: str = ""
    related: list[Related] = []
    evidence: list[ItemView] = Field(default=[], description="The drafts that were added.")
    warnings: list[str] = []
