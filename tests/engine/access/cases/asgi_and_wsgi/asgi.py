from fastapi import FastAPI
from fastapi.responses import JSONResponse
app = FastAPI()
class Auth:
    def __init__(self, app):
        self.app = app
    async def __call__(self, scope, receive, send):
        headers = dict(scope["headers"])
        if headers.get(b"authorization") != b"Bearer " + KEY:
            await JSONResponse({}, status_code=401)(scope, receive, send)
            return
        await self.app(scope, receive, send)
app.add_middleware(Auth)
@app.get("/a")
def a():  # route: user
    return 1
