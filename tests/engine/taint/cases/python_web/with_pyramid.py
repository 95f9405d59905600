import os

from pyramid.httpexceptions import HTTPFound, HTTPTemporaryRedirect
from pyramid.response import FileResponse, Response
from pyramid.view import view_config, view_defaults


@view_config(route_name="page", renderer="shop:templates/pyramid.jinja2")
def page(context, request):
    os.system(context.params)
    return {"shown": request.params["a"], "raw": request.params["b"]}


@view_config(route_name="data", renderer="json")
def data(incoming):
    FileResponse("/srv/" + incoming.matchdict["name"])  # claim: path_traversal
    FileResponse("/srv/" + incoming.subpath[0])
    HTTPFound(incoming.route_url("page", name=incoming.params["a"]))
    HTTPTemporaryRedirect(incoming.params["next"])  # claim: open_redirect
    incoming.response.text = incoming.params["a"]  # claim: xss
    return incoming.params["a"]


@view_defaults(route_name="things")
class Things:
    def __init__(self, request):
        self.request = request

    @view_config(request_method="POST")
    def add(self):
        open("/srv/" + self.request.POST["file"].filename)  # claim: path_traversal
        return Response(self.request.json_body["a"])  # claim: xss


def added(incoming):
    os.system(incoming.cookies["a"])  # claim: command_injection


def includeme(config):
    config.add_view(added, route_name="added")
