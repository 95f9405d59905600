import os

from mcp.server.lowlevel import Server


async def serve():
    server = Server("files")

    @server.read_resource()
    async def read(uri):
        return open(str(uri)).read()  # claim: path_traversal

    @server.completion()
    async def complete(reference, argument, context):
        os.system("ls " + argument.value)  # claim: command_injection


async def call(context, parameters):
    os.system(context.request_id)
    os.system(parameters.arguments["command"])  # claim: command_injection


Server("newer", on_call_tool=call)
