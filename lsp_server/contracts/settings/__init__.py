"""The keys of `claimant.toml`. An empty file gives a useful server."""

from typing import Annotated

from pydantic import Field

from lsp_server.contracts.settings.agents import AgentSettings
from lsp_server.contracts.settings.analysis import AnalysisSettings
from lsp_server.contracts.settings.bundles import BundleSettings
from lsp_server.contracts.settings.claims import ClaimSettings
from lsp_server.contracts.settings.edits import EditSettings
from lsp_server.contracts.settings.retrieval import RetrievalSettings
from lsp_server.contracts.settings.scope import Scope


class Settings(
    RetrievalSettings, EditSettings, AgentSettings, BundleSettings, ClaimSettings, AnalysisSettings
):
    store: Annotated[str | None, Scope.USER_ONLY] = Field(
        default=None, description="A folder that holds `ctx/` and `build/` in place of the workspace."
    )
