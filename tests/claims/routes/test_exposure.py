"""What a claim's exposure changes, and what it must not."""

import pytest

from lsp_server.claims.inputs import Query
from tests.claims.routes.samples import INJECTION, UNREAD, app, of_type, only, route, scan


@pytest.mark.parametrize(
    ("exposure", "severity", "ending"),
    [
        ("anonymous", "critical", "; reachable without signing in through POST /run"),
        ("unknown", "critical", "; reachable through POST /run, but by whom is unknown"),
        ("user", "critical", "; reachable by signed-in users through POST /run"),
        (
            "privileged",
            "high",
            "; reachable only by privileged users through POST /run, so its severity is lowered",
        ),
    ],
)
def test_the_message_and_the_severity(project, exposure, severity, ending):
    claim = only(project.write(app(route("run", exposure, INJECTION))).run("check"))
    assert (claim.routes, claim.exposure, claim.severity) == (["POST /run"], exposure, severity)
    assert claim.message.endswith(ending)


def test_the_widest_route_counts_and_each_method_is_named(project):
    helper = f"\n\ndef run():\n    {INJECTION}\n"
    project.write(
        app(helper, route("a", "privileged", "run()"), route("b", "user", "run()", methods=("POST", "PUT")))
    )
    claim = only(project.run("check"))
    assert (claim.routes, claim.severity) == (["POST /b", "PUT /b", "POST /a"], "critical")
    assert claim.message.endswith("signed-in users through POST, PUT /b (1 of 2 routes)")


def test_the_id_and_the_verdict_do_not_depend_on_it(project):
    helper = f"\n\ndef run():\n    {INJECTION}\n"
    before = only(project.write(app(helper, route("a", "user", "run()"))).run("check"))
    project.run("feedback.reject", id=before.id, why="The shell is a stub.")
    after = only(project.write(app(helper, route("a", "privileged", "run()"))).run("check"))
    assert (after.id, after.exposure) == (before.id, "privileged")
    assert after.suppression_reason == "Rejected: The shell is a stub."


@pytest.mark.parametrize(
    ("claim_type", "body"),
    [("xss", 'return request.args["q"]'), ("open_redirect", 'return redirect(request.args["next"])')],
)
def test_what_a_link_can_make_an_administrator_send_is_not_lowered(project, claim_type, body):
    open_, guarded = (
        only(project.write(app(route("page", exposure, body, methods=["GET"]))).run("check"), claim_type)
        for exposure in ("anonymous", "privileged")
    )
    assert (guarded.exposure, guarded.severity) == ("privileged", open_.severity)
    assert guarded.message.endswith("in a privileged user's browser through GET /page")


def test_input_that_anyone_stores_for_an_administrators_route_is_not_lowered(project):
    store = route("store", body='QUEUE["line"] = request.form["line"]')
    project.write(app("\nQUEUE = {}\n", store, route("run", "privileged", 'os.system(QUEUE["line"])')))
    claim = only(project.run("check"))
    assert (claim.severity, claim.exposure) == ("critical", "anonymous")


def test_the_settings_and_a_persons_correction_win(project):
    project.write(
        {
            **app(route("run", "privileged", INJECTION)),
            "claimant.toml": "severity.command_injection = 'critical'",
        }
    )
    claim = only(project.run("check"))
    assert claim.severity == "critical"
    assert "lowered" not in claim.message
    project.write({"claimant.toml": ""}).run(
        "feedback.modify", id=claim.id, severity="medium", why="It is jailed."
    )
    assert only(project.run("check")).severity == "medium"


def test_a_tools_finding_gets_its_routes_and_is_lowered(project):
    project.write(app(route("run", "privileged", UNREAD)))
    claim = only(project.run("check", **scan(project)))
    assert (claim.claimants, claim.routes, claim.severity) == (["scan:shell"], ["POST /run"], "medium")


def test_our_own_report_is_not_lowered_twice(project, cli):
    project.write(app(route("run", "privileged", INJECTION)))
    cli("check", "--format", "json", "-o", "own.json")
    ours, imported = sorted(
        of_type(project.run("check", **{"import": ["own.json"]}), "command_injection"),
        key=lambda c: c.suppressed,
    )
    assert (imported.severity, imported.message) == (ours.severity, ours.message)


def test_a_secret_in_a_handler_has_no_exposure(project):
    project.write(app(route("run", "privileged", 'password = "k3Zq9Xw2Lp7Vb4Nd"')))
    claim = only(project.run("check"), "hardcoded_secret")
    assert (claim.routes, claim.exposure) == ([], None)
    assert "reachable" not in claim.message


def test_of_two_equal_claims_the_more_exposed_comes_first(project, cli):
    project.write(app(route("first", "user", INJECTION), route("second", "anonymous", INJECTION)))
    out = cli("check", "--template", "command_injection").out
    assert out.index("POST /second") < out.index("POST /first")


def test_sarif_carries_routes_and_exposure(project, cli):
    project.write(app(route("run", "user", INJECTION)))
    (found,) = cli("check", "--template", "command_injection", "--format", "sarif").json["runs"][0]["results"]
    assert (found["properties"]["routes"], found["properties"]["exposure"]) == (["POST /run"], "user")


def test_a_preview_of_some_files_judges_no_access(project):
    """A file that it leaves out may hold a guard."""
    project.write(
        app(
            route("run", "anonymous", INJECTION),
            '\n\n@admins_only\n@app.get("/late")\ndef late():\n    pass\n',
        )
    )
    whole, preview = (project.session.checker.check(Query(is_partial=one)) for one in (False, True))
    assert {(one.type, one.exposure) for one in whole.claims} == {
        ("command_injection", "anonymous"),
        ("missing_authentication", "anonymous"),
    }
    assert [(one.type, one.exposure) for one in preview.claims] == [("command_injection", None)]
    assert not preview.routes
