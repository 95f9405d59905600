"""The routes of CherryPy, Falcon, Litestar and Pyramid, whose own guards are not read."""

import pytest

from lsp_server.contracts.grades import Exposure
from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import DeclaredGuard, Options
from tests.engine.resolve.routes.tables import snapshot_of

CASES = {
    "cherrypy": (
        """
        ## app.py
        import cherrypy
        class Songs:
            exposed = True
            def GET(self, name): pass
            def helper(self): pass
        class Admin:
            songs = Songs()
            def default(self, *parts): pass
            default.exposed = True
        class Root:
            def __init__(self):
                self.admin, self.itself = Admin(), self
            @cherrypy.expose
            def index(self): pass
            @cherrypy.expose
            def search(self, text): pass
            def hidden(self): pass
        class Unmounted:
            @cherrypy.expose
            def lost(self): pass
        cherrypy.tree.mount(Root(), "/shop")
        """,
        [
            "ANY /shop app.Root.index",
            "ANY /shop/search app.Root.search",
            "ANY /shop/admin/* app.Admin.default",
            "GET /shop/admin/songs app.Songs.GET",
            "ANY None app.Unmounted.lost",
        ],
    ),
    "falcon": (
        """
        ## resources.py
        class Base:
            def on_delete(self, req, resp, number): pass
        class Things(Base):
            def on_get(self, req, resp, number): pass
            def on_post_all(self, req, resp): pass
        ## app.py
        import falcon
        from resources import Things
        app, things = falcon.App(), Things()
        app.add_route("/things/{number:int}", things)
        app.add_route("/things", things, suffix="all")
        """,
        [
            "GET /things/{number:int} resources.Things.on_get",
            "DELETE /things/{number:int} resources.Things.on_delete",
            "POST /things resources.Things.on_post_all",
        ],
    ),
    "litestar": (
        """
        ## app.py
        from litestar import Controller, HttpMethod, Litestar, Router, get, post, route, websocket
        @get(["/", "/home"])
        def home(): pass
        @route("/either", http_method=[HttpMethod.PUT, "GET"])
        def either(): pass
        @websocket("/feed")
        async def feed(socket): pass
        @get("/lost")
        def lost(): pass
        class Jobs(Controller):
            path = "/jobs"
            @post()
            def add(self, data): pass
            @get("/{number:int}")
            def one(self, number): pass
        api = Router("/api", route_handlers=[Jobs, either])
        app = Litestar([home, api, feed])
        """,
        [
            "GET / app.home",
            "GET /home app.home",
            "GET,PUT /api/either app.either",
            "WEBSOCKET /feed app.feed",
            "POST /api/jobs app.Jobs.add",
            "GET /api/jobs/{number:int} app.Jobs.one",
            "GET None app.lost",
        ],
    ),
    "pyramid": (
        """
        ## routes.py
        from views import added
        def includeme(config):
            config.add_route("home", "/")
            config.add_route("things", "things/{name}")
            config.add_route("added", "/added", request_method="PUT")
            config.add_view(added, route_name="added")
        ## views.py
        from pyramid.view import view_config, view_defaults
        @view_config(route_name="home", permission="read")
        def home(request): pass
        @view_config(context=dict)
        def traversed(context, request): pass
        def added(request): pass
        @view_defaults(route_name="things")
        class Things:
            @view_config(request_method=("POST", "GET"))
            def change(self): pass
        """,
        [
            "ANY / views.home",
            "GET,POST /things/{name} views.Things.change",
            "PUT /added views.added",
            "ANY None views.traversed",
        ],
    ),
    "pyramid with a prefix": (
        """
        ## app.py
        from pyramid.view import view_config
        @view_config(route_name="home")
        def home(request): pass
        def part(config): config.add_route("home", "/home")
        def includeme(config): config.include(part, route_prefix="/shop")
        """,
        ["ANY None app.home"],
    ),
}


@pytest.mark.parametrize(("text", "expected"), CASES.values(), ids=CASES)
def test_routes_are_listed_and_none_is_taken_for_anonymous(text, expected):
    report = Engine(Options()).analyse(snapshot_of(text))
    listed = [f"{','.join(one.key.methods)} {one.key.path} {one.key.handler}" for one in report.routes]
    assert sorted(listed) == sorted(expected)
    assert {one.exposure for one in report.routes} == {Exposure.UNKNOWN}
    assert {guard.name for one in report.routes for guard in one.guards}.isdisjoint(
        ("expose", "get", "view_config")
    )
    assert not report.gaps


def test_a_declared_guard_on_a_handler_counts_and_a_claim_names_its_route():
    text = """
        ## app.py
        import cherrypy, os
        from somewhere import members_only
        class Root:
            @cherrypy.expose
            @members_only
            def run(self): os.system(cherrypy.request.params["a"])
        cherrypy.quickstart(Root())
    """
    options = Options(guards=(DeclaredGuard("members_only", Exposure.USER),))
    (finding,) = Engine(options).analyse(snapshot_of(text)).findings
    assert ([one.path for one in finding.access.routes], finding.access.exposure) == (["/run"], Exposure.USER)
