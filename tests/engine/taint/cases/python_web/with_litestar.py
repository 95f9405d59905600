import os
from dataclasses import dataclass
from typing import Annotated

from litestar import Controller, Litestar, MediaType, Request, Response, get, post, websocket_listener
from litestar.datastructures import State, UploadFile
from litestar.di import Provide
from litestar.params import Body, FromQuery
from litestar.response import File, Redirect, Template


@dataclass
class Job:
    command: str
    times: int


def viewer():
    return "less"


def language(lang: str):
    return lang


@get("/{name:str}", media_type=MediaType.HTML)
async def page(name: str, times: int, program: str, wanted: str, job: Job, state: State) -> str:
    os.system(f"{program} {times} {job.command} {state.tool}")
    os.system(wanted)  # claim: command_injection
    return name  # claim: xss


class Jobs(Controller):
    @post("/")
    async def add(self, data: Job, request: Request, headers: dict, to: FromQuery[str]) -> str:
        os.system(f"sleep {data.times}")
        os.system(data.command)  # claim: command_injection
        os.system(request.cookies["a"])  # claim: command_injection
        File(path=headers["x-file"])  # claim: path_traversal
        Redirect(to)  # claim: open_redirect
        Response(to)
        Response(to, media_type="text/html")  # claim: xss
        Template("litestar.html", context={"shown": to, "raw": to})
        return to

    @post("/upload")
    async def upload(self, data: Annotated[UploadFile, Body(media_type="multipart/form-data")]) -> None:
        open("/srv/" + data.filename)  # claim: path_traversal
        eval(await data.read())  # claim: code_injection


@websocket_listener("/feed")
async def feed(data: str) -> None:
    os.system(data)  # claim: command_injection


app = Litestar([page, Jobs, feed], dependencies={"program": Provide(viewer), "wanted": Provide(language)})
