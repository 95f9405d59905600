from sanic import Blueprint, Sanic
from sanic.views import HTTPMethodView

app = Sanic("site")
users, files = Blueprint("users", url_prefix="/users"), Blueprint("files", url_prefix="/files")


@users.on_request
async def signed_in(request): ...


@app.middleware("response")
async def headers(request, response): ...


@app.route("/ping", methods=["GET", "POST"])
async def ping(request): ...  # layers:


@users.delete("/<name:str>")
async def remove(request, name): ...  # layers: hook:signed_in


@app.websocket("/feed")
async def feed(request, socket): ...


class File(HTTPMethodView):
    async def put(self, request): ...


files.add_route(File.as_view(), "/one")
app.blueprint(Blueprint.group(users, url_prefix="/api"))
app.blueprint(files, url_prefix="/documents")
served = [app]
