import jwt
from fastapi import FastAPI, Depends, HTTPException
from fastapi.security import OAuth2PasswordBearer
app = FastAPI()
def get_current_user(token: str = Depends(OAuth2PasswordBearer("token"))):
    return load_user(jwt.decode(token, KEY, algorithms=["HS256"])["sub"])
def require(*roles):
    def check(user=Depends(get_current_user)):
        if not set(roles) & set(user.roles):
            raise HTTPException(403)
    return check
@app.get("/e", dependencies=[Depends(require("user", "admin"))])
def e():  # route: user
    return 1
@app.get("/f")
def f(user=Depends(get_current_user)):  # route: user
    if not any(r in user.roles for r in ("user", "admin")):
        raise HTTPException(403)
    return 1
