"""Each case is a program whose handlers are marked with `# routes: ...`; `?` is a route that is not known."""

import re
from textwrap import dedent

import pytest

from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.routes.handlers import escapes_pages, handlers_in, handlers_of, routes_of
from lsp_server.engine.resolve.routes.registrations import registrations_in
from lsp_server.engine.resolve.routes.table import RouteTable
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.workspace.snapshot import Snapshot, SourceFile

MARK = re.compile(r"def (\w+).*# routes:(.*)")
CASES = {
    "decorators on variables, closures, fields and subclasses": """
        ## web.py
        import flask
        class App(flask.Flask): pass
        class Blueprint(flask.Blueprint):
            def route(self, rule): return super().route(rule)
        app, late = App(__name__), None
        def start():
            global late
            late = Blueprint("late", __name__)
        ## views.py
        import web
        from web import App, app
        PREFIX = "/api"
        route = app.route
        @app.route(PREFIX + "/a")
        @app.get(f"{PREFIX}/b")
        def twice(): pass  # routes: /api/a /api/b
        @route(rule="/c")
        def aliased(): pass  # routes: /c
        @web.late.route(unknown())
        def assigned_later(): pass  # routes: ?
        def factory():
            made = App(__name__)
            def part():
                @made.post("/d")
                def inner(): pass  # routes: /d
        class Server:
            def __init__(self): self.app = App(__name__)
            def setup(self):
                @self.app.route("/e/{}".format("f"))
                def of_field(): pass  # routes: /e/f
        def by_hand(): pass  # routes: /g
        app.route("/g")(by_hand)
        @cache.get("/h")
        def no_handler(): pass
    """,
    "an application that is a parameter": """
        ## main.py
        from aiohttp import web
        from fastapi import FastAPI
        from parts import Part, outer as setup, typed
        setup(web.Application())
        Part(FastAPI()).mount()
        ## parts.py
        import fastapi
        def typed(app: fastapi.FastAPI):
            @app.options("/a")
            def annotated(): pass  # routes: /a
        def outer(app): inner(app)
        def inner(app): app.router.add_get("/b", passed_on)
        def passed_on(request): pass  # routes: /b
        def never_called(app): app.router.add_get("/c", unused)
        def unused(request): pass
        class Part:
            def __init__(self, app): self.app = app
            def mount(self): self.app.add_api_route("/d", self.method)
            def method(self): pass  # routes: /d
        class Child(Part):
            def method(self): pass  # routes: /d
    """,
    "wrappers": """
        ## urls.py
        from functools import partial, wraps
        from django.conf.urls import url as at
        from django.contrib.auth.decorators import login_required, user_passes_test
        from django.urls import path
        from django.views import View
        def logged(view):
            @wraps(view)
            def wrapper(request, **parts): return view(request, **parts)  # routes: c
            return wrapper
        def is_staff(user): pass
        def guarded(request): pass  # routes: a
        def partly(request, kind): pass  # routes: b
        @logged
        def decorated(request): pass  # routes: c
        class Page(View):
            def get(self, request): pass  # routes: d
            def helper(self): pass
        urlpatterns = [
            path("a", user_passes_test(is_staff)(guarded)),
            at("b", view=partial(partly, kind=1)),
            path("c", decorated),
            path("d", login_required(Page.as_view())),
        ]
    """,
    "tables and loops": """
        ## main.py
        import flask, tornado.web, pages
        app = flask.Flask(__name__)
        def one(): pass  # routes: /one /first
        def two(): pass  # routes: /two /second
        for rule, view in [("/one", one), ("/two", two)]:
            app.add_url_rule(rule, view_func=view)
        for name, view in {"first": one, "second": two}.items():
            app.add_url_rule(f"/{name}", name, view)
        class Site(tornado.web.Application):
            def __init__(self):
                table = [("/plain", pages.Plain, {"other": pages.Other})]
                table += [("/v1" + rule, handler) for rule, handler in pages.TABLE]
                super().__init__(table)
        ## pages.py
        from tornado.web import RequestHandler
        class Plain(RequestHandler):
            def get(self): pass  # routes: /plain
        class Listed(RequestHandler):
            def post(self, number): pass  # routes: /v1/([0-9]+)
        class Other(RequestHandler):
            def put(self): pass  # routes: ?
        TABLE = []
        TABLE.append(("/([0-9]+)", Listed))
    """,
    "helpers that register what they are given": """
        ## helpers.py
        from flask import Flask
        app = Flask(__name__)
        def add(rule, view, **options): app.add_url_rule("/api" + rule, view_func=view, **options)
        def page(rule):
            def register(view):
                add(rule, view)
                return view
            return register
        ## pages.py
        from helpers import add, page
        def one(): pass  # routes: /api/one
        add("/one", one)
        @page("/two")
        def two(): pass  # routes: /api/two
    """,
    "a route that other code may change is not known": """
        ## app.py
        from flask import Flask
        app, prefix = Flask(__name__), "/a"
        class Section:
            rule = "/b"
            def mount(self): app.add_url_rule(self.rule, view_func=by_class)
        def by_class(): pass  # routes: /b ?
        def start():
            @app.route(prefix)
            def by_module(): pass  # routes: /a ?
        ## other.py
        import app
        app.prefix = load()
    """,
    "dependencies": """
        ## app.py
        from typing import Annotated
        from fastapi import Depends
        def as_default(q): pass  # routes: ?
        def as_annotation(q): pass  # routes: ?
        def as_alias(q): pass  # routes: ?
        Alias = Annotated[str, Depends(as_alias)]
        def user(a: Annotated[str, Depends(dependency=as_annotation)], b=Depends(as_default)): pass
    """,
    "decorated classes, conventions and descriptions": """
        ## api.py
        from flask_restx import Namespace, Resource
        @Namespace("n").route("/<int:id>")
        class Item(Resource):
            def get(self, id): pass  # routes: /<int:id>
        def search(size): pass  # routes: /*/<int:size>
        ## openapi.yaml
        paths: {/s: {get: {operationId: api.search, parameters: [{name: size, type: integer}]}}}
        ## shop/context_processors.py
        def basket(request): pass  # routes:
        ## shop/views.py
        import django
        def unrouted(request, name): pass  # routes: ?
        def called(request, name): pass
        def _private(request, name): pass
        ## shop/tasks.py
        from shop.views import called as run, unrouted
        def task(): run(None, "x")
    """,
    "definitions that refer to themselves": """
        ## a.py
        import b, flask
        app = flask.Flask(__name__)
        VIEW = b.VIEW or b.again(0)
        def view(): pass  # routes: ?
        def add(depth, view):
            app.add_url_rule(b.again(depth), view_func=view)
            add(depth + "/", view)
        add("/", view)
        app.add_url_rule("/", view_func=VIEW)
        ## b.py
        import a
        VIEW = [a.VIEW]
        def again(x): return again(x) + again([x, x])
    """,
}


def snapshot(text):
    pieces = re.split(r"^## (.*)\n", dedent(text), flags=re.MULTILINE)[1:]
    return Snapshot({path: SourceFile.of(body) for path, body in zip(pieces[::2], pieces[1::2], strict=True)})


class Workspace:
    def __init__(self):
        self.engine, self.table = Engine(Options()), None

    def load(self, text):
        files = snapshot(text)

        def update(program):
            self.program, self.table = program, self.table or RouteTable(program)
            self.table.update({path: one for path, one in files.files.items() if path.endswith(".yaml")})

        self.engine.with_program(files, update)
        return self

    def routes(self):
        return sorted(
            (path, unit.short_name, sorted({route or "?" for route in routes_of(self.program, unit)}))
            for path in self.program.python_files
            for unit in handlers_in(self.program, path)
        )


@pytest.mark.parametrize("name", CASES)
def test_handlers_and_their_routes_are_as_marked(name):
    marked = sorted(
        (path, function, sorted(routes.split()))
        for path, file in snapshot(CASES[name]).files.items()
        for function, routes in MARK.findall(file.text)
    )
    assert Workspace().load(CASES[name]).routes() == marked


@pytest.mark.parametrize("name", CASES)
def test_removing_and_restoring_lines_ends_as_a_cold_start_does(name):
    lines, warm = CASES[name].split("\n"), Workspace()
    for number in [n for n, line in enumerate(lines) if not line.lstrip().startswith("##")]:
        text = "\n".join(lines[:number] + lines[number + 1 :])
        assert warm.load(text).table.inputs == Workspace().load(text).table.inputs
        assert warm.program.facts == warm.table.inputs


def test_an_edit_that_only_moves_a_registration_disturbs_no_reader():
    text = """
        ## app.py
        from flask import Flask
        from pages import index
        def create():
            app = Flask(__name__)
            app.add_url_rule("/", view_func=index)
        ## pages.py
        def index(): pass
    """
    asked = []

    @remembered()
    def reader(program):
        asked.append(handlers_of(program, Unit("pages.py", "index"))[0].routes)

    workspace = Workspace().load(text)
    reader(workspace.program)
    (before,) = workspace.table.registrations
    (after,) = workspace.load(text.replace("app = ", "log(); app = ")).table.registrations
    reader(workspace.program)
    assert after.place != before.place
    unit, index = after.place
    assert workspace.program.span(unit, index).start_line == 5
    reader(workspace.load(text.replace('"/"', '"/home"')).program)
    assert asked == [("/",), ("/home",)]


@pytest.mark.parametrize(
    ("setting", "escapes"),
    [("", True), ("autoescape=True", True), ("autoescape=load()", True), ("autoescape=OFF", False)],
)
def test_pages_are_escaped_unless_a_setting_is_certainly_off(setting, escapes):
    text = (
        f"## app.py\nimport aiohttp_jinja2\nOFF = False\ndef start(app): aiohttp_jinja2.setup(app, {setting})"
    )
    assert escapes_pages(Workspace().load(text).program) is escapes


def test_a_table_that_doubles_again_and_again_stays_small():
    head = "## app.py\nimport tornado.web\nclass Page:\n def get(self): pass\nt = [('/', Page)]\n"
    text = head + "t = t + [t, t]\nt = t + t\n" * 60 + "tornado.web.Application(t)\n"
    assert Workspace().load(text).routes() == [("app.py", "get", ["/"])]


def test_a_new_table_withdraws_the_routes_that_the_program_was_left_with():
    workspace = Workspace().load(CASES["wrappers"])
    assert workspace.routes()
    workspace.table = None
    workspace.load(CASES["wrappers"].partition("urlpatterns")[0])
    assert workspace.routes() == [("urls.py", "get", ["?"])]


def test_an_edit_inside_a_view_or_a_setting_does_not_concern_its_registration():
    text = """
        ## urls.py
        import functools, tornado.web, work
        def logged(view):
            @functools.wraps(view)
            def wrapper(request): return view(request)
            return wrapper
        @logged
        def view(request): return work.answer()
        tornado.web.Application([("/", view)], **work.settings())
        ## work.py
        def answer(): return 1
        def settings(): return {"debug": 1}
    """
    workspace = Workspace().load(text)
    before = registrations_in(workspace.program, "urls.py", ())
    assert before.found
    assert registrations_in(workspace.load(text.replace("1", "2")).program, "urls.py", ()) is before
