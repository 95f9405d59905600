"""Settings for assembling, masking and signing."""

from typing import Annotated, Literal

from pydantic import Field

from lsp_server.contracts.base import Contract
from lsp_server.contracts.settings.scope import Scope

EvidenceMode = Literal["full", "ref_only"]
PromptFormat = Literal["markdown", "xml"]


class BundleSettings(Contract):
    evidence_mode: EvidenceMode = Field(
        default="full", description="`ref_only` gives places and digests without code."
    )
    forbidden_paths: list[str] = Field(
        default=[],
        description="Files whose text never leaves, as .gitignore patterns. Yours and the workspace's both "
        "hold, and add to `.env` files and key files. `!pattern` lets one of those defaults in.",
    )
    mask_secrets: Annotated[bool, Scope.NEEDS_TRUST] = Field(
        default=True, description="Mask keys, tokens and passwords in everything that is exported."
    )
    mask_personal_data: bool = Field(
        default=False, description="Also mask e-mail addresses, phone numbers and card numbers."
    )
    token_budget: int | None = Field(
        default=None, ge=1, description="The most tokens that a prompt may have, unless `--budget` is given."
    )
    prompt_format: PromptFormat = Field(default="markdown", description="How a prompt is laid out.")
    signing_key: Annotated[str | None, Scope.USER_ONLY] = Field(
        default=None, description="The SSH key that signs, in place of git's SSH signing key."
    )
    allowed_signers: Annotated[str | None, Scope.USER_ONLY] = Field(
        default=None, description="The file of signers to trust, unless `--allowed-signers` is given."
    )
    revoked_keys: Annotated[str | None, Scope.USER_ONLY] = Field(
        default=None, description="The file of revoked keys, unless `--revoked-keys` is given."
    )
    agent_command: Annotated[list[str], Scope.NEEDS_TRUST] = Field(
        default=[], description="The program and arguments that `flow submit` sends a prompt to."
    )
    agent_timeout: float = Field(
        default=1800, gt=0, description="How many seconds `flow submit` waits for the agent to finish."
    )
