import json, os, re, threading, base64, zipfile, tarfile, csv, io, pickle, copy
import requests, boto3, redis
from dataclasses import dataclass
from flask import Flask, request, session, current_app, Response, stream_with_context
from core import Users, find, User, Session
from exporters import exporter_for, bus, Tools
app = Flask(__name__)
users = Users()
HISTORY = []
@dataclass
class Query:
    text: str
    limit: int
    @classmethod
    def of(cls, arguments):
        return cls(text=arguments.get("q", ""), limit=int(arguments.get("limit", 9)))
def argument(name, default=None, kind=str):
    value = request.args.get(name) or request.form.get(name) or default
    return kind(value) if value is not None else None
@app.route("/a", methods=["GET", "POST"])
def a():
    find("users", argument("a"))
    users.by("name", argument("a"))
    users.sorted_by(argument("a"))
    users.named(argument("a"))
    exporter_for(argument("kind")).export(argument("a"))
    bus.emit(argument("a"))
    getattr(Tools(), argument("tool"))(argument("a"))
    os.system(f"a {argument('n', kind=int)}")
    query = Query.of(request.args)
    os.system(f"a {query.limit}")
    os.system(query.text)  # claim: command_injection
    data = request.get_json(silent=True) or {}
    os.system(data.get("a", {}).get("b", [""])[0])  # claim: command_injection
    os.system({**{"a": "b"}, **request.args}["a"])  # claim: command_injection
    os.system(request.args.to_dict(flat=False)["a"][0])  # claim: command_injection
    user = User(name=data["a"])
    Session.add(user)
    os.system(f"a {user.id}")
    os.system(user.name)  # claim: command_injection
    for row in csv.DictReader(io.StringIO(request.files["a"].read().decode())):
        os.system(row["a"])  # claim: command_injection
    HISTORY.append(data["a"])
    return {}
@app.route("/history")
def history():
    return "<ul>" + "".join(f"<li>{one}</li>" for one in HISTORY)  # claim: xss
@app.route("/archive", methods=["POST"])
def archive():
    with zipfile.ZipFile(request.files["a"]) as packed:
        packed.extractall("/srv")
        for name in packed.namelist():
            open(os.path.join("/srv", name), "wb")  # claim: path_traversal
    with tarfile.open(fileobj=request.files["a"]) as packed:
        packed.extractall("/srv")  # claim: path_traversal
        packed.extractall("/srv", filter="data")
    return {}
@app.route("/cached")
def cached():
    key = request.args["key"]
    pickle.loads(redis.Redis().get(key))
    os.system(requests.get("https://a.example", params={"a": key}).json()["a"])
    os.system(boto3.client("s3").get_object(Bucket="a", Key=key)["ETag"])
    return {}
@app.route("/token")
def token():
    header = request.headers.get("Authorization", "")
    _, _, encoded = header.partition(" ")
    name, password = base64.b64decode(encoded).decode().split(":", 1)
    os.system(name)  # claim: command_injection
    os.system(request.authorization.username)  # claim: command_injection
    os.system(request.remote_addr)
    os.system(f"a {request.headers.get('A', 0, int)} {request.content_length}")
    os.system("a %d %s" % (int(password), "b"))
    os.system("a {0} {b}".format("a", b=name))  # claim: command_injection
    command = "ls"
    for flag in ("a", "b"):
        if request.args.get(flag):
            command += f" --{flag}"
    os.system(command)
    return {}
@app.route("/errors")
def errors():
    try:
        return {"a": int(request.args["a"])}
    except ValueError as error:
        return {"error": str(error)}, 400
