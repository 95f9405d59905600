import os

import azure.functions as func
import functions_framework

app = func.FunctionApp()


@functions_framework.http
def greet(incoming):
    return f"<p>{incoming.args['name']}"  # claim: xss


@functions_framework.cloud_event
def stored(event):
    os.system(event["id"])
    os.system(event.data["name"])  # claim: command_injection


@app.route(route="run")
def run(req):
    func.HttpResponse(req.params.get("a"))
    return func.HttpResponse(req.params.get("a"), mimetype="text/html")  # claim: xss


def main(message: func.QueueMessage):
    os.system(message.get_body().decode())  # claim: command_injection
