import asyncio, os, shutil, subprocess, enum
from pathlib import Path
from typing import Annotated, Literal, Optional
import aiofiles, httpx
from fastapi import APIRouter, BackgroundTasks, Body, Depends, FastAPI, File, Form, HTTPException, Query, Request, UploadFile, WebSocket
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse
from fastapi.templating import Jinja2Templates
from pydantic import BaseModel, Field, HttpUrl, constr
from .deps import Paging, Service, SessionDep, tenant
router = APIRouter(prefix="/v1")
templates = Jinja2Templates(directory="templates")
BASE = Path("/srv").resolve()
Name = Annotated[str, Query(max_length=9)]
Count = Annotated[int, Query(gt=0)]


class Order(str, enum.Enum):
    up = "asc"


class Inner(BaseModel):
    command: str


class Job(BaseModel):
    url: HttpUrl
    inner: Inner
    tags: list[str] = []
    size: int = 1
    slug: str = Field(pattern=r"^[a-z]+$")
    code: constr(pattern=r"^[a-z]+$")
    kind: Literal["a", "b"] = "a"


@router.get("/search")
async def search(name: Name, count: Count, order: Order, service: Service = Depends(), paging: Paging = Depends(), who=Depends(tenant)):
    await service.search(name)
    os.system(f"a {count} {order.value} {paging.limit}")
    os.system(paging.sort)  # claim: command_injection
    os.system(who)  # claim: command_injection
    return f"<p>{name}</p>"


@router.post("/jobs")
async def jobs(job: Job, request: Request, tasks: BackgroundTasks, session: SessionDep):
    os.system(f"a {job.size} {job.slug} {job.kind} {job.code}")
    os.system(job.inner.command)  # claim: command_injection
    os.system(" ".join(job.tags))  # claim: command_injection
    os.system(job.model_dump()["tags"][0])  # claim: command_injection
    async with httpx.AsyncClient() as client:
        await client.get(str(job.url))  # claim: ssrf
    await request.app.state.http.get(job.inner.command)
    async with request.app.state.pool.acquire() as connection:
        await connection.fetch("SELECT $1", job.inner.command)
        await connection.fetch(f"SELECT a FROM {job.inner.command}")  # claim: sql_injection
    await asyncio.create_subprocess_exec("ls", job.inner.command)  # claim: argument_injection
    await asyncio.create_subprocess_exec("sh", "-c", job.inner.command)  # claim: command_injection
    tasks.add_task(later, job.inner.command)


def later(command):
    subprocess.run(command, shell=True)  # claim: command_injection


@router.post("/upload")
async def upload(file: UploadFile = File(...), more: list[UploadFile] = File(...)):
    with open(BASE / file.filename, "wb") as out:  # claim: path_traversal
        shutil.copyfileobj(file.file, out)
    for one in more:
        async with aiofiles.open(f"/srv/{one.filename}", "wb") as out:  # claim: path_traversal
            await out.write(await one.read())
    open(BASE / Path(file.filename).name)


@router.get("/files/{name:path}")
def files(name: str):
    target = (BASE / name).resolve()
    if BASE not in target.parents:
        raise HTTPException(404)
    return FileResponse(target)


@router.get("/page", response_class=HTMLResponse)
def page(request: Request, q: Optional[str] = None):
    if q and len(q) > 3:
        return templates.TemplateResponse(request=request, name="page.html", context={"q": q})
    return f"<p>{q}</p>"  # claim: xss


@router.websocket("/ws")
async def socket(websocket: WebSocket):
    async for text in websocket.iter_text():
        eval(text)  # claim: code_injection
