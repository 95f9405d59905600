from fastapi_utils.cbv import cbv
import jwt
from fastapi import FastAPI, APIRouter, Depends, HTTPException, Header, WebSocket
from fastapi.security import OAuth2PasswordBearer
app = FastAPI()
def get_current_user(token: str = Depends(OAuth2PasswordBearer("token"))):
    return load_user(jwt.decode(token, KEY, algorithms=["HS256"])["sub"])
router = APIRouter()
@cbv(router)
class Items:
    user = Depends(get_current_user)
    @router.get("/items")
    def items(self):  # route: user
        return 1
app.include_router(router)
@app.websocket("/ws")
async def ws(socket: WebSocket, token: str):  # route: user
    try:
        jwt.decode(token, KEY, algorithms=["HS256"])
    except jwt.PyJWTError:
        await socket.close(code=1008)
        return
    await socket.accept()
    await socket.send_json({"a": 1})
async def verify_key(x_key: str = Header()):
    if x_key != "fake-super-secret-key":
        raise HTTPException(status_code=400, detail="X-Key header invalid")
@app.get("/key", dependencies=[Depends(verify_key)])
def key():  # route: user
    return 1
