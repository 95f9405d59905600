import os

import redis
from flask import Flask, current_app, flash, get_flashed_messages, request, session

app = Flask(__name__)
app.config["SHELL"] = os.environ["SHELL"]
cache = redis.Redis()


@app.post("/remember")
def remember():
    session["viewer"] = request.form["viewer"]  # claim: trust_boundary
    app.config["PAGER"] = request.form["pager"]
    cache.set(f"editor:{request.remote_addr}", request.form["editor"])
    cache.hset("tools", "diff", request.form["diff"])
    cache.rpush("pending", request.form["line"])
    flash(request.form["message"])
    return "ok"


def from_the_session():
    os.system(session["viewer"])  # claim: command_injection
    os.system(session.get("viewer", "less"))  # claim: command_injection
    os.system(session["other"])


def logged_later():
    app.logger.warning(session["viewer"])


def from_the_settings():
    os.system(current_app.config["PAGER"])  # claim: command_injection
    os.system(current_app.config["SHELL"])


def from_the_cache(address):
    os.system(cache.get(f"editor:{address}").decode())  # claim: command_injection
    os.system(cache.get(f"theme:{address}"))
    os.system(cache.hget("tools", "diff"))  # claim: command_injection
    os.system(cache.hget("tools", "merge"))
    os.system(cache.lpop("pending"))  # claim: command_injection


@app.get("/messages")
def messages():
    return "<p>" + " ".join(get_flashed_messages())  # claim: xss
