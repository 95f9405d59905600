"""Starting the MCP server on standard input and output."""

from contextlib import suppress

import anyio
from mcp.server.stdio import stdio_server

from lsp_server.frontends.mcp.server import create_server
from lsp_server.workspace.workspace import Workspace


def main(workspace: Workspace) -> None:
    server = create_server(workspace)

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with suppress(KeyboardInterrupt):
        anyio.run(serve)
