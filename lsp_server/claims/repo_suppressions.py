"""The settings that count when a repository's own suppressions are disregarded."""

from lsp_server.contracts.settings import Settings
from lsp_server.workspace.workspace import Workspace

# The settings with which a repository could hide its own faults.
SUPPRESSING_SETTINGS = (
    "exclude",
    "source_roots",
    "min_basis",
    "disable",
    "severity",
    "overrides",
    "trusted_sources",
    "guards",
    "public_routes",
)
# Those with which it could switch off a claimant that the user relies on.
_CLAIMANTS = ("tools", "imports", "semgrep_rules")


def settings_for(workspace: Workspace, *, repo_suppressions: bool = True) -> Settings:
    if repo_suppressions:
        return workspace.settings
    users_own = workspace.loaded_settings.users_own
    settings = workspace.settings
    own = {key: getattr(users_own, key) for key in SUPPRESSING_SETTINGS}
    both = {key: list(dict.fromkeys(getattr(users_own, key) + getattr(settings, key))) for key in _CLAIMANTS}
    shown = {"include_test_findings": users_own.include_test_findings or settings.include_test_findings}
    return settings.model_copy(update=own | both | shown)
