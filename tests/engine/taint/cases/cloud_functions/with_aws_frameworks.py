import os

from aws_lambda_powertools.event_handler import APIGatewayRestResolver, Response, content_types
from chalice import Chalice

resolver, app = APIGatewayRestResolver(), Chalice(app_name="shop")


@resolver.get("/<name>")
def page(name: str):
    os.system(resolver.current_event.json_body["a"])  # claim: command_injection
    Response(200, content_types.APPLICATION_JSON, "{}")
    return Response(200, content_types.TEXT_HTML, name)  # claim: xss


@app.route("/{name}")
def thing(name):
    os.system(name)  # claim: command_injection
    os.system(app.current_request.query_params["a"])  # claim: command_injection


@app.on_s3_event(bucket="uploads")
def uploaded(notice):
    os.system(notice.bucket)
    os.system(notice.key)  # claim: command_injection


@app.schedule("rate(1 hour)")
def hourly(notice):
    os.system(notice.source)
