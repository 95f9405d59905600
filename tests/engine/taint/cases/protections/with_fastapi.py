# ruff: noqa
"""What annotations, validators and dependencies let through."""

import os
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException
from pydantic import AfterValidator, BaseModel, Field, field_validator

api = FastAPI()
Word = Annotated[str, Field(pattern=r"^\w+$")]
Short = Annotated[str, Field(max_length=20)]


def known(unit):
    if unit not in ("disk", "memory"):
        raise HTTPException(400)
    return unit


class Report(BaseModel):
    word: Word
    short: Short
    unit: Annotated[str, AfterValidator(known)]
    period: str
    title: str

    @field_validator("period")
    @classmethod
    def is_period(cls, value):
        assert value in {"day", "week"}
        return value

    @field_validator("title")
    @classmethod
    def trimmed(cls, value):
        return value.strip()


@api.post("/a")
def report(given: Report):
    os.system(f"report {given.word} {given.unit} {given.period}")
    os.system(f"report {given.short}")  # claim: command_injection
    os.system(f"report {given.title}")  # claim: command_injection


@api.get("/b", dependencies=[Depends(known)])
def depending(unit: str, other: str):
    os.system(f"report {unit}")
    os.system(f"report {other}")  # claim: command_injection


@api.get("/c", dependencies=[Depends(known)])
@api.get("/d")
def depending_on_one_route(unit: str):
    os.system(f"report {unit}")  # claim: command_injection


class Lax(Report):
    options: dict[str, str]

    @field_validator("period")
    def is_period(cls, value):
        return cls.trimmed(value)

    @field_validator("options")
    def has_plain_keys(cls, value):
        for key in value:
            assert key.isdigit()
        return value


@api.post("/e")
def lax(given: Lax):
    os.system(f"report {given.period}")  # claim: command_injection
    os.system(f"report {given.options['a']}")  # claim: command_injection
