"""A small application whose routes and guards a test chooses."""

from tests.claims.samples import result, sarif

HEADER = """\
import os
from functools import wraps

from flask import Flask, abort, redirect, request
from flask_login import current_user, login_required
from vendor_sso import gatekeeper

app = Flask(__name__)


def admins_only(view):
    @wraps(view)
    def checked(*args, **kwargs):
        if not current_user.is_admin:
            abort(403)
        return view(*args, **kwargs)

    return checked
"""
GUARDS = {
    "anonymous": "",
    "unknown": "@gatekeeper\n",
    "user": "@login_required\n",
    "privileged": "@admins_only\n",
}
INJECTION = 'os.system(request.form["line"])'


def route(name, exposure="anonymous", body="pass", path=None, methods=("POST",)):
    path = path or f"/{name}"
    return (
        f'\n\n@app.route("{path}", methods={list(methods)})\n'
        f'{GUARDS[exposure]}def {name}():\n    {body}\n    return "ok"\n'
    )


def app(*routes):
    return {"app.py": HEADER + "".join(routes)}


def of_type(envelope, claim_type):
    return [claim for claim in envelope.claims if claim.type == claim_type]


def only(envelope, claim_type="command_injection"):
    (claim,) = of_type(envelope, claim_type)
    return claim


UNREAD = "os.system(vendor_line())"


def scan(project):
    """A tool's finding on the call of `os.system`, for which the engine has neither a path nor a proof."""
    lines = (project.root / "app.py").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "os.system" in text)
    finding = result("app.py", line, "shell", snippet={"text": lines[line - 1]}) | {"level": "error"}
    report = sarif(finding).replace(b"sqli", b"shell").replace(b"cwe-089", b"cwe-078")
    project.write({"scan.sarif": report})
    return {"import": ["scan.sarif"]}


# Three routes for administrators, and one beside them that anyone can reach.
STAFF = """\
from flask import Blueprint, Flask, abort, request
from flask_login import current_user
from flask_sqlalchemy import SQLAlchemy
from flask_wtf import CSRFProtect

from checks import admins_only

app = Flask(__name__)
CSRFProtect(app)
db = SQLAlchemy(app)
staff = Blueprint("staff", __name__, url_prefix="/staff")


class Item(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    name = db.Column(db.String)


@staff.post("/add")
@admins_only
def add():
    db.session.add(Item(name=request.form["name"]))
    db.session.commit()
    return "ok"


@staff.post("/rename")
@admins_only
def rename():
    Item.query.update({"name": request.form["name"]})
    db.session.commit()
    return "ok"


@staff.post("/drop")
@admins_only
def drop():
    Item.query.filter_by(name=request.form["name"]).delete()
    db.session.commit()
    return "ok"


@staff.post("/purge")
def purge():
    Item.query.delete()
    db.session.commit()
    return "ok"


app.register_blueprint(staff)
"""
CHECKS = HEADER.replace("app = Flask(__name__)\n", "")
STAFF_FILES = {"app.py": STAFF, "checks.py": CHECKS}
