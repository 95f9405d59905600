from flask import Blueprint
bp = Blueprint("main", __name__)
auth = Blueprint("auth", __name__)
@auth.route("/login")
def login():  # route: anonymous
    return "x"
@bp.route("/about")
def about():  # route: anonymous
    return "x"
@bp.route("/pub/x")
def pub():  # route: anonymous
    return "x"
@bp.route("/home")
def home():  # route: user
    return "x"
@bp.route("/admin/x")
def adm():  # route: privileged
    return "x"
