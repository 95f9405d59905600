from fastapi import APIRouter, Depends, FastAPI, Security
from pydantic import BaseModel, Field
from starlette.middleware.base import BaseHTTPMiddleware


class Settings(BaseModel):
    prefix: str = Field(default="/api")
    version: str = "/v1"


class Needs:
    def __init__(self, role): ...
    def __call__(self): ...


def tenant(): ...
def caller(): ...
async def timed(request, call_next): ...


class Private(APIRouter):
    def __init__(self, **options):
        super().__init__(dependencies=[Depends(caller)], **options)


class Controller:
    def __init__(self, prefix):
        self.router = APIRouter(prefix=prefix)
        self.router.add_api_route("/run", self.run, methods=["POST"])

    def run(self): ...


def crud(name):
    router = APIRouter(prefix=f"/{name}")

    @router.get("/{key}")
    def read(key): ...

    return router


settings = Settings()
app = FastAPI(dependencies=[Depends(tenant)])
users, keys, internal = APIRouter(prefix="/users"), Private(prefix="/keys"), FastAPI()


@app.middleware("http")
async def logged(request, call_next): ...


app.add_middleware(BaseHTTPMiddleware, dispatch=timed)


@users.api_route("", methods=["GET", "POST"], name="everyone")
def listed(): ...  # layers: middleware:timed middleware:logged dependency:tenant


@keys.delete("/{key}", dependencies=[Security(Needs("owner"))])
def revoke(
    key,
): ...  # layers: middleware:timed middleware:logged dependency:tenant dependency:Needs dependency:caller dependency:Needs


@users.websocket("/live")
async def live(socket): ...  # layers: middleware:timed dependency:tenant


@internal.get("/metrics")
def metrics(): ...  # layers: middleware:timed middleware:logged


async def raw(request): ...  # layers: middleware:timed middleware:logged


users.include_router(keys, prefix="/{user}", dependencies=[Depends(Needs("reader"))])
app.include_router(users, prefix=settings.prefix + settings.version)
for kind in ("cats", "dogs"):
    app.include_router(crud(kind))
app.include_router(Controller("/jobs").router)
app.add_route("/raw", raw, methods=["PUT"])
app.mount("/internal/", internal)
served = [app]
