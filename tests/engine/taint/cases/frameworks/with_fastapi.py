import os
from enum import Enum
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, UploadFile
from fastapi.responses import HTMLResponse

router = APIRouter()


class Colour(str, Enum):
    RED = "red"


def settings():
    return "a"


def paging(order: str):
    return {"order": order, "limit": "10"}


Settings = Annotated[str, Depends(settings)]


@router.get("/")
async def index(colour: Colour, number: int | None, fixed: Settings, page=Depends(paging), code: str = Query(pattern=r"^\w+$")):
    os.system(f"{colour} {number} {fixed} {code} {page['limit']}")
    os.system(page["order"])  # claim: command_injection


@router.post("/", response_class=HTMLResponse)
async def upload(request: Request, file: UploadFile):
    open(file.filename)  # claim: path_traversal
    return "<p>" + (await request.json())["a"]  # claim: xss
