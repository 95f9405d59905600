"""Which project a bundle is about."""

from lsp_server.contracts.errors import ClaimantError
from lsp_server.workspace.files import parse_toml
from lsp_server.workspace.wording import one_line
from lsp_server.workspace.workspace import Workspace

_FILE = "pyproject.toml"
_LONGEST_NAME = 100


def declared_name(workspace: Workspace) -> str:
    """The name in pyproject.toml, or nothing if that file is missing or broken."""
    try:
        table = parse_toml(workspace.read_text(_FILE), _FILE)
    except ClaimantError:
        return ""
    match table:
        case {"project": {"name": str(name)}} | {"tool": {"poetry": {"name": str(name)}}}:
            return one_line(name)[:_LONGEST_NAME]
    return ""
