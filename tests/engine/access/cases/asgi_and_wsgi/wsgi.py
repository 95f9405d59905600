from flask import Flask
from werkzeug.wrappers import Request, Response
app = Flask(__name__)
class Auth:
    def __init__(self, app):
        self.app = app
    def __call__(self, environ, start_response):
        request = Request(environ)
        if request.headers.get("Authorization") == KEY:
            return self.app(environ, start_response)
        return Response("Authorization failed", status=401)(environ, start_response)
app.wsgi_app = Auth(app.wsgi_app)
@app.get("/b")
def b():  # route: user
    return "x"
