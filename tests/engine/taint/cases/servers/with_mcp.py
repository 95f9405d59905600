import os, subprocess
from pathlib import Path
from mcp.server import Server
from mcp.server.fastmcp import Context, FastMCP
mcp = FastMCP("a")
server = Server("b")


@mcp.tool()
async def run(command: str, times: int, context: Context, folder: Path):
    os.system(f"a {times} {context.request_id}")
    subprocess.run(command.split())  # claim: command_injection
    folder.read_text()  # claim: path_traversal


@mcp.resource("file://{name}")
def read(name: str):
    return Path(name).read_text()  # claim: path_traversal


@server.call_tool()
async def call(name: str, arguments: dict):
    match name:
        case "run":
            os.system(arguments["command"])  # claim: command_injection


def plain(command: str):
    os.system(command)  # claim: command_injection


mcp.tool()(plain)
