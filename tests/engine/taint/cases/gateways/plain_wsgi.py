import html, os
from urllib.parse import parse_qs

from helpers import folder_of


def application(environ, start_response):
    name = parse_qs(environ.get("QUERY_STRING", ""))["name"][0]
    os.system(environ["HTTP_X_TOOL"])  # claim: command_injection
    os.system(environ["wsgi.input"].read())  # claim: command_injection
    os.system(environ["REMOTE_ADDR"] + environ["SERVER_NAME"] + environ["shop.viewer"])
    os.listdir(folder_of(environ))  # claim: path_traversal
    if name == "text":
        start_response("200 OK", [("Content-Type", "text/plain")])
        return [environ["PATH_INFO"].encode()]
    start_response("200 OK", [("Content-Type", "text/html; charset=utf-8")])
    if len(name) > 9:
        return [f"<p>{html.escape(name)}".encode()]
    return [f"<p>{name}".encode()]  # claim: xss


class Middleware:
    def __init__(self, application):
        self.application = application

    def __call__(self, env, start_response):
        open("/srv" + env["PATH_INFO"])  # claim: path_traversal
        return self.application(env, start_response)


def no_application(environ, verbose):
    os.system(environ["EDITOR"] + environ["HTTP_PROXY"])


def move(location, start_response):
    os.system(location["PATH_INFO"])
