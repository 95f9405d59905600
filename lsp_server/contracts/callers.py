"""Who can ask for an operation."""

from enum import StrEnum


class FrontEnd(StrEnum):
    CLI = "cli"
    LSP = "lsp"
    PYTHON = "python"
    MCP = "mcp"
    HTTP = "http"

    @property
    def is_person(self) -> bool:
        return self in PEOPLE


PEOPLE = frozenset({FrontEnd.CLI, FrontEnd.LSP, FrontEnd.PYTHON})
"""The front ends that act with a person's powers."""
PEOPLE_AND_MCP = PEOPLE | {FrontEnd.MCP}
