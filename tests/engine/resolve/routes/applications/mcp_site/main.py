from mcp.server import MCPServer

server = MCPServer("notes")


@server.tool()
def search(text: str): ...  # layers:


@server.tool(name="delete-note")
def delete(number: int): ...


@server.resource("notes://all")
def everything() -> str: ...


@server.resource("notes://{number}")
def one(number: str) -> str: ...


@server.prompt()
def summarise(text: str): ...


@server.custom_route("/health", methods=["GET"])
async def health(request): ...


def export(): ...
def share(): ...


for tool in (export, share):
    server.add_tool(tool)
server.add_tool(export, name="backup")
served = [server]
