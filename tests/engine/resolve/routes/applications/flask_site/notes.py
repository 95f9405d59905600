from flask import Blueprint
from guards import role, signed_in

notes = Blueprint("notes", __name__, url_prefix="/notes")
post = notes.post


def admin_route(rule):
    return notes.route("/admin" + rule, methods=["PUT"])


def guarded_route(rule):
    def register(view):
        notes.add_url_rule(rule, view_func=signed_in(view))
        return view

    return register


@notes.before_request
def load(): ...


@notes.before_app_request
def everywhere(): ...


@notes.route("/<int:number>")
@signed_in
@role("reader")
def read(
    number,
): ...  # layers: hook:language hook:audit hook:everywhere hook:load wrapper:signed_in wrapper:role


@signed_in
@notes.delete("/<int:number>")
def remove(number): ...  # unapplied: wrapper:signed_in


@post("")
def create(): ...


@admin_route("/purge")
def purge(): ...  # layers: hook:language hook:audit hook:everywhere hook:load


@role("late")
@guarded_route("/mine")
def mine(): ...  # layers: hook:language hook:audit hook:everywhere hook:load wrapper:signed_in
