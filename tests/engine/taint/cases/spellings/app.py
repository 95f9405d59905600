import asyncio, glob, os
import pandas, requests.api
from aiohttp.client import ClientSession
from fastapi.responses import FileResponse
from fastapi.routing import APIRouter
from flask import request, send_from_directory
from jinja2.environment import Template
from sympy.parsing.sympy_parser import parse_expr

router = APIRouter()


@router.get("/report")
def report(name: str):
    FileResponse(path=name)  # claim: path_traversal
    return FileResponse("report.pdf", filename=name)


def by_the_module_that_defines_it():
    a = request.args["a"]
    Template(a)  # claim: template_injection
    parse_expr(a)  # claim: code_injection
    requests.api.get(a)  # claim: ssrf
    ClientSession().get(a)  # claim: ssrf


def by_keyword():
    a = request.args["a"]
    send_from_directory("files", path=a)
    send_from_directory(directory="files", filename=a)
    send_from_directory(directory=a, path="x")  # claim: path_traversal
    glob.glob(pathname=a)  # claim: path_traversal
    pandas.read_pickle(filepath_or_buffer=a)  # claim: unsafe_deserialization
    asyncio.create_subprocess_exec(program=a)  # claim: command_injection


def spawned():
    a = request.args["a"]
    os.spawnv(os.P_WAIT, "/bin/sh", ["sh", "-c", a])  # claim: command_injection
    os.spawnv(os.P_WAIT, "/bin/ls", ["ls", "--", a])
    os.spawnl(os.P_WAIT, a, "x")  # claim: command_injection
