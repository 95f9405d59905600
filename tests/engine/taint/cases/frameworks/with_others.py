import os

import bottle
import graphene
import tornado.web
from aiohttp import web
from mcp.server.fastmcp import FastMCP

server = FastMCP("tools")


async def with_aiohttp(request):
    os.system(request.match_info["a"])  # claim: command_injection
    return web.Response(text=request.query["a"])


class WithTornado(tornado.web.RequestHandler):
    def get(self, number, name):
        os.system(number)
        os.system(name)  # claim: command_injection
        self.write({"a": self.get_argument("a")})
        self.write(self.get_argument("a"))  # claim: xss


tornado.web.Application([(r"/(\d+)/(.*)", WithTornado)])


@bottle.route("/<name>/<number:int>")
def with_bottle(name, number):
    os.system(f"sleep {number}")
    os.system(bottle.request.query.a)  # claim: command_injection
    return "<p>" + name  # claim: xss


class Query(graphene.ObjectType):
    def resolve_run(root, info, command):
        os.system(info.field_name)
        os.system(command)  # claim: command_injection


@server.tool()
def tool(command: str, count: int):
    os.system(f"sleep {count}")
    os.system(command)  # claim: command_injection


def described(name, count):
    os.system(f"sleep {count}")
    os.system(name)  # claim: command_injection


def local():
    os.system(input())  # heuristic: command_injection
