"""Data in objects, classes and module variables."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from flask import request

LAST = "a"
CACHE = {"fixed": "a"}


class Box:
    def __init__(self, value):
        self._value = value

    @property
    def value(self):
        return self._value

    @value.setter
    def value(self, new):
        self._value = new

    @classmethod
    def of(cls, value):
        return cls(value)

    def __str__(self):
        return self._value


class Labelled(Box):
    def __init__(self, label, value):
        super().__init__(value)
        self.label = label


def instances():
    given, fixed = Box(request.args["a"]), Box("a")
    os.system(given.value)  # claim: command_injection
    os.system(fixed.value)
    os.system(f"echo {given}")  # claim: command_injection
    alias = fixed
    alias.value = request.args["a"]
    os.system(fixed.value)  # claim: command_injection
    given.value = "a"
    os.system(given.value)
    labelled = Labelled("a", request.args["a"])
    os.system(labelled.label)
    os.system(getattr(labelled, "value"))  # claim: command_injection
    os.system(Box.of(request.args["a"]).value)  # claim: command_injection


@dataclass
class Job:
    name: str
    owner: str = "a"
    steps: list = field(default_factory=list)


def fill(target):
    target.append(request.args["a"])


def records():
    job = Job(request.args["a"])
    os.system(job.owner)
    os.system(job.name)  # claim: command_injection
    fill(job.steps)
    os.system(job.steps[0])  # claim: command_injection


def filled_from_outside(unknown):
    fill(unknown)
    os.system(" ".join(unknown))  # claim: command_injection


class Task(ABC):
    def start(self, value):
        self.run(value)

    @abstractmethod
    def run(self, value):
        raise NotImplementedError


class Shell(Task):
    def run(self, value):
        os.system(value)  # claim: command_injection


class Unused(Task):
    def run(self, value):
        os.system(value)


def dispatch():
    Shell().start(request.args["a"])
    Unused().start("a")


class Wizard:
    default = "a"

    def __init__(self):
        self.fixed = "a"

    def ask(self):
        self.answer = request.args["a"]

    def finish(self):
        os.system(self.fixed)
        os.system(self.answer)  # claim: command_injection


def remember():
    global LAST
    LAST = request.args["a"]
    CACHE["given"] = request.args["a"]
    Wizard.default = request.args["a"]


def recall():
    os.system(LAST)  # claim: command_injection
    os.system(CACHE["fixed"])
    os.system(CACHE["given"])  # claim: command_injection
    os.system(Wizard.default)  # claim: command_injection


class Repository:
    def find(self, value):
        os.system(value)  # claim: command_injection


class Service:
    def __init__(self, repository):
        self.repository = repository

    def look_up(self, value):
        return self.repository.find("ls " + value)


service = Service(Repository())


def wired():
    service.look_up(request.args["a"])


class Reader:
    def read_word(self):
        return request.args["a"]


def use(reader):
    os.system(reader.read_word())  # claim: command_injection


def handed_a_reader():
    use(Reader())
