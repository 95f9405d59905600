import os

import falcon
import falcon.asgi


class Things:
    async def on_get(self, req, resp, name, number):
        os.system(f"sleep {number} {req.get_param_as_int('n')}")
        os.system(name)  # claim: command_injection
        resp.text = name

    async def on_get_page(self, req, resp, name):
        resp.content_type = falcon.MEDIA_HTML
        resp.text = name  # claim: xss

    async def on_put(self, req, resp, name, number):
        resp.text = (await req.get_media())["a"]  # claim: xss
        resp.content_type = "text/html"

    async def on_post(self, req, resp, name, number):
        resp.content_type = falcon.MEDIA_JSON
        resp.text = name
        resp.set_cookie("a", "b")
        resp.set_cookie("a", "b", secure=False)  # claim: insecure_cookie
        async for part in await req.get_media():
            open("/srv/" + part.filename)  # claim: path_traversal
        raise falcon.HTTPTemporaryRedirect(req.params["next"])  # claim: open_redirect

    async def on_websocket(self, req, ws, name, number):
        os.system(await ws.receive_text())  # claim: command_injection

    def on_start(self, name, other):
        os.system(name)


async def hook(req, resp, resource, params):
    os.system(params["name"])  # claim: command_injection


async def rest(incoming, answer, **parts):
    os.system(incoming.get_header("X-Tool"))  # claim: command_injection


app = falcon.asgi.App()
things = Things()
app.add_route("/{name}/{number:int(min=1)}", things)
app.add_route("/{name}", things, suffix="page")
app.add_sink(rest, "/")
