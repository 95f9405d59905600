from flask import Flask, redirect
from flask_allows import Permission
from flask_login import LoginManager, current_user, login_required
from flask_sqlalchemy import SQLAlchemy
from flask_wtf import CSRFProtect
from rules import Moderates
app = Flask(__name__)
db = SQLAlchemy(app)
LoginManager(app)
CSRFProtect(app)
class Topic(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    user_id = db.Column(db.ForeignKey("user.id"))
@app.post("/topics/<int:key>/delete")
@login_required
def delete(key):  # route: user
    db.session.delete(Topic.query.filter_by(id=key, user_id=current_user.id).one())
    return redirect("/")
@app.post("/topics/<int:key>/close")
@login_required
def close(key):  # route: user
    topic = Topic.query.filter_by(id=key, user_id=current_user.id).one()
    topic.closed = True
    return redirect("/")
@app.post("/topics/<int:key>/hide")
@login_required
def hide(key):  # route: user
    topic = Topic.query.get_or_404(key)  # heuristic: idor
    if not Permission(Moderates(topic.forum)):
        return redirect("/")
    topic.hidden = True
    return redirect("/")
@app.post("/topics/<int:key>/pin")
@login_required
def pin(key):  # route: user
    topic = Topic.query.get_or_404(key)  # claim: idor
    topic.pinned = True
    return redirect("/")
