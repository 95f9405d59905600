"""Starting the MCP server on standard input and output."""

from contextlib import suppress

from lsp_server.frontends.mcp.server import serve
from lsp_server.frontends.stdio import take_standard_streams
from lsp_server.workspace.workspace import Workspace


def main(workspace: Workspace) -> None:
    with suppress(KeyboardInterrupt):
        serve(workspace, *take_standard_streams())
