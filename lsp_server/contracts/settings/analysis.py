"""Settings that say what the engine reads, and how."""

from pydantic import Field

from lsp_server.contracts.base import Contract
from lsp_server.contracts.grades import Mode


class AnalysisSettings(Contract):
    exclude: list[str] = Field(default=[], description="Files not to analyse, as .gitignore patterns.")
    source_roots: list[str] = Field(default=[], description="Folders that absolute imports start from.")
    editor_mode: Mode = Field(default=Mode.REALTIME, description="How hard the engine looks on save.")
    untrusted_local_input: bool = Field(
        default=False,
        description="Treat arguments, the environment and standard input as an attacker's.",
    )
