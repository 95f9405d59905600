"""The commands that start another front end."""

import gc
import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lsp_server.frontends.cli.common import Invocation, format_option, workspace_options
from lsp_server.frontends.memory import use_one_heap

if TYPE_CHECKING:
    from lsp_server.workspace.workspace import Workspace


def _options() -> list[click.Parameter]:
    # A server prints no result, but a failure to start can still be JSON.
    return [format_option(["text", "json"]), *workspace_options()]


@click.command(params=_options())
@click.option("--stdio", is_flag=True, expose_value=False, help="Speak over standard input and output.")
@click.option("--clientProcessId", hidden=True, expose_value=False)
@click.pass_obj
def lsp(invocation: Invocation) -> int:
    """Run the language server for an editor."""
    if invocation.store:
        # The editor names the workspaces later, and each of them reads this.
        os.environ["CLAIMANT_STORE"] = str(Path(invocation.store).absolute())
    return _start("lsp")


@click.command(params=_options())
@click.pass_obj
def mcp(invocation: Invocation) -> int:
    """Serve agents over MCP, on standard input and output."""
    return _start("mcp", _workspace(invocation))


@click.command(params=_options())
@click.option("--host", default="127.0.0.1", help="The address to listen on. Default: 127.0.0.1.")
@click.option(
    "--port", default=8765, type=click.IntRange(0, 65535), help="0 picks a free port. Default: 8765."
)
@click.pass_obj
def serve(invocation: Invocation, host: str, port: int) -> int:
    """Serve agents over HTTP."""
    return _start("http", _workspace(invocation), host, port)


SERVERS = {"lsp": lsp, "mcp": mcp, "serve": serve}


def _workspace(invocation: Invocation) -> "Workspace":
    from lsp_server.frontends.cli.arguments import open_workspace

    return open_workspace(invocation.root, invocation.store, [])


def _start(front_end: str, *arguments: object) -> int:
    gc.enable()  # The command line turns it off, for commands that end soon.
    use_one_heap()
    return import_module(f"lsp_server.frontends.{front_end}.main").main(*arguments) or 0
