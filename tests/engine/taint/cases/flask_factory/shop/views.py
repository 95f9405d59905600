import functools, json, os, sqlite3, subprocess, uuid
import requests
from flask import Blueprint, Response, abort, current_app, g, jsonify, make_response, redirect, render_template, render_template_string, request, send_file, send_from_directory, session, url_for
from flask.views import MethodView
from sqlalchemy import select, text
from werkzeug.utils import secure_filename
from .extensions import Item, db, mongo
from .forms import Order, Plain, Search
bp = Blueprint("shop", __name__)


def get_db():
    if "db" not in g:
        g.db = sqlite3.connect("shop.db")
    return g.db


@bp.before_request
def remember():
    g.tenant = request.headers.get("X-Tenant")
    g.page = int(request.args.get("page", 1))


@bp.get("/tenant")
def tenant():
    get_db().execute(f"SELECT * FROM t LIMIT {g.page}")
    get_db().execute(f"SELECT * FROM {g.tenant}")  # claim: sql_injection


@bp.post("/form")
def form():
    search = Search()
    if search.validate_on_submit():
        get_db().execute(f"SELECT * FROM t LIMIT {search.page.data}")
        get_db().execute(f"SELECT * FROM t ORDER BY {search.order.data}")
        get_db().execute(f"SELECT * FROM t WHERE a = '{search.term.data}'")  # claim: sql_injection
    plain = Plain(request.form)
    get_db().execute(f"SELECT * FROM t WHERE a = '{plain.term.data}'")  # claim: sql_injection
    return render_template("search.html", form=search)


@bp.post("/schema")
def schema():
    order = Order().load(request.json)
    get_db().execute(f"SELECT {order['count']}")
    get_db().execute(f"SELECT {order['note']}")  # claim: sql_injection


@bp.get("/orm")
def orm():
    name = request.args["name"]
    Item.query.filter(Item.name == name).all()
    Item.query.filter_by(name=name).first()
    db.session.execute(select(Item).where(Item.name == name))
    db.session.execute(db.select(Item).filter(Item.name.like(f"%{name}%")))
    db.session.execute(text("SELECT :name"), {"name": name})
    db.session.execute(Item.__table__.insert().values(name=name))
    db.session.execute(Item.__table__.update().where(Item.name == name).values(name=name))
    Item.query.filter(text(f"name = '{name}'")).all()  # claim: sql_injection
    Item.query.filter("name = '%s'" % name).all()  # claim: sql_injection
    db.engine.execute("SELECT " + name)  # claim: sql_injection
    db.session.execute(db.text("SELECT " + name))  # claim: sql_injection
    mongo.db.users.find_one({"name": str(name)})
    mongo.db.users.find_one({"name": name})
    mongo.db.users.find_one({"name": request.json["name"]})  # claim: sql_injection
    mongo.db.users.find({"$where": f"this.a == '{name}'"})  # claim: sql_injection


def with_body(view):
    @functools.wraps(view)
    def wrapper(*args, **kwargs):
        return view(request.get_json(), *args, **kwargs)
    return wrapper


@bp.post("/body")
@with_body
def body(data):
    os.system(data["command"])  # claim: command_injection


@bp.post("/upload")
def upload():
    file = request.files["file"]
    file.save(os.path.join("/srv", secure_filename(file.filename)))  # claim: unrestricted_upload
    file.save(os.path.join("/srv", uuid.uuid4().hex))
    file.save(os.path.join(current_app.config["FOLDER"], file.filename))  # claim: path_traversal
    return redirect(url_for("shop.form", name=file.filename))


@bp.get("/files/<path:name>")
def files(name):
    if request.args.get("safe"):
        return send_from_directory("/srv", name)
    return send_file(f"/srv/{name}")  # claim: path_traversal


@bp.get("/answers")
def answers():
    q = request.args.get("q", "")
    if q == "a":
        return jsonify(q=q)
    if len(q) == 1:
        return {"q": q}, 200
    if len(q) == 2:
        return Response(q, mimetype="text/plain")
    if len(q) == 3:
        return q, 200, {"Content-Type": "text/plain"}
    if len(q) == 4:
        return json.dumps({"q": q})  # claim: xss
    if len(q) == 5:
        return render_template_string("<p>{{ q }}</p>", q=q)
    if len(q) == 6:
        return render_template_string("<p>{{ q|safe }}</p>", q=q)  # claim: xss
    if len(q) == 7:
        return request.args.getlist("q")
    if len(q) == 8:
        return str(request.args.get("n", type=int))
    if len(q) == 9:
        return redirect(request.referrer or "/")  # claim: open_redirect
    response = make_response(render_template("search.html", q=q))
    return response


@bp.get("/stream")
def stream():
    q = request.args["q"]

    def rows():
        yield f"<p>{q}</p>"
    return Response(rows())  # claim: xss


class Api(MethodView):
    def get(self, name):
        return subprocess.check_output(f"id {name}", shell=True)  # claim: command_injection


bp.add_url_rule("/api/<name>", view_func=Api.as_view("api"))


@bp.get("/configured")
def configured():
    requests.get(f"{current_app.config['API']}/users/{request.args['id']}")
    requests.get(current_app.config["API"], params={"q": request.args["q"]})
    requests.get(f"http://{request.args['host']}/status")  # claim: ssrf
