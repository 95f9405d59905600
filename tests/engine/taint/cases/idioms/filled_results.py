import builders
from flask import Flask, request

app = Flask(__name__)


@app.get("/record")
def record():
    result = builders.make()
    result["name"] = request.args["name"]
    result.title = request.args["title"]
    return result


@app.get("/columns")
def columns():
    result = builders.make()
    for key in builders.COLUMNS:
        result[key] = request.args[key]
    return result


@app.get("/page")
def page():
    result = builders.make()
    result.body = request.args["name"]
    return result  # claim: xss
