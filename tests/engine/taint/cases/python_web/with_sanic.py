import os

from sanic import Blueprint, Sanic, response, text
from sanic.views import HTTPMethodView

app, pages = Sanic("shop"), Blueprint("pages")


@pages.get("/<name:path>/<number:int>")
async def page(incoming, name, number):
    os.system(f"sleep {number}")
    text(incoming.args.get("a"))
    text(incoming.args.get("a"), content_type="text/html")  # claim: xss
    response.html(incoming.form.get("a"))  # claim: xss
    open("/srv/" + incoming.files.get("file").name)  # claim: path_traversal
    answer = await response.file("/srv/" + name)  # claim: path_traversal
    answer.add_cookie("a", "b")
    answer.add_cookie("a", "b", secure=False)  # claim: insecure_cookie


@app.websocket("/feed")
async def feed(incoming, socket):
    os.system(await socket.recv())  # claim: command_injection
    async for message in socket:
        os.system(message)  # claim: command_injection


class Things(HTTPMethodView):
    async def post(self, incoming, name):
        os.system(incoming.json["a"] + name)  # claim: command_injection


async def added(incoming):
    os.system(incoming.token)  # claim: command_injection


app.add_route(Things.as_view(), "/things/<name>")
app.add_route(added, "/added")
