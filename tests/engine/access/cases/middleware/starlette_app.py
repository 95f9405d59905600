from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse
from starlette.middleware.base import BaseHTTPMiddleware


class Gate(BaseHTTPMiddleware):
    async def dispatch(self, request, call_next):
        if request.url.path not in ("/", "/docs") and "user" not in request.session:
            return JSONResponse({}, status_code=401)
        return await call_next(request)


app = FastAPI()
app.add_middleware(CORSMiddleware)
app.add_middleware(Gate)


@app.get("/")
def home():  # route: anonymous
    return {}


@app.get("/stock")
def stock():  # route: user
    return {}
