# ruff: noqa
"""Checks that a framework or a library runs for the application."""

import os
from typing import Annotated

import jwt
import requests
from fastapi import FastAPI
from flask import Flask, request
from pydantic import AfterValidator, BaseModel, field_validator, model_validator

api, app = FastAPI(), Flask(__name__)


class Base(BaseModel):
    locale: str

    @field_validator("locale")
    def known(cls, value):
        return value


class Seed(Base):
    name: str
    code: Annotated[str, AfterValidator(known_code)]


class Whole(BaseModel):
    name: str

    @model_validator(mode="after")
    def consistent(self): ...


@api.post("/seed")
def seed(data: Seed, whole: Whole):
    os.system(data.name)  # proven: command_injection
    os.system(data.locale)  # inferred: command_injection validator of `locale`
    os.system(data.code)  # inferred: command_injection validator of `code`
    os.system(whole.name)  # inferred: command_injection validator of `name`


@app.route("/<ticket:own>/<string:text>/<any(a, b):choice>")
def converted(own, text, choice):
    os.system(own)  # inferred: command_injection `ticket` admits free text
    os.system(text)  # proven: command_injection
    os.system(choice)


def signed():
    claims = jwt.decode(request.args["token"], app.secret_key, algorithms=["HS256"])
    open(claims["file"])  # heuristic: path_traversal forged


class Guarded(requests.Session):
    def send(self, prepared, **options): ...


class Named(requests.Session):
    def describe(self): ...


def fetched():
    Guarded().get(request.args["url"])  # inferred: ssrf own `send`
    Named().get(request.args["url"])  # proven: ssrf
