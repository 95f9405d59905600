"""Small applications with routes, for the tests of the server and of both editors."""

from tests.claims.routes.samples import HEADER as ACCESS

ORDERS = """\
import os

from flask import Blueprint, Flask, abort, request
from flask_login import current_user, login_required
from flask_wtf import CSRFProtect

from access import admins_only

app = Flask(__name__)
CSRFProtect(app)
orders = Blueprint("orders", __name__, url_prefix="/v1/orders")


@app.get("/health")
def health():
    return "ok"


@orders.post("")
@login_required
def create():
    os.system("label " + request.form["address"])
    return "ok"


@orders.get("/<int:number>")
@login_required
def one(number):
    return {"number": number}


@orders.delete("/<int:number>")
@admins_only
def remove(number):
    return "gone"


app.register_blueprint(orders)
"""
SHOP = {"orders.py": ORDERS, "access.py": ACCESS}

NOTES = """\
from flask import Flask, abort
from flask_login import current_user, login_required
from flask_sqlalchemy import SQLAlchemy
from flask_wtf import CSRFProtect

app = Flask(__name__)
CSRFProtect(app)
db = SQLAlchemy(app)


class User(db.Model):
    id = db.Column(db.Integer, primary_key=True)


class Note(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    text = db.Column(db.String)
    author_id = db.Column(db.ForeignKey("user.id"))


@app.get("/notes/<int:number>")
@login_required
def read(number):
    note = Note.query.filter_by(id=number, author_id=current_user.id).first_or_404()
    return {"text": note.text}


@app.delete("/notes/<int:number>")
@login_required
def erase(number):
    db.session.delete(Note.query.get_or_404(number))
    db.session.commit()
    return "gone"
"""
"""`erase` lacks the check of the owner that `read` makes."""


def flask_app(*paths):
    """One handler that serves every path."""
    decorators = "".join(f"@app.get({path!r})\n" for path in paths)
    handler = "def page(**parts):\n    return 'ok'\n"
    return f"from flask import Flask\n\napp = Flask(__name__)\n\n\n{decorators}{handler}"


def line_of(text, part):
    """From 1."""
    return text[: text.index(part)].count("\n") + 1
