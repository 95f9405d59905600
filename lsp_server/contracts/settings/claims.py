"""Settings that say who makes claims, and which are shown."""

from pydantic import Field

from lsp_server.contracts.base import Contract
from lsp_server.contracts.grades import Basis


class ClaimSettings(Contract):
    min_basis: Basis | None = Field(default=None, description="Hide claims that are less well grounded.")
