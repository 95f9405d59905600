import os

from celery import chain, shared_task
from flask import Flask, request

app = Flask(__name__)


@shared_task
def first(line):
    os.system(line)  # claim: command_injection


@shared_task
def second(previous, line):
    os.system(previous)
    os.system(line)  # claim: command_injection


@shared_task
def piped(previous, line):
    os.system(previous)
    os.system(line)  # claim: command_injection


@app.post("/")
def start():
    chain(first.s(request.form["a"]), second.s(request.form["b"]))()
    (first.s("ls") | piped.s(request.form["c"])).delay()
    return "ok"
