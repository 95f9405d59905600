from flask_security import roles_accepted
from flask_httpauth import HTTPBasicAuth
from flask import Flask, abort
from flask_login import login_required, current_user
from flask_sqlalchemy import SQLAlchemy
from flask_wtf import CSRFProtect
app = Flask(__name__)
CSRFProtect(app)
db = SQLAlchemy(app)
class Note(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    user_id = db.Column(db.Integer, db.ForeignKey("user.id"))
    body = db.Column(db.Text)
auth = HTTPBasicAuth()
@app.get("/a")
@roles_accepted("user", "admin")
def a():  # route: user
    return "x"
@app.get("/b")
@auth.login_required(role="user")
def b():  # route: user
    return "x"
@app.get("/c")
@login_required
def c():  # route: user
    if current_user.role not in ("student", "teacher", "admin"):
        abort(403)
    return "x"
@app.get("/d")
@login_required
def d():  # route: user
    if current_user.role != "patient":
        abort(403)
    return "x"
