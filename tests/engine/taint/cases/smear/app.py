# ruff: noqa
"""Input in one part of an object says nothing about its other parts."""

import os
from datetime import datetime

import mapper
import wtforms
from flask import request


class Record:
    pass


class Profile:
    def __init__(self):
        self.record = Record()

    def push(self):
        for name, value in self.__dict__.items():
            setattr(self.record, name, value)


profile = Profile()


def rename():
    profile.title = request.form["title"]
    profile.push()


def copied_field_by_field():
    os.system(profile.record.title)  # claim: command_injection
    os.system(profile.record.shell)


def keep_old(record, values):
    for name, value in values.items():
        setattr(record, "old_" + name, value)


def copied_under_other_names():
    keep_old(record := Record(), {"shell": request.form["shell"]})
    os.system(record.old_shell)  # claim: command_injection


def selected_by_a_key(users):
    row = users.get_by_name(request.args["name"])
    os.system(row.shell)


def metadata():
    made = mapper.build(request.args["name"])
    os.system(made._meta.table)
    os.system(made.name)  # heuristic: command_injection


class Job(mapper.Model):
    size = mapper.IntegerField()
    tries = mapper.Column("tries", mapper.Integer())
    started: datetime | None
    command = mapper.Column(mapper.String)


def made(factory, text) -> Job:
    return factory.build(text)


def counted(text) -> int:
    return mapper.count(text)


def wait(seconds: float):
    os.system(f"sleep {seconds}")


def pause(seconds: float):
    os.system(f"sleep {seconds}")  # claim: command_injection


def declared_types(factory):
    text = request.args["text"]
    job = made(factory, text)
    os.system(f"{job.size} {job.tries} {job.started} {counted(text)}")
    os.system(job.command)  # heuristic: command_injection
    wait(mapper.parse(text))
    pause(text)


def keys_that_the_program_chose():
    values = {"shell": "sh"}
    for name in mapper.columns():
        values[name] = request.form[name]
    os.system(values["shell"])  # heuristic: command_injection
    os.system(" ".join(values.values()))  # claim: command_injection


def keys_that_the_sender_chose():
    values = {"shell": "sh"}
    for name, value in request.form.items():
        values[name] = value
    os.system(values["shell"])  # claim: command_injection


class Settings(wtforms.Form):
    title = wtforms.StringField()
    size = wtforms.IntegerField()


def declared_by_a_form():
    values = {"shell": "sh"}
    values.update(Settings(request.form).data)
    os.system(f"{values['shell']} {values['size']}")
    os.system(values["title"])  # claim: command_injection
