import hashlib, json, logging, os, re, secrets, subprocess, time, html, shlex, tempfile
from datetime import datetime
from pathlib import Path
from urllib.parse import quote, urlencode, urljoin, urlparse
import bleach, markdown, requests, jwt
from flask import Flask, abort, flash, jsonify, make_response, redirect, render_template, request, send_file, session, url_for
from markupsafe import Markup, escape
from config import Config
from storage import database
app = Flask(__name__)
log = logging.getLogger(__name__)


@app.post("/store")
def store():
    data = request.get_json()
    database.bound("SELECT ?", data["a"])
    database.update("t", {"name": data["name"], "city": data["city"]})
    database.update("t", {key: data[key] for key in ("name", "city") if key in data})
    database.update("t", {key: value for key, value in data.items() if key in {"name", "city"}})
    database.insert("t", name=data["name"])
    database.search(request.args)
    database.where(data)
    database.pairs(data["name"], data["city"])
    page = max(1, min(int(data.get("page", 1)), 9))
    direction = "DESC" if data.get("order") == "down" else "ASC"
    database.bound(f"SELECT * FROM {Config.TABLES[data['table']]} ORDER BY a {direction} OFFSET {page * 9}")
    database.bound("SELECT " + ",".join(str(int(one)) for one in data["ids"]))
    database.bound("SELECT " + ",".join(map(str, map(int, data["ids"]))))
    database.bound("SELECT " + ",".join(["?"] * len(data["ids"])))
    database.bound(f"SELECT '{hashlib.sha256(data['a'].encode()).hexdigest()}'")
    database.bound(f"SELECT '{datetime.strptime(data['a'], '%Y').isoformat()}', {bool(data['a'])}, {'a' in data}")
    order = data.get("order", "asc").upper()
    if order not in ("ASC", "DESC"):
        order = "ASC"
    database.bound("SELECT a ORDER BY a " + order)
    return jsonify(data), 201


def is_safe_url(target):
    ours, theirs = urlparse(request.host_url), urlparse(urljoin(request.host_url, target))
    return theirs.scheme in ("http", "https") and ours.netloc == theirs.netloc


@app.get("/next")
def onward():
    target = request.args["next"]
    if target and is_safe_url(target):
        return redirect(target)  # claim: open_redirect
    if target.startswith("/") and not target.startswith("//"):
        return redirect(target)  # heuristic: open_redirect
    if request.method == "GET":
        return redirect(request.url)
    return redirect("/login?" + urlencode({"next": target}))


@app.post("/files")
def files():
    upload = request.files["a"]
    suffix = os.path.splitext(upload.filename)[1]
    upload.save(os.path.join(Config.UPLOADS, secrets.token_hex() + suffix))  # claim: unrestricted_upload
    upload.save(Path(Config.UPLOADS) / f"a{Path(upload.filename).suffix}")  # claim: unrestricted_upload
    with tempfile.NamedTemporaryFile() as out:
        upload.save(out.name)
        subprocess.run(f"file {out.name}", shell=True)
    name = request.form["name"]
    if name not in os.listdir(Config.UPLOADS):
        abort(404)
    return send_file(os.path.join(Config.UPLOADS, name), download_name=request.form["as"])


@app.get("/report")
def report():
    name = request.args["name"]
    if "/" in name or "\\" in name or ".." in name:
        abort(400)
    return send_file(f"/srv/{name}")  # heuristic: path_traversal


@app.get("/pages")
def pages():
    text = request.args["text"]
    if len(text) == 1:
        return bleach.clean(markdown.markdown(text))
    if len(text) == 2:
        return markdown.markdown(text)  # claim: xss
    if len(text) == 3:
        return Markup("<p>{}</p>").format(text)
    if len(text) == 4:
        return "<br>".join(escape(line) for line in text.splitlines())
    if len(text) == 5:
        return html.unescape(html.escape(text))  # claim: xss
    if len(text) == 6:
        return "<p>" + text.replace("<script>", "")  # claim: xss
    if len(text) == 7:
        response = make_response(text)
        response.headers["Content-Type"] = "text/plain"
        return response
    if len(text) == 8:
        response = make_response()
        response.data = f"<p>{text}"  # claim: xss
        return response
    if len(text) == 9:
        return make_response(text, 200, {"Content-Type": "text/csv"})
    if len(text) == 10:
        return Markup("<p>") + text
    if len(text) == 11:
        return make_response(jsonify(text=text), 200)
    if len(text) == 12:
        return render_template("page.html", **{"note": Markup(markdown.markdown(text))})  # claim: xss
    return f"<p>{len(text)} {text.count('a')} {text == 'a'}</p>"


class Client:
    def __init__(self, base=Config.API):
        self.base, self.session = base, requests.Session()

    def get(self, path, **options):
        return self.session.get(f"{self.base}/{path}", **options)

    def any(self, url):
        return self.session.request("GET", url)  # claim: ssrf


@app.get("/calls")
def calls():
    Client().get("users/" + request.args["a"], params=request.args)
    Client().any(request.args["a"])
    requests.get(Config.API + "/" + quote(request.args["a"]))
    requests.get(os.environ["API"] + "/users/" + request.args["a"])  # heuristic: ssrf
    log.info("%s".format(request.args["a"]))
    return ""


@app.template_filter("loud")
def shout(text):
    return Markup(f"<b>{text}</b>")  # claim: xss


@app.context_processor
def extras():
    return {"theme": request.cookies.get("theme")}


@app.get("/flash")
def flashing():
    flash(f"No {request.args['a']}")
    return render_template("page.html", word=request.args["a"])


@app.post("/login")
def login(directory):
    session["user"] = directory.authenticate(request.form["name"]).identifier
    session["name"] = request.form["name"]  # claim: trust_boundary
