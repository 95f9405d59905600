import jwt
from fastapi import FastAPI, Depends
from fastapi.security import OAuth2PasswordBearer
app = FastAPI()
def get_current_user(token: str = Depends(OAuth2PasswordBearer("token"))):
    return load_user(jwt.decode(token, KEY, algorithms=["HS256"])["sub"])
from pydantic import BaseModel
from sqlmodel import SQLModel, Field, Session, select
class User(SQLModel, table=True):
    id: int = Field(primary_key=True)
    is_superuser: bool = False
class Item(SQLModel, table=True):
    id: int = Field(primary_key=True)
    owner_id: int = Field(foreign_key="user.id")
class ItemUpdate(BaseModel):
    title: str
def get_session():
    with Session(engine) as s:
        yield s
@app.post("/signup")
def signup(user: User, s: Session = Depends(get_session)):  # route: anonymous
    s.add(user)  # claim: mass_assignment
    s.commit()
@app.get("/items/{id}")
def show(id: int, s: Session = Depends(get_session), me=Depends(get_current_user)):  # route: user
    return s.exec(select(Item).where(Item.id == id, Item.owner_id == me.id)).one()
@app.put("/items/{id}")
def update(id: int, body: ItemUpdate, s: Session = Depends(get_session), me=Depends(get_current_user)):  # route: user
    item = s.get(Item, id)  # claim: idor
    item.sqlmodel_update(body.model_dump(exclude_unset=True))
    s.add(item)
    s.commit()

