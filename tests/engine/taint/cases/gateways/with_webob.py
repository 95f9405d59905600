import os

from webob import Request, Response, exc
from webob.dec import wsgify
from webob.static import FileApp


@wsgify
def greet(incoming):
    Response(incoming.params["a"], content_type="text/plain")
    Response(incoming.params["a"])  # claim: xss
    exc.HTTPFound(location=incoming.path_qs)
    exc.HTTPFound(location=incoming.GET["next"])  # claim: open_redirect
    FileApp("/srv" + incoming.path_info)  # claim: path_traversal
    return "<p>" + incoming.cookies["name"]  # claim: xss


def application(environ, start_response):
    os.system(Request(environ).json["a"])  # claim: command_injection
    answer = Response(content_type="application/json")
    answer.text = Request(environ).text
    answer.set_cookie("a", "b", None, "/", None, True)
    answer.set_cookie("a", "b")  # claim: insecure_cookie
