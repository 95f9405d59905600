import json, os

import cherrypy
from cherrypy.lib import static


class Root:
    @cherrypy.expose
    def picture(self, *parts):
        return static.serve_file(os.path.join("/srv", *parts))  # claim: path_traversal

    @cherrypy.expose(["find", "look"])
    def search(self, text="", **others):
        os.system(others["tool"])  # claim: command_injection
        return f"<p>{text}"  # claim: xss

    @cherrypy.expose
    def data(self, text):
        cherrypy.response.headers["Content-Type"] = "application/json"
        return json.dumps(text)

    @cherrypy.expose
    def forwarded(self, text):
        headers = {}
        headers["Content-Type"] = "application/json"
        return text  # claim: xss

    @cherrypy.expose
    @cherrypy.tools.json_in()
    @cherrypy.tools.json_out()
    def echo(self):
        os.system(cherrypy.request.json["tool"])  # claim: command_injection
        return cherrypy.request.json["text"]

    @cherrypy.expose
    def upload(self, document):
        open("/srv/" + document.filename, "wb")  # claim: path_traversal
        eval(document.file.read())  # claim: code_injection
        raise cherrypy.HTTPRedirect(cherrypy.request.path_info)

    def hidden(self, name):
        os.system(name)

    hidden.exposed = False


@cherrypy.expose
class Songs:
    def GET(self, name):
        os.system(name)  # claim: command_injection

    def helper(self, name):
        os.system(name)


class Routed:
    def show(self, name):
        os.system(name)  # claim: command_injection


def check():
    os.system(cherrypy.serving.request.headers["X-Tool"])  # claim: command_injection
    os.system(cherrypy.request.remote.ip)


cherrypy.tools.check = cherrypy.Tool("before_handler", check)
cherrypy.dispatch.RoutesDispatcher().connect("show", "/{name}", controller=Routed(), action="show")
