import jwt
from fastapi import FastAPI
from fastapi.responses import JSONResponse
from starlette.middleware.base import BaseHTTPMiddleware
class Auth(BaseHTTPMiddleware):
    def __init__(self, app, exclude=None):
        super().__init__(app)
        self.exclude = exclude or []
    async def dispatch(self, request, call_next):
        if request.url.path in self.exclude or request.method == "OPTIONS":
            return await call_next(request)
        h = request.headers.get("Authorization", "")
        if not h.startswith("Bearer "):
            return JSONResponse({}, 401)
        request.state.user = jwt.decode(h[7:], "k")
        return await call_next(request)
app = FastAPI()
app.add_middleware(Auth, exclude=["/open"])
@app.get("/open")
def o():  # route: unknown
    return 1
@app.get("/closed")
def c():  # route: unknown
    return 1
