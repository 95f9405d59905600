"""What `flow assemble` takes and gives."""

from typing import Annotated, Literal

from pydantic import Field

from lsp_server.bundle.material import PinStatus
from lsp_server.contracts.base import Contract
from lsp_server.contracts.settings.bundles import EvidenceMode, PromptFormat
from lsp_server.evidence.vocabulary import TypeName
from lsp_server.service.evidence.fields import Listed, OptionalRelevance
from lsp_server.service.messages import Cli, Metavar, Request, Result


class AssembleRequest(Request):
    """Writes build/prompt.mdctx and build/bundle.json, and signs the bundle if there is a key.

    Items of high relevance must go in; the others are taken while they fit the budget. What an item
    depends on always comes with it, and before it.
    """

    flow: str | None = Field(default=None, description="The flow to assemble, in place of the current one.")
    type: Annotated[list[TypeName], Listed, Cli.COMMA_SEPARATED] = Field(
        default=[], description="Only items of these types."
    )
    tags: Annotated[list[str], Listed, Cli.COMMA_SEPARATED] = Field(
        default=[], description="Only items with one of these tags."
    )
    exclude_tags: Annotated[list[str], Listed, Cli.COMMA_SEPARATED] = Field(
        default=[], description="No item with one of these tags, nor any that depends on one."
    )
    min_relevance: OptionalRelevance = Field(default=None, description="Only items at least this relevant.")
    max_evidence: Annotated[int | None, Metavar("N")] = Field(
        default=None, ge=1, le=10**9, description="At most this many items, dependencies included."
    )
    smart: bool = Field(default=False, description="High relevance first, then the rest by score, not rank.")
    budget: Annotated[int | None, Metavar("TOKENS")] = Field(
        default=None, ge=1, le=10**9, description="The most o200k tokens that the whole prompt may have."
    )
    prompt_format: PromptFormat | None = Field(default=None, description="How the prompt is laid out.")
    evidence_mode: EvidenceMode | None = Field(
        default=None, description="`ref_only` gives places and digests without code."
    )
    mask_personal_data: bool = Field(
        default=False, description="Also mask e-mail addresses, phone numbers and card numbers."
    )
    ask_findings: bool = Field(
        default=False, description="Tell the reader how to report findings that `flow submit` can arbitrate."
    )
    with_: Annotated[list[str], Cli.COMMA_SEPARATED, Metavar("TOOL")] = Field(
        default=[], alias="with", description="Add the claims of ruff, bandit or semgrep."
    )
    import_: Annotated[list[str], Cli.PATH, Metavar("FILE")] = Field(
        default=[], alias="import", description="Add the claims in a SARIF file or an envelope."
    )
    to: Literal["file", "stdout", "clipboard"] = Field(
        default="file", description="Where the prompt goes. Only `file` writes a bundle."
    )
    dry_run: bool = Field(default=False, description="Show what would go in, and write nothing.")
    out: Annotated[str | None, Cli.PATH, Metavar("DIR")] = Field(
        default=None, description="The folder to write to, in place of build/."
    )
    key: Annotated[str | None, Cli.PATH_OR_NAME, Metavar("SSH_KEY")] = Field(
        default=None, description="The private key to sign with, or the public half of one in your agent."
    )
    no_sign: bool = Field(default=False, description="Do not sign, even if a key is configured.")


class ItemCost(Contract):
    evidence_id: str
    title: str
    place: str
    status: PinStatus | None = Field(description="Null for an item that was not looked for.")
    tokens: int | None = Field(
        description="Without the claims on it. Null for an item that was not laid out."
    )
    reason: str


class AssembleResult(Result):
    summary: str
    written: bool = False
    prompt_path: str | None = None
    bundle_path: str | None = None
    signature_path: str | None = None
    digest: str
    signed: bool = False
    signing_key: str | None = Field(default=None, description="The key's fingerprint.")
    tokens: int
    budget: int | None
    masked: int
    claims: int
    included: list[ItemCost]
    left_out: list[ItemCost]
    notes: list[str]
    prompt: str | None = Field(default=None, description="Null where a person had it written to a file.")
    request_id: str | None = Field(default=None, description="For `claimant replay`.")

    def exit_status(self) -> int:
        """A dry run shows what must go in even when that is too much."""
        return 2 if self.budget is not None and self.tokens > self.budget else 0
