"""Headers that the application sets itself."""

import tornado.websocket
from flask import request

ALLOWED = {"https://shop.example"}


def reflected(response):
    origin = request.headers.get("Origin")
    if origin:
        response.headers["Access-Control-Allow-Origin"] = origin  # claim: cors_misconfiguration
        response.headers["Access-Control-Allow-Credentials"] = "true"


def reflected_in_a_display(environ):
    return {
        "access-control-allow-origin": environ.get("HTTP_ORIGIN") or "*",  # claim: cors_misconfiguration
        "access-control-allow-credentials": "true",
    }


def reflected_by_a_setter(handler):
    handler.set_header("Access-Control-Allow-Origin", handler.request.headers["origin"])  # claim: cors_misconfiguration


def listed(response):
    if request.headers.get("Origin") in ALLOWED:
        response.headers["Access-Control-Allow-Origin"] = request.headers["Origin"]
        response.headers["Access-Control-Allow-Credentials"] = "true"


def intersected(response):
    origin = request.headers["Origin"]
    if {"*", origin} & ALLOWED:
        response.headers["Access-Control-Allow-Origin"] = origin


def checked_by_a_helper(response, is_ours):
    origin = request.origin
    if is_ours(origin):
        response.headers.add("Access-Control-Allow-Origin", origin)
        response.headers.add("Access-Control-Allow-Credentials", "true")


def with_a_star(response):
    # Browsers refuse this pair.
    response.headers["Access-Control-Allow-Origin"] = "*"
    response.headers["Access-Control-Allow-Credentials"] = "true"


def from_a_record(response, shop):
    response.headers["Access-Control-Allow-Origin"] = shop.origin
    response.headers["Access-Control-Allow-Credentials"] = "true"


def for_sandboxes(response):
    response["Access-Control-Allow-Origin"] = "null"  # claim: cors_misconfiguration
    response["Access-Control-Allow-Credentials"] = "true"


class OpenSocket(tornado.websocket.WebSocketHandler):
    def check_origin(self, origin):
        return True  # heuristic: cors_misconfiguration


class OwnSocket(tornado.websocket.WebSocketHandler):
    def check_origin(self, origin):
        return origin in ALLOWED
