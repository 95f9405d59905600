import os

from werkzeug.datastructures import FileStorage
from werkzeug.routing import Map, Rule
from werkzeug.utils import redirect, secure_filename, send_file, send_from_directory
from werkzeug.wrappers import Request, Response


def page(incoming, name, number):
    os.system(f"sleep {number}")
    os.system(name)  # claim: command_injection
    return redirect(incoming.path)


URLS = Map([Rule("/<name>/<int:number>", endpoint=page)])


@Request.application
def greet(incoming):
    Response(incoming.args["name"])
    return Response(incoming.args["name"], mimetype="text/html")  # claim: xss


def files(environ, start_response):
    incoming = Request(environ)
    os.system(incoming.method)
    send_from_directory("/srv", incoming.args["name"], environ)
    send_file(incoming.args["name"], environ)  # claim: path_traversal
    endpoint, values = URLS.bind_to_environ(environ).match()
    os.system(values["name"])  # claim: command_injection


def keep(upload: FileStorage):
    upload.save("/srv/" + secure_filename(upload.filename))
    open("/srv/" + upload.filename)  # claim: path_traversal
    eval(upload.read())  # claim: code_injection
