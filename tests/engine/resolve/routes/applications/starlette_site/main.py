from starlette.applications import Starlette
from starlette.endpoints import HTTPEndpoint, WebSocketEndpoint
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.routing import Mount, Route, Router, WebSocketRoute
from starlette.staticfiles import StaticFiles


class Gate:
    def __init__(self, app): ...


async def home(request): ...  # layers: middleware:GZipMiddleware
async def feed(socket): ...
async def secret(request): ...  # layers: middleware:GZipMiddleware middleware:Gate
async def added(request): ...


class Item(HTTPEndpoint):
    async def get(self, request): ...
    async def patch(self, request): ...


class Echo(WebSocketEndpoint):
    async def on_receive(self, socket, data): ...


routes = [
    Route("/", home),
    WebSocketRoute("/feed", feed),
    WebSocketRoute("/echo", endpoint=Echo),
    Mount("/admin", routes=[Route("/secret", secret, methods=["POST"])], middleware=[Middleware(Gate)]),
    Mount("/items", app=Router([Route("/{number:int}", Item)])),
    Mount("/static", StaticFiles(directory=".")),
]
app = Starlette(routes=routes, middleware=[Middleware(GZipMiddleware)])
app.add_route("/added", added)
app.routes.append(Route("/appended", added))
served = [app]
