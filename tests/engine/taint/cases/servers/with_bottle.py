import os
from bottle import Bottle, request, response, static_file, template
app = Bottle()


@app.route("/<name>/<number:int>")
def page(name, number):
    os.system(f"a {number}")
    os.system(request.forms.name)  # claim: command_injection
    os.system(request.query.getunicode("a"))  # claim: command_injection
    static_file(name, root="/srv")
    static_file("a", root=name)  # claim: path_traversal
    return template("<p>{{name}}</p>", name=name)


@app.route("/plain/<name>")
def plain(name):
    response.content_type = "text/plain"
    return name
