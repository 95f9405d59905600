import os

from quart import Quart, request, send_file, websocket

app = Quart(__name__)


@app.post("/<name>")
async def page(name):
    await send_file(filename_or_io=(await request.form)["file"])  # claim: path_traversal
    eval((await request.files)["file"].read())  # claim: code_injection
    return (await request.get_json())["a"]  # claim: xss


@app.websocket("/feed/<name>/<int:number>")
async def feed(name, number):
    os.system(f"sleep {number}")
    os.system(name)  # claim: command_injection
    os.system(await websocket.receive())  # claim: command_injection
