"""Options of calls, and the settings of smaller frameworks."""

import aiohttp_jinja2
import asyncssh
import cherrypy
import jinja2
import paramiko
import tornado.web
from aiohttp_session import SimpleCookieStorage
from aiohttp_session.redis_storage import RedisStorage
from passlib.context import CryptContext
from pyramid.session import PickleSerializer, SignedCookieSessionFactory
from starlette.middleware.sessions import SessionMiddleware
from starlette.templating import Jinja2Templates


class Pages(Jinja2Templates):
    pass


class Sessions(RedisStorage):
    def __init__(self, pool):
        super().__init__(pool, httponly=False)  # claim: insecure_setting


def escaping(app, loader, handlers):
    aiohttp_jinja2.setup(app, loader=loader, autoescape=False)  # claim: insecure_setting
    aiohttp_jinja2.setup(app, loader=loader)
    Pages("templates", autoescape=False)  # claim: insecure_setting
    jinja2.Environment(autoescape=False)  # claim: insecure_setting
    jinja2.Environment(loader=loader)  # heuristic: insecure_setting
    jinja2.Environment(loader=loader, autoescape=jinja2.select_autoescape())
    tornado.web.Application(handlers, autoescape=None)  # claim: insecure_setting
    tornado.web.Application(handlers, autoescape="xhtml_escape")


def sessions(app, pool, key):
    RedisStorage(pool, httponly=False)  # claim: insecure_setting
    RedisStorage(pool)
    SimpleCookieStorage()  # claim: insecure_setting
    SignedCookieSessionFactory(key, httponly=True, serializer=PickleSerializer())  # claim: insecure_setting
    SignedCookieSessionFactory(key)  # claim: insecure_setting
    SignedCookieSessionFactory(key, httponly=True)
    app.add_middleware(SessionMiddleware, secret_key=key, https_only=False)  # claim: insecure_cookie
    app.add_middleware(SessionMiddleware, secret_key=key, https_only=True, same_site="strict")
    cherrypy.config.update({"request.show_tracebacks": True})  # claim: insecure_setting
    cherrypy.config.update({"tools.sessions.httponly": True})


def queues(app):
    app.conf.accept_content = ["application/x-python-serialize"]  # claim: insecure_setting
    app.conf.result_accept_content = ["json"]


def hashes():
    CryptContext(schemes=["md5_crypt"])  # claim: insecure_setting
    CryptContext(schemes=["argon2", "md5_crypt"], deprecated="auto")


def hosts(client, options):
    client.set_missing_host_key_policy(paramiko.RejectPolicy())
    paramiko.SSHClient().set_missing_host_key_policy(paramiko.AutoAddPolicy())  # claim: insecure_setting
    if not options.strict_host_keys:
        client.set_missing_host_key_policy(paramiko.WarningPolicy)  # heuristic: insecure_setting
    asyncssh.connect("backup", known_hosts=None)  # claim: insecure_setting
    asyncssh.connect("backup", known_hosts=options.known_hosts)


def headers(handler):
    handler.send_header("Content-Security-Policy", "default-src * 'unsafe-inline'")  # claim: insecure_setting
    handler.send_header("X-Frame-Options", "DENY")


def strict_headers(response):
    response.headers["Content-Security-Policy"] = "default-src *; img-src *; script-src 'self' *.shop.example"
