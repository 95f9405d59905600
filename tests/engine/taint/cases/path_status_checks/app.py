import os

from flask import Flask, request, send_file

app = Flask(__name__)


def check_names(names):
    for name in names:
        if ".." in name or os.path.isabs(name):
            return "invalid"
    return "ok"


def check_length(names):
    return "ok" if len(names) < 10 else "too many"


@app.get("/checked")
def checked():
    names = [name.strip() for name in request.args.getlist("name")]
    if check_names(names) == "ok":
        return send_file("/".join([name.lower() for name in names]))  # heuristic: path_traversal
    return "no"


@app.get("/counted")
def counted():
    names = request.args.getlist("name")
    if check_length(names) == "ok":
        return send_file("/".join(names))  # claim: path_traversal
    return "no"


@app.post("/kind")
def kind():
    a = b = c = request.form["a"]
    for _ in range(3):
        a, b, c = max(a, b, c, a, b, c), max(b, c, a, b, c, a), max(c, a, b, c, a, b)
    if a == "png":
        return "picture"
    return send_file(b)  # claim: path_traversal
