"""What no framework's table can show: unknown paths, routers that are not mounted, and edits."""

import pytest

from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.engine.ir import pickling
from lsp_server.engine.resolve.name_index import NameIndex
from lsp_server.engine.resolve.program import fact
from lsp_server.engine.resolve.routes.declared.files import declared_in
from lsp_server.engine.resolve.routes.listing import RouteListing
from lsp_server.engine.resolve.routes.mentions import names_in
from lsp_server.engine.resolve.routes.values import UNKNOWN, Closure
from lsp_server.engine.resolve.symbols import Unit, const
from tests.engine.resolve.routes.tables import endpoints_of, snapshot_of

# A route is written as its methods, path, handler and layers. `-` marks one with no application.
CASES = {
    "a path or a prefix that is not known gives no path": (
        """
        ## app.py
        from flask import Blueprint, Flask
        import somewhere
        app, part = Flask("a"), Blueprint("b", "b")
        def joined(*pieces):
            text = "/".join(pieces)
            return "/" if text == "//" else text
        @app.route(somewhere.RULE)
        def own(): pass
        @app.route(joined(somewhere.PREFIX, "x"), methods=somewhere.METHODS)
        def by_helper(): pass
        @part.get("/known")
        def below(): pass
        app.register_blueprint(part, url_prefix=somewhere.prefix())
        """,
        ["GET None own", "ANY None by_helper", "GET None below"],
    ),
    "settings have their defaults, and an unknown condition gives each alternative": (
        """
        ## app.py
        import os, somewhere, traitlets
        from flask import Flask
        app = Flask("a")
        ROOT = os.environ.get("ROOT", "")
        if ROOT:
            ROOT = "/" + ROOT
        class Hub(traitlets.HasTraits):
            base = traitlets.Unicode("/hub").tag(config=True)
        def scoped(rule):
            return f"/<org>{rule}" if somewhere.MANY else rule
        @app.get(ROOT + "/a")
        @app.get((os.getenv("B") or "/default") + "/b")
        @app.get(app.config.get("C", "/api") + "/c")
        @app.get(Hub().base + "/d")
        @app.get(scoped("/e"))
        def view(): pass
        """,
        [f"GET {path} view" for path in ("/a", "/default/b", "/api/c", "/hub/d", "/e", "/<org>/e")],
    ),
    "a variable that an inner function shares has its latest value": (
        """
        ## app.py
        from flask import Flask
        def serve(app, folder):
            folder = folder.strip("/")
            def files(): return folder
            app.add_url_rule(f"/{folder}/<name>", view_func=files)
        serve(Flask("a"), "/assets/")
        """,
        ["GET /assets/<name> files"],
    ),
    "a router that is not mounted is listed without an application": (
        """
        ## api.py
        from fastapi import APIRouter
        router = APIRouter(prefix="/notes")
        @router.get("/all")
        def notes(): pass
        ## plugin/urls.py
        from django.urls import path
        def page(request): pass
        urlpatterns = [path("page/", page)]
        """,
        ["- GET /notes/all notes", "- ANY /page/ page"],
    ),
    "it has no path where something unknown is mounted under a prefix": (
        """
        ## api.py
        from fastapi import APIRouter, FastAPI
        app, router = FastAPI(), APIRouter()
        @router.get("/all")
        def notes(): pass
        for plugin in installed():
            app.include_router(plugin.router, prefix="/plugins")
        """,
        ["- GET None notes"],
    ),
    "an application that is not traced is the only one": (
        """
        ## app.py
        from flask import Flask
        app = Flask("a")
        @app.get("/")
        def index(): pass
        ## plugin.py
        import flask
        def check(): pass
        def load(app, blueprint):
            app.before_request(check)
            @app.route("/plugin")
            def page(): pass
            @blueprint.route("/other")
            def other(): pass
        """,
        ["GET / index check", "GET /plugin page check", "- GET None other"],
    ),
    "a hook on an application that is not traced may be any one's": (
        """
        ## app.py
        from flask import Flask
        first, second = Flask("a"), Flask("b")
        @first.get("/a")
        def a(): pass
        @second.get("/b")
        def b(): pass
        def check(): pass
        def load(app):
            app.before_request(check)
        """,
        ["GET /a a check", "GET /b b check"],
    ),
    "a factory that several files call gives its routes once": (
        """
        ## app.py
        from flask import Flask
        def create(guard):
            app = Flask("a")
            app.before_request(guard)
            @app.get("/")
            def index(): pass
            return app
        def check(): pass
        ## wsgi.py
        from app import check, create
        application = create(check)
        ## manage.py
        from app import check, create
        create(check).run()
        """,
        ["GET / index check"],
    ),
    "routers that a loop makes keep their own routes": (
        """
        ## app.py
        from flask import Blueprint, Flask
        app = Flask("a")
        def view(): pass
        for name in ("a", "b"):
            part = Blueprint(name, __name__, url_prefix=f"/{name}")
            part.add_url_rule(f"/{name}.json", view_func=view)
            app.register_blueprint(part)
        """,
        ["GET /a/a.json view", "GET /b/b.json view"],
    ),
    "an entry whose table is not followed has no path": (
        """
        ## admin.py
        from django.contrib import admin
        from django.urls import path
        class Orders(admin.ModelAdmin):
            def get_urls(self):
                return [path("export/", self.admin_site.admin_view(self.export)), *super().get_urls()]
            def export(self, request): pass
        """,
        ["- ANY None export admin_view"],
    ),
    "a Tornado handler that is in no table that we see has no path": (
        """
        ## app.py
        from tornado import web
        class Base(web.RequestHandler):
            def options(self): pass
        class Listed(Base): pass
        class Plugin(Base):
            def post(self): pass
        web.Application([("/listed", Listed), *plugins()])
        """,
        ["OPTIONS /listed options", "- POST None post", "- OPTIONS None options"],
    ),
    "tests and migrations register nothing": (
        """
        ## app.py
        from flask import Flask
        app = Flask("a")
        def add(rule, view):
            app.add_url_rule(rule, view_func=view)
        ## tests/test_app.py
        from app import add, app
        @app.get("/a")
        def view(): pass
        add("/b", view)
        """,
        [],
    ),
    "what only looks like a route is none": (
        """
        ## app.py
        import cachetools, flask, mock
        @mock.patch("a.b")
        @registry.get("name")
        def other(): pass
        def lookup(table): return table.get("/")
        cachetools.Cache().route("/x")(other)
        """,
        [],
    ),
    "a router of a library that has no row is taken for the framework's": (
        """
        ## app.py
        from fastapi import Depends
        from fastapi_extras import App, Router
        app, router = App(), Router()
        @app.get("/a")
        def a(): pass
        @router.post("/b")
        def b(): pass
        """,
        ["- GET /a a", "- POST None b"],
    ),
    "a view that is wrapped after its definition is served only so": (
        """
        ## views.py
        from django.contrib.auth.decorators import login_required
        from django.views import View
        def page(request): pass
        page = login_required(page)
        class Form(View):
            def post(self, request): pass
            post = login_required(post)
        ## urls.py
        from django.urls import path
        import views
        urlpatterns = [path("a", views.page), path("b", views.Form.as_view())]
        """,
        ["- ANY /a page login_required", "- POST /b post login_required"],
    ),
    "wrappers around objects and around whole tables are layers": (
        """
        ## urls.py
        import enum
        from decorator_include import decorator_include
        from django.contrib import admin
        from django.contrib.auth.decorators import login_required
        from django.contrib.syndication.views import Feed
        from django.urls import include, path
        class Site(admin.AdminSite): pass
        class News(Feed): pass
        class Prefix(enum.Enum):
            FEED = "feed/"
        def view(request): pass
        def protected(entries):
            for entry in entries:
                entry.callback = login_required(entry.callback)
            return entries
        urlpatterns = [
            path("site/", Site().urls),
            path(Prefix.FEED.value, login_required(News())),
            path("a/", include(protected([path("x", view)]))),
            path("b/", decorator_include(login_required, [path("x", view)])),
        ]
        """,
        [
            "- ANY /site/ django.contrib.admin.AdminSite.urls",
            "- ANY /feed/ django.contrib.syndication.views.Feed login_required",
            "- ANY /a/x view ?",
            "- ANY /b/x view login_required",
        ],
    ),
    "a wrapper around a hook is a layer": (
        """
        ## app.py
        from flask import Flask
        from flask_login import login_required
        app = Flask("a")
        app.before_request(login_required(lambda: None))
        @app.get("/")
        def index(): pass
        """,
        ["GET / index login_required <lambda>"],
    ),
    "routers that include each other end": (
        """
        ## app.py
        from fastapi import APIRouter, FastAPI
        app, a, b = FastAPI(), APIRouter(), APIRouter()
        @b.get("/x")
        def view(): pass
        def again(router, path):
            router.add_api_route(path, view)
            again(router, path + "/more")
        app.include_router(a, prefix="/a")
        a.include_router(b, prefix="/b")
        b.include_router(a, prefix="/a")
        """,
        ["GET /a/b/x view", "- GET None view"],
    ),
    "a helper that never returns is given up": (
        """
        ## app.py
        from flask import Flask
        def endless(text):
            while text:
                text = text + text
            return text
        def deep(text): return deep(text + "/")
        def idle(text):
            while text: pass
            return unknown
        app = Flask("a")
        @app.get(deep("/b"))
        @app.post(idle("/c"))
        @app.put(endless("/a"))
        def view(): pass
        """,
        ["GET None view", "POST None view", "PUT None view"],
    ),
    "the websockets library serves one handler at every path": (
        """
        ## server.py
        import websockets
        from websockets.asyncio.server import serve
        async def admit(connection, request): pass
        async def echo(socket): pass
        async def old(socket): pass
        async def main():
            async with serve(echo, "localhost", 8765, process_request=admit):
                await websockets.serve(old)
        """,
        ["WEBSOCKET / echo admit", "WEBSOCKET / old"],
    ),
    "a low-level MCP server has one handler for all tools": (
        """
        ## server.py
        from mcp.server import Server
        async def read(context, request): pass
        server = Server("a", on_read_resource=read)
        @server.call_tool()
        async def call(name, arguments): pass
        """,
        ["RESOURCE * read", "TOOL * call"],
    ),
    "a schema or a tool keeps its names, and gets the layers of where it is served": (
        """
        ## app.py
        import strawberry
        from fastapi import Depends, FastAPI
        from mcp.server.fastmcp import FastMCP
        from strawberry.fastapi import GraphQLRouter
        @strawberry.type
        class Query:
            @strawberry.field
            def me(self): pass
        def caller(): pass
        class Gate: pass
        app, tools = FastAPI(), FastMCP()
        @tools.tool()
        def search(): pass
        app.add_middleware(Gate)
        graphql = GraphQLRouter(strawberry.Schema(Query))
        app.include_router(graphql, prefix="/graphql", dependencies=[Depends(caller)])
        app.mount("/mcp", tools.streamable_http_app())
        ## urls.py
        import graphene
        from django.contrib.auth.decorators import login_required
        from django.urls import path
        from graphene_django.views import GraphQLView
        class Root(graphene.ObjectType):
            all_users = graphene.String()
            def resolve_all_users(root, info): pass
        urlpatterns = [path("graphql/", login_required(GraphQLView.as_view(schema=graphene.Schema(Root))))]
        ## settings.py
        ROOT_URLCONF = "urls"
        """,
        [
            "QUERY me me Gate caller",
            "TOOL search search Gate",
            "QUERY allUsers resolve_all_users login_required",
        ],
    ),
    "a library's table is one route, and a nested router's have no path": (
        """
        ## urls.py
        from django.urls import include, path
        from rest_framework_nested import routers
        from rest_framework import viewsets
        class Lines(viewsets.ViewSet):
            def list(self, request): pass
        lines = routers.NestedSimpleRouter(parent, "orders", lookup="order")
        lines.register("lines", Lines)
        urlpatterns = [path("o/", include("oauth2_provider.urls")), path("", include(lines.urls))]
        ## settings.py
        ROOT_URLCONF = "urls"
        """,
        ["ANY /o/ oauth2_provider.urls", "GET None list"],
    ),
}

APP = """
## app.py
from flask import Flask
from guards import role
import somewhere
app = Flask("a")
@app.route("/a")
@role("admin")
@somewhere.limit()[0]
def view():
    return 1
## guards.py
def role(name):
    def decorate(view): return view
    return decorate
"""


def described(one):
    handler = one.handler.short_name if one.handler else one.library_view
    parts = [*([] if one.application else ["-"]), ",".join(one.methods), str(one.path), handler]
    return " ".join([*parts, *(layer.name for layer in one.layers)])


@pytest.mark.parametrize("name", CASES)
def test_the_routes_of_a_program(name):
    text, expected = CASES[name]
    assert sorted(map(described, endpoints_of(snapshot_of(text)))) == sorted(expected)


@pytest.mark.timeout(120)
@pytest.mark.parametrize(
    "growth",
    [
        "t0 = [Route('/', view)]\n"
        + "".join(f"t{n + 1} = [Mount('/a', routes=t{n})] * 1 + [*t{n}, t{n}]\n" for n in range(40)),
        "t0 = [Route('/', view)]\n" + "".join(f"t{n + 1} = [t{n}, t{n}]\n" for n in range(40)),
        "t40 = []\n"
        + "".join(f"{' ' * n}for v{n} in [*'ab', *'cd', 'e', 'f']:\n" for n in range(12))
        + " " * 12
        + f"t40.append(Route({' + '.join(f'v{n}' for n in range(12))}, view))\n",
        "def grow(rows):\n while rows: rows = [rows, rows]\n return rows\nt40 = grow(['a'])\n",
        "def loop(rows):\n rows.append(rows)\n return rows\nt40 = loop(['a'])\n",
    ],
    ids=["mounts", "tables", "loops", "a helper", "a list in itself"],
)
def test_a_table_of_exponential_size_leaves_the_other_routes(growth):
    text = (
        "## app.py\nfrom starlette.applications import Starlette\n"
        "from starlette.routing import Mount, Route\n"
        f"def view(request): pass\n{growth}Starlette(routes=[Route('/kept', view), *t40])\n"
    )
    assert "/kept" in [one.path for one in endpoints_of(snapshot_of(text))]


def test_a_layer_has_what_its_decorator_was_given_or_is_unknown():
    (endpoint,) = endpoints_of(snapshot_of(APP))
    (decorate,), unknown = (layer.values for layer in endpoint.layers)
    assert isinstance(decorate, Closure)
    assert dict(decorate.environment)[Unit("guards.py", "role")] == ((const("admin"),),)
    assert unknown == UNKNOWN


def test_only_an_edit_of_a_registration_gives_a_new_list():
    engine, listings = Engine(Options()), {}

    def listed(program):
        names = NameIndex(program, names_in)
        return listings.setdefault(program, RouteListing(program, names)).update({})

    first = engine.with_program(snapshot_of(APP), listed)
    assert engine.with_program(snapshot_of(APP.replace("return 1", "return [2]")), listed) is first
    moved = snapshot_of(APP.replace('"/a"', '"/b"'))
    assert engine.with_program(moved, listed) == endpoints_of(moved) != first


def test_declarations_can_be_stored_and_read_no_fact():
    def stored(program):
        RouteListing(program, NameIndex(program, names_in)).update({})
        assert not any(key[0] is fact.query for key in program.memo.nodes)
        return declared_in(program, "app.py", ("flask",))

    sites = Engine(Options()).with_program(snapshot_of(APP), stored)
    assert sites and pickling.loads(pickling.dumps(sites)) == sites
