import os

import guards
import notes
import parts
from flask import Blueprint, Flask
from flask.views import MethodView, View

PREFIX = os.getenv("SITE_PREFIX_FOR_TESTS", "/site").rstrip("/")


class Items(MethodView):
    @guards.signed_in
    def get(
        self,
    ): ...  # layers: hook:language hook:audit hook:everywhere wrapper:role wrapper:guards.signed_in
    def post(self): ...


class MoreItems(Items):
    def delete(self): ...


class Legacy(View):
    methods = ("GET", "PUT")

    def dispatch_request(self): ...


class Site(Flask):
    def __init__(self, name):
        super().__init__(name)
        self.add_url_rule("/health", "health", self.health)

    def health(self): ...

    def page(self, rule, view, **options):
        self.add_url_rule(f"/pages{rule}", view_func=view, **options)


def about(): ...


def create_app():
    app = Site(__name__)

    @app.before_request
    def audit(): ...

    @app.url_value_preprocessor
    def language(endpoint, values): ...

    @app.get("/")
    @app.route(PREFIX + "/index", methods=["get", "POST"], endpoint="front")
    def index(): ...  # layers: hook:language hook:audit hook:everywhere

    app.page("/about", about, methods=["POST"])
    app.add_url_rule("/items", view_func=guards.role("staff")(Items.as_view("items")))
    app.add_url_rule("/more", view_func=guards.role("staff")(MoreItems.as_view("more")), methods=["DELETE"])
    app.add_url_rule("/legacy", view_func=Legacy.as_view("legacy"))
    app.register_blueprint(notes.notes, url_prefix="/v1/notes/")
    app.register_blueprint(notes.notes, name="old_notes")
    for name, prefix in (("books", "/b"), ("films", "/f")):
        app.register_blueprint(parts.catalogue(name), url_prefix=prefix)
    outer = Blueprint("outer", __name__, url_prefix="/outer")
    outer.register_blueprint(parts.first)
    outer.register_blueprint(parts.second, url_prefix="/2")
    app.register_blueprint(outer)
    app.register_blueprint(parts.versioned)
    parts.init_app(app)
    return app


served = [create_app()]
