from typing import Annotated

from fastapi import Cookie, Depends, HTTPException, Request
from fastapi.security import OAuth2PasswordBearer
from sqlmodel import Field, Session, SQLModel
from tokens import Payload, decode

scheme = OAuth2PasswordBearer(tokenUrl="login")


class User(SQLModel, table=True):
    id: int = Field(primary_key=True)
    is_superuser: bool = False


class ItemBase(SQLModel):
    title: str


class Item(ItemBase, table=True):
    id: int = Field(primary_key=True)
    owner_id: int = Field(foreign_key="user.id")


def get_session():
    yield Session()


Database = Annotated[Session, Depends(get_session)]


def load(session: Database, token: Annotated[str, Depends(scheme)]):
    payload = Payload(**decode(token))
    user = session.get(User, payload.sub)
    if not user:
        raise HTTPException(404)
    return user


Me = Annotated[User, Depends(load)]


def at_least(role):
    async def check(user: Me):
        if user.role < role:
            raise HTTPException(403)
        return user

    return check


def from_state(request: Request):
    if getattr(request.state, "user", None) is None:
        raise HTTPException(401)
    return request.state.user


def from_cookie(session_id: Annotated[str | None, Cookie()] = None):
    if not session_id:
        raise HTTPException(401)


def own_item(number: int, session: Database, user: Me):
    item = session.get(Item, number)
    if not user.is_superuser and item.owner_id != user.id:
        raise HTTPException(400)
    return item


def any_item(number: int, session: Database):
    return session.get(Item, number)  # claim: idor
