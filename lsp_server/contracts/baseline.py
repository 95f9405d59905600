"""Claims that are known already."""

from operator import not_
from typing import Literal

from pydantic import Field

from lsp_server.contracts.base import Contract
from lsp_server.contracts.grades import Basis, Exposure

FORMAT_VERSIONS = "The digests of version 2 leave out secrets, and all that a formatter changes."


class SubjectMark(Contract):
    """A claim's subject, without line numbers or code."""

    type: str
    file_path: str
    symbol: str
    text_digest: str = Field(description="Of the sink expression, without its layout.")
    ordinal: int = Field(ge=0, description="How many equal expressions come before it in `symbol`.")
    variant: str = Field(
        default="", exclude_if=not_, description="Tells apart one rule's findings on this subject."
    )
    wording: str = Field(
        default="", exclude_if=not_, description="A digest of a tool's message, without what may be secret."
    )


class BaselineEntry(Contract):
    """One line of `ctx/baseline.jsonl`."""

    format_version: Literal[1, 2] = Field(default=1, description=FORMAT_VERSIONS)
    id: str
    claimant: str
    basis: Basis
    subject: SubjectMark
    code_digest: str = Field(description="Of the statements that lead to the sink.")
    sources: list[str] = Field(default=[], description="A digest of the source expression of each path.")
    exposure: Exposure | None = Field(
        default=None, exclude_if=not_, description="Who could reach it. Without one, nothing is compared."
    )
