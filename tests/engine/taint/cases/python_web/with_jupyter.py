import json, os

from jupyter_server.base.handlers import APIHandler, JupyterHandler
from jupyterhub.auth import Authenticator
from notebook.base.handlers import IPythonHandler


class Page(JupyterHandler):
    def get(self, name):
        self.finish(f"<p>{name}")  # claim: xss


class Older(IPythonHandler):
    def get(self):
        os.system(self.get_argument("a"))  # claim: command_injection


class Data(APIHandler):
    def post(self):
        os.system(self.get_json_body()["a"])  # claim: command_injection
        os.system(self.request.body)  # claim: command_injection
        self.redirect(self.get_argument("next"))  # claim: open_redirect
        self.finish(json.dumps(self.get_argument("a")))


class Directory(Authenticator):
    async def authenticate(self, handler, data):
        os.system("id " + data["username"])  # claim: command_injection
