import flask
from fastapi import FastAPI
from fastapi.responses import RedirectResponse

api, app = FastAPI(), flask.Flask(__name__)


@api.middleware("http")
async def slashes(request, call_next):
    RedirectResponse(request.url)
    return RedirectResponse(request.url.path.rstrip("/"))  # claim: open_redirect


@app.route("/<path:rest>")
def with_one_slash(rest):
    return flask.redirect(flask.request.path + "/")


def with_wsgi(environ, start_response):
    start_response("302 Found", [("Location", "/"), ("X-Path", environ["PATH_INFO"])])
    start_response("302 Found", [("Location", environ["PATH_INFO"] + "/")])  # claim: open_redirect


async def with_asgi(scope, receive, send):
    await send({"status": 302, "headers": [(b"location", scope["raw_path"])]})  # claim: open_redirect
