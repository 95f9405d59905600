import os
from typing import Annotated

import jwt
from fastapi import APIRouter, Depends, FastAPI, Header, HTTPException, status
from fastapi.security import HTTPBearer
from pydantic import BaseModel
from sqlalchemy import ForeignKey, delete, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

app = FastAPI()
maybe_bearer = HTTPBearer(auto_error=False)
reports = APIRouter(prefix="/reports")


class Base(DeclarativeBase):
    pass


class Card(Base):
    __tablename__ = "cards"
    id: Mapped[int] = mapped_column(primary_key=True)
    holder_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    label: Mapped[str]


class Label(BaseModel):
    label: str


def database():
    with Session() as session:
        yield session


def visitor(credentials=Depends(maybe_bearer)):
    try:
        return jwt.decode(credentials.credentials, os.environ["KEY"], algorithms=["HS256"])
    except Exception:
        return None


def member(claims=Depends(visitor)):
    if claims is None:
        raise HTTPException(status.HTTP_401_UNAUTHORIZED)
    return claims


class Needs:
    def __init__(self, scope):
        self.scope = scope

    def __call__(self, claims=Depends(member)):
        if self.scope not in claims["scopes"]:
            raise HTTPException(403)


def machine(x_api_key: Annotated[str | None, Header()] = None):
    if x_api_key != os.environ["API_KEY"]:
        raise HTTPException(401)


Member = Annotated[dict, Depends(member)]
Database = Annotated[Session, Depends(database)]


def find_card(session, number):
    return session.scalars(select(Card).where(Card.id == number)).one()


@app.get("/")
def home(claims=Depends(visitor)):  # route: anonymous
    return {"known": claims is not None}


@app.get("/feed", dependencies=[Depends(machine)])
def feed():  # route: user
    return []


@app.get("/cards/{number}")
def show(number: int, caller: Member, session: Database):  # route: user
    card = find_card(session, number)
    if card.holder_id != caller["sub"]:
        raise HTTPException(404)
    return card


@app.get("/cards/{number}/statement")
def statement(number: int, caller: Member, session: Database):  # route: user
    return find_card(session, number)  # claim: idor


@app.delete("/cards/{number}")
def remove(number: int, caller: Member, session: Database):  # route: user
    session.execute(delete(Card).where(Card.id == number))  # claim: idor


@app.put("/cards/{number}")
def relabel(number: int, given: Label, caller: Member, session: Database):  # route: user
    card = session.query(Card).filter(Card.id == number, Card.holder_id == caller["sub"]).one()
    for name, value in given.model_dump().items():
        setattr(card, name, value)


@app.post("/cards")
def create(fields: dict, caller: Member, session: Database):  # route: user
    session.add(Card(**fields))  # claim: mass_assignment


@reports.get("/cards/{number}")
def audit(number: int, session: Database):  # route: privileged
    return find_card(session, number)


app.include_router(reports, dependencies=[Depends(Needs("audit"))])
