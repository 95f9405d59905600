import os, pickle

from starlette.requests import Request


async def application(scope, receive, send):
    os.system(scope["type"] + scope["client"][0] + scope["state"]["tool"])
    os.system(scope["query_string"].decode())  # claim: command_injection
    message = await receive()
    pickle.loads(message["body"])  # claim: unsafe_deserialization
    if scope["method"] == "POST":
        await send({"type": "http.response.start", "headers": [(b"content-type", b"application/json")]})
        await send({"type": "http.response.body", "body": message["body"]})
        return
    await send({"type": "http.response.start", "headers": [[b"content-type", b"text/html"]]})
    await send({"type": "http.response.body", "body": message["body"]})  # claim: xss


class Middleware:
    async def __call__(self, scope, receive, send):
        os.system(dict(scope["headers"])[b"x-tool"])  # claim: command_injection
        incoming = Request(scope, receive)
        os.system(incoming.method)
        os.system(incoming.query_params["a"])  # claim: command_injection


def no_application(scope, name):
    os.system(scope["path"])
