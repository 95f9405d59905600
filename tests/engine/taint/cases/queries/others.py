"""The other libraries that take a query's fields as keywords."""

import mongoengine
import peewee
import tortoise
from fastapi import FastAPI, Request
from pydantic import BaseModel
from sqlalchemy import select

app = FastAPI()


class Page(mongoengine.Document):
    pass


class Team(tortoise.Model):
    pass


class Note(peewee.Model):
    pass


class Search(BaseModel):
    title: str


@app.get("/a")
def chosen(request: Request):
    wanted = dict(request.query_params)
    select(Note).filter_by(**wanted)  # claim: orm_injection
    Page.objects(**wanted)  # claim: orm_injection
    Team.filter(**wanted)  # claim: orm_injection
    Note.get_or_none(**wanted)  # claim: orm_injection


@app.post("/b")
def declared(search: Search):
    select(Note).filter_by(**search.model_dump())
    Team.filter(**search.dict())
