"""What a handler's last parameter is said to receive."""

import pytest

from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.engine.frameworks.inputs import inputs_of
from lsp_server.engine.frameworks.shapes import (
    Closed,
    Constructed,
    Doubt,
    Items,
    Keyed,
    Provided,
    Record,
    Request,
    Text,
    Validator,
)
from lsp_server.engine.resolve.routes.table import RouteTable
from lsp_server.engine.resolve.symbols import Lib, Unit
from lsp_server.workspace.snapshot import Snapshot, SourceFile

APP = """
from typing import Annotated
import fastapi, flask, graphene, pydantic
from django.urls import re_path
from fastapi import Depends, Query
from rest_framework import serializers
api, site = fastapi.FastAPI(), flask.Flask("site")

@site.route("/<int:page>")
def converted(page): pass
@site.route("/")
def not_in_the_route(page=1): pass
@site.route("/<name>")
def by_name(**parts): pass
def grouped(request, year): pass
def bare(req): pass
urlpatterns = [re_path("([0-9]+)", grouped), re_path("", bare)]

class Order(pydantic.BaseModel):
    count: int
    tags: list[str]
    note: str
    @pydantic.field_validator("note")
    def check(cls, value): pass
class Paging:
    def __init__(self, sort, size: int): pass
def tenant(name): pass
Tenant = Annotated[str, Depends(tenant)]
@api.post("/")
def record(order: Order): pass
@api.get("/")
def matched(q=Query(pattern="^a+$")): pass
@api.get("/")
def provided(name: Tenant): pass
@api.get("/")
def constructed(paging: Paging = Depends()): pass

class Base(serializers.Serializer):
    age = serializers.IntegerField()
class Person(Base):
    name = serializers.CharField()
    def validate(self, values): pass
    def validate_age(self, value): pass
    def validate_name(self, value): pass
class Root(graphene.ObjectType):
    user = graphene.Field(Person, id=graphene.Int(), name=graphene.String())
    def resolve_user(root, info, id): pass
"""
STR = (Lib("str", instance=True),)
VALIDATOR = Validator(Unit("app.py", "Order.check"), "value")
CHECKED = Doubt("validated here", "the validator of `note` admits harmful input")
UNDECLARED = Doubt("in this field", "the form has a field of this name")
SHAPES = {
    "converted": Text(is_converted=True),
    "not_in_the_route": None,
    "by_name": Keyed((("name", Text(matches=(("[^/]+", "fullmatch"),))),), Closed()),
    "grouped": Text(matches=(("[0-9]+", "fullmatch"),)),
    "bare": Request((Lib("django.http.HttpRequest", instance=True),)),
    "record": Record(
        Unit("app.py", "Order"),
        (
            ("count", Closed()),
            ("tags", Items(Text(STR))),
            ("note", Text(STR, validators=(VALIDATOR,), doubts=(CHECKED,))),
        ),
    ),
    "matched": Text(matches=(("^a+$", "search"),)),
    "provided": Provided(Unit("app.py", "tenant"), ()),
    "tenant": Text(),
    "constructed": Constructed(Unit("app.py", "Paging"), (("sort", Text()), ("size", Closed()))),
    "Person.validate": Keyed((("age", Closed()), ("name", Text())), Text(doubts=(UNDECLARED,))),
    "Person.validate_age": Closed(),
    "Person.validate_name": Text(),
    "Root.resolve_user": Closed(),
}


@pytest.mark.parametrize("name", SHAPES)
def test_the_shape_of_an_input(name):
    def shapes(program):
        RouteTable(program).update({})
        unit = Unit("app.py", name)
        return [one.shape for one in inputs_of(program, unit, len(program.peek(unit).parameters) - 1)]

    found = Engine(Options()).with_program(Snapshot({"app.py": SourceFile.of(APP)}), shapes)
    assert found == ([SHAPES[name]] if SHAPES[name] else [])
