"""Each library is claimed only for options with which it answers with the caller's origin and credentials."""

import os
import re

import aiohttp_cors
import falcon
import quart_cors
import socketio
from fastapi.middleware.cors import CORSMiddleware
from flask_cors import CORS, cross_origin
from flask_socketio import SocketIO
from litestar.config.cors import CORSConfig
from sanic_ext import cors
from starlette.middleware import Middleware

EVERYONE = ["https://shop.example", "*"]
OURS = ["https://shop.example"]


def with_flask(app, options, origins):
    CORS(app)
    CORS(app, origins="*")
    CORS(app, supports_credentials=True)  # claim: cors_misconfiguration
    CORS(app, origins=EVERYONE, supports_credentials=True)  # claim: cors_misconfiguration
    CORS(app, origins=r"https?://.*", supports_credentials=True)  # claim: cors_misconfiguration
    CORS(app, origins=r"https://.*\.shop\.example$", supports_credentials=True)
    CORS(app, origins=OURS, supports_credentials=True)
    CORS(app, origins=origins, supports_credentials=True)
    CORS(app, supports_credentials=True, **options)
    CORS(app, resources=r"/api/*", supports_credentials=True)  # claim: cors_misconfiguration
    CORS(app, resources={r"/api/*": {"origins": "*"}}, supports_credentials=True)  # claim: cors_misconfiguration
    CORS(app, resources={r"/api/*": {"origins": OURS}}, supports_credentials=True)
    CORS(app, resources={"/a": {"origins": "*"}, "/b": {"origins": OURS, "supports_credentials": True}})
    CORS().init_app(app, supports_credentials=True)  # claim: cors_misconfiguration


@cross_origin(supports_credentials=True)  # claim: cors_misconfiguration
def view():
    return {}


def with_starlette(app):
    app.add_middleware(CORSMiddleware, allow_origins=["*"])
    app.add_middleware(
        CORSMiddleware,
        allow_origins=["*"],  # claim: cors_misconfiguration
        allow_credentials=True,
    )
    app.add_middleware(CORSMiddleware, allow_origins=OURS, allow_credentials=True, allow_headers=["*"])
    app.add_middleware(CORSMiddleware, allow_credentials=True)
    Middleware(CORSMiddleware, allow_origin_regex=".*", allow_credentials=True)  # claim: cors_misconfiguration
    options = {"allow_origins": EVERYONE, "allow_credentials": True}
    CORSMiddleware(app, **options)  # claim: cors_misconfiguration
    origins = os.getenv("ORIGINS", "*").split(",")
    app.add_middleware(CORSMiddleware, allow_origins=origins, allow_credentials=True)  # heuristic: cors_misconfiguration
    if app.debug:
        app.add_middleware(CORSMiddleware, allow_origins=["*"], allow_credentials=True)


def with_aiohttp(app):
    aiohttp_cors.setup(app, defaults={"*": aiohttp_cors.ResourceOptions(allow_credentials=True)})  # claim: cors_misconfiguration
    aiohttp_cors.setup(app, defaults={"https://shop.example": aiohttp_cors.ResourceOptions(allow_credentials=True)})
    aiohttp_cors.setup(app, defaults={"*": aiohttp_cors.ResourceOptions(allow_headers="*")})


def with_quart(app):
    # This pair is refused at the first request.
    quart_cors.cors(app, allow_origin="*", allow_credentials=True)
    quart_cors.cors(app, allow_origin=re.compile(r".*"), allow_credentials=True)  # claim: cors_misconfiguration


def with_sanic(app):
    app.extend(config={"cors_origins": "*", "cors_supports_credentials": True})  # claim: cors_misconfiguration
    cors(origin="*", supports_credentials=True)  # claim: cors_misconfiguration
    cors(origin="*")


def with_litestar():
    CORSConfig(allow_credentials=True)  # claim: cors_misconfiguration
    CORSConfig(allow_origins=OURS, allow_credentials=True)


def with_falcon():
    falcon.CORSMiddleware(allow_credentials="*")  # claim: cors_misconfiguration
    falcon.CORSMiddleware(allow_origins=OURS, allow_credentials="*")
    falcon.CORSMiddleware(allow_origins="*", allow_credentials=OURS)


def with_socketio(app):
    SocketIO(app, cors_allowed_origins="*")  # claim: cors_misconfiguration
    socketio.AsyncServer(cors_allowed_origins="*", cors_credentials=False)
    socketio.Server(cors_allowed_origins=OURS)
