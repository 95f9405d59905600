import enum, os, re, string, uuid, ipaddress, datetime
from pathlib import Path
from urllib.parse import urlparse
import requests
from flask import abort, redirect, request
COLUMNS = frozenset({"a", "b"})
ORDERS = {"up": "ASC", "down": "DESC"}
NAME = re.compile(r"^[a-z_]+\Z")
BASE = os.path.realpath("/srv")


class Colour(enum.Enum):
    RED = "red"


class Rules:
    FIELDS = ("a", "b")

    def require(self, value):
        if value not in self.FIELDS:
            raise ValueError(value)


def get():
    return request.args["a"]


def allow_lists(db):
    a, b, c, d, e = (request.args[key] for key in "abcde")
    a, b, c = request.args["a"], request.args["b"], request.args["c"]
    Rules().require(a)
    db.execute(a)
    db.execute(b if b in COLUMNS else "a")
    db.execute(ORDERS.get(b, "ASC"))
    db.execute(ORDERS.get(b, b))  # claim: sql_injection
    db.execute(Colour(b).value)
    db.execute(", ".join(one for one in b.split(",") if one in COLUMNS))
    db.execute(", ".join(f"{key} = ?" for key in request.json if key in COLUMNS))
    db.execute(", ".join(f"{key} = ?" for key in request.json))  # claim: sql_injection
    db.execute(", ".join(COLUMNS & set(request.json)))
    db.execute(", ".join(set(request.json).intersection(COLUMNS)))
    db.execute(", ".join(set(request.json) - COLUMNS))  # claim: sql_injection
    db.execute("".join(one for one in b if one.isalnum()))
    db.execute("".join(filter(str.isalnum, b)))
    db.execute("".join(one for one in b if one in string.ascii_letters + string.digits))
    db.execute(re.sub(r"[^\w]", "", b))
    db.execute(str(datetime.date.fromisoformat(b)))
    match c:
        case "a" | "b":
            db.execute(c)
        case _:
            db.execute(c)  # claim: sql_injection


def every_one(db):
    names = request.args.getlist("a")
    for name in names:
        if name not in COLUMNS:
            abort(400)
    db.execute(",".join(names))


def subset(db):
    data = request.get_json()
    if not set(data).issubset(COLUMNS):
        abort(400)
    db.execute(",".join(data.keys()))
    db.execute(",".join(data.values()))  # claim: sql_injection


def keys_only(db):
    data = request.get_json()
    if not all(key in COLUMNS for key in data):
        abort(400)
    db.execute(data["a"])  # claim: sql_injection


def configured(db, allowed):
    a = get()
    if a not in allowed:
        abort(400)
    db.execute(a)  # heuristic: sql_injection


def logged_only(db):
    a = get()
    if not NAME.match(a):
        print("bad")
    db.execute(a)  # claim: sql_injection


def walrus(db):
    if (found := re.fullmatch(r"(\d+)-(.*)", get())) is not None:
        db.execute(found.group(1))
        db.execute(found[2])  # claim: sql_injection


def number_tried(db):
    a = get()
    try:
        int(a)
    except ValueError:
        return
    db.execute(a)


def stripped(db):
    a = get()
    if a.replace("-", "").replace("_", "").isalnum():
        os.system("ls " + a)  # claim: argument_injection
    if a[:2].isdigit():
        os.system("ls " + a)  # claim: command_injection
    if len(a) < 9:
        os.system("ls " + a)  # claim: command_injection


def inside(path):
    return os.path.commonpath([BASE, os.path.realpath(path)]) == BASE


def paths():
    path = os.path.join(BASE, get())
    if inside(path):
        open(path)
    if path.startswith(BASE + "/"):
        open(path)  # claim: path_traversal
    full = os.path.abspath(path)
    if full.startswith(BASE + os.sep):
        open(full)
    if full.startswith(os.path.join(BASE, "")):
        open(full)
    if get() in os.listdir(BASE):
        pass
    if Path(path).is_relative_to(BASE):
        open(path)  # claim: path_traversal
    if path.endswith(".txt"):
        open(path)  # claim: path_traversal


def urls():
    url = get()
    if urlparse(url).hostname in {"a.example"}:
        requests.get(url)
    if urlparse(url).scheme in ("http", "https"):
        requests.get(url)  # claim: ssrf
    if url.startswith("https://a.example"):
        requests.get(url)  # claim: ssrf
    if "a.example" in url:
        requests.get(url)  # claim: ssrf
    if url.startswith("/"):
        redirect(url)  # claim: open_redirect
    if urlparse(url).netloc == urlparse(request.host_url).netloc:
        redirect(url)
