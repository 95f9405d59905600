"""Settings for assembling, masking and signing."""

from typing import Literal

from pydantic import Field

from lsp_server.contracts.base import Contract


class BundleSettings(Contract):
    evidence_mode: Literal["full", "ref_only"] = Field(
        default="full", description="`ref_only` gives places and digests without code."
    )
