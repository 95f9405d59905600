"""A workspace can declare its own guards, and the routes that are public on purpose."""

import pytest

from lsp_server.claims.routes.declarations import PublicRoutes
from lsp_server.contracts.settings import PublicRoute
from lsp_server.engine.api import RouteKey
from tests.claims.routes.samples import INJECTION, STAFF_FILES, app, only, route

GATEKEEPER = "[[guards]]\nname = 'vendor_sso.gatekeeper'\nexposure = 'privileged'\n"


def public(pattern):
    return f"[[public_routes]]\nroute = '{pattern}'\nwhy = 'The proxy checks it.'\n"


@pytest.mark.parametrize(
    ("patterns", "methods", "path", "is_public"),
    [
        (["POST /hooks/*"], ["POST"], "/hooks/a/b", True),
        (["post  /hooks/*"], ["POST"], "/hooks/a", True),
        (["POST /hooks/*"], ["POST"], "/hook", False),
        (["POST /hooks"], ["POST"], "/hooks/a", False),
        (["GET /wiki"], ["GET", "POST"], "/wiki", False),
        (["GET /wiki"], ["ANY"], "/wiki", False),
        (["GET /wiki"], ["GET", "HEAD", "OPTIONS"], "/wiki", True),
        (["GET /wiki"], ["OPTIONS"], "/wiki", False),
        (["GET, POST /wiki"], ["GET", "POST"], "/wiki", True),
        (["GET /wiki", "POST /w*"], ["GET", "POST"], "/wiki", True),
        (["/wiki"], ["ANY"], "/wiki", True),
        (["* /wiki"], ["GET", "POST"], "/wiki", True),
        (["ANY /wiki"], ["PUT"], "/wiki", True),
        (["/(?P<id>[0-9]+)"], ["GET"], "/(?P<id>[0-9]+)", True),
        (["/[ab]"], ["GET"], "/a", False),
        (["TOOL search"], ["TOOL"], "search", True),
        (["/*"], ["GET"], None, False),
        (["GET (shop.view)"], ["GET"], None, True),
    ],
)
def test_what_a_pattern_covers(patterns, methods, path, is_public):
    declared = PublicRoutes(PublicRoute(route=pattern, why="Meant.") for pattern in patterns)
    assert declared.reason_for(RouteKey(tuple(methods), path, "shop.view")) == (
        "Meant." if is_public else None
    )


def test_a_public_routes_claim_is_kept_with_the_reason(project, cli):
    project.write({**STAFF_FILES, "claimant.toml": public("POST /staff/purge")})
    claim = only(project.run("check"), "missing_authentication")
    assert claim.suppression_reason == "Ignored: its route is public on purpose: The proxy checks it."
    assert not only(project.run("check", no_repo_suppressions=True), "missing_authentication").suppressed
    listed = cli("routes")
    assert "public  The proxy checks it." in listed.out
    assert listed.err == ""


def test_an_injection_on_a_public_route_stands(project):
    project.write({**app(route("hook", body=INJECTION)), "claimant.toml": public("/hook")})
    assert not only(project.run("check")).suppressed


def test_a_declared_guard_gives_the_exposure_unless_the_repository_is_not_trusted(project, cli):
    project.write({**app(route("run", "unknown", INJECTION)), "claimant.toml": GATEKEEPER})
    assert only(project.run("check")).exposure == "privileged"
    assert only(project.run("check", no_repo_suppressions=True)).exposure == "unknown"
    assert cli("routes").err == ""


def test_a_declared_check_that_a_helper_calls_is_in_use(project, cli):
    helpers = "\n\ndef ask():\n    os.getlogin()\n\n\ndef check():\n    ask()\n"
    settings = GATEKEEPER.replace("vendor_sso.gatekeeper", "app.ask")
    project.write({**app(helpers, route("run", body="check()")), "claimant.toml": settings})
    listed = cli("routes", "--format", "json")
    assert (listed.json["routes"][0]["exposure"], listed.err) == ("privileged", "")


def test_a_change_that_declares_either_says_so(project):
    project.write(app(route("export", "user"))).commit()
    project.write({**app(route("export")), "claimant.toml": GATEKEEPER + public("/export")})
    checked = project.run("check", since="HEAD")
    assert only(checked, "guard_removed").suppression_reason.startswith("Ignored: its route is public")
    added = [each["text"].partition(":")[0] for each in checked.metrics["suppressions_added"]]
    assert added == ["guards", "public_routes"]
    assert [each["change"] for each in checked.metrics["route_changes"]] == ["opened"]


def test_a_declaration_without_effect_gets_a_note(project, cli):
    settings = GATEKEEPER + public("/hooks/*") + public("GET /wiki")
    project.write({**app(route("wiki", methods=["GET", "POST"])), "claimant.toml": settings})
    assert cli("check").err.splitlines() == [
        "`vendor_sso.gatekeeper` in `guards` guards no route. `claimant routes` lists each route's guards.",
        "`/hooks/*` in `public_routes` matches no route. `claimant routes` lists them.",
        "`GET /wiki` in `public_routes` matches no route. "
        "Name every method of GET, POST /wiki, or give the path alone.",
    ]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (GATEKEEPER.replace("privileged", "admin"), "'user' or 'privileged'"),
        (GATEKEEPER.replace("vendor_sso.", "@"), "without `@`"),
        (GATEKEEPER.replace("vendor_sso.gatekeeper", "*"), "guards.0.name"),
        (public("hooks/*"), "such as `POST /hooks/*`"),
        (public("/a").replace("The proxy checks it.", " "), "Say why"),
        (public("POST"), "public_routes.0.route"),
        ("[[public_routes]]\nroute = '/a'\n", "public_routes.0.why"),
    ],
)
def test_a_bad_value_is_named(project, cli, settings, said):
    (project.root / "claimant.toml").write_text(settings)
    done = cli("routes")
    assert done.status == 2
    assert said in done.err
