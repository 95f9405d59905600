"""`guard_removed`, and the routes that `--since` lists."""

import pytest

from lsp_server.engine.models.loading import shipped_templates
from tests.claims.routes.samples import CHECKS, HEADER, STAFF, STAFF_FILES, app, of_type, only, route

GUARDED_STAFF = STAFF.replace("def purge", "@admins_only\ndef purge")


def since(project, then, now):
    project.write(then).commit()
    for name in then.keys() - now.keys():
        (project.root / name).unlink()
    return project.write(now).run("check", since="HEAD")


def changes(envelope):
    return [(each["change"], *each["methods"], each["path"]) for each in envelope.metrics["route_changes"]]


@pytest.mark.parametrize(
    ("then", "now", "basis"),
    [
        ("privileged", "anonymous", "inferred"),
        ("privileged", "user", "inferred"),
        ("user", "anonymous", "inferred"),
        ("privileged", "unknown", "heuristic"),
        ("unknown", "anonymous", "heuristic"),
        ("unknown", "user", None),
        ("user", "privileged", None),
        ("anonymous", "unknown", None),
    ],
)
def test_which_moves_are_claimed(project, then, now, basis):
    checked = since(project, app(route("export", then)), app(route("export", now)))
    assert [claim.confidence_basis for claim in of_type(checked, "guard_removed")] == [basis] * bool(basis)
    assert checked.exit_status() == (basis == "inferred")
    assert changes(checked) == [("opened", "POST", "/export")] * bool(basis)


def test_the_claim_is_on_the_def_line_and_shows_the_guard(project, cli):
    checked = since(project, app(route("export", "privileged")), app(route("export")))
    claim = only(checked, "guard_removed")
    assert (project.root / "app.py").read_text().splitlines()[
        claim.location.start_line - 1
    ] == "def export():"
    assert (claim.cwe, claim.routes, claim.exposure, claim.new) == (862, ["POST /export"], "anonymous", True)
    assert (
        claim.message
        == "POST /export was for privileged users (admins_only), and is now reachable without signing in"
    )
    assert claim.advice.matched_policy_id == "GUARD_REMOVED"
    out = " ".join(cli("check", "--since", "HEAD").out.split())
    assert "no longer guards the route │ -@admins_only" in out
    assert "This change opens 1 route: opened POST /export privileged → anyone" in out
    assert not of_type(project.run("check"), "guard_removed")


def test_a_secret_in_the_removed_guard_is_masked(project, cli):
    check = 'if request.headers["Authorization"] != "k3Zq9Xw2Lp7Vb4Nd":\n        abort(403)'
    checked = since(project, app(route("export", body=check)), app(route("export")))
    (removed,) = (each.content for each in checked.evidences if each.kind == "diff")
    assert removed.startswith("-")
    assert "k3Zq9Xw2Lp7Vb4Nd" not in checked.model_dump_json()


def test_a_guard_that_lets_more_people_in(project):
    weaker = CHECKS.replace("is_admin", "is_authenticated")
    checked = since(project, STAFF_FILES, {**STAFF_FILES, "checks.py": weaker})
    assert [claim.exposure for claim in of_type(checked, "guard_removed")] == ["user"] * 3
    assert {each.content for each in checked.evidences if each.kind == "diff"} == {" @admins_only"}


OTHERS = "".join(route(f"page_{number}") for number in range(3))
REFACTORINGS = {
    "a renamed handler": lambda who: app(OTHERS, route("backup", who, path="/export")),
    "a changed path": lambda who: app(OTHERS, route("export", who, path="/backup")),
    "a changed method": lambda who: app(OTHERS, route("export", who, methods=["PUT"])),
    "a renamed file": lambda who: {"web.py": HEADER + OTHERS + route("export", who)},
    "a renamed file and path": lambda who: {"web.py": HEADER + OTHERS + route("export", who, path="/backup")},
    "a moved handler": lambda who: {
        **app(OTHERS),
        "admin.py": "from app import app, admins_only\n" + route("export", who),
    },
}


@pytest.mark.parametrize("refactoring", REFACTORINGS)
@pytest.mark.parametrize(("now", "count"), [("privileged", 0), ("anonymous", 1)])
def test_a_refactoring_neither_raises_nor_hides_it(project, refactoring, now, count):
    checked = since(project, app(OTHERS, route("export", "privileged")), REFACTORINGS[refactoring](now))
    assert len(of_type(checked, "guard_removed")) == count


def test_a_public_page_may_take_the_path_that_a_guarded_one_left(project):
    then = app(route("dashboard", "user", path="/"))
    checked = since(project, then, app(route("dashboard", "user"), route("landing", path="/")))
    assert not of_type(checked, "guard_removed")


def test_a_librarys_view_does_not_tie_two_routes(project):
    urls = """
        from django.contrib.auth.decorators import login_required
        from django.urls import path
        from django.views.generic import TemplateView

        urlpatterns = [{}]
        """
    then = urls.format('path("team/", login_required(TemplateView.as_view(template_name="team.html")))')
    now = urls.format('path("about/", TemplateView.as_view(template_name="about.html"))')
    checked = since(project, {"urls.py": then}, {"urls.py": now})
    assert not of_type(checked, "guard_removed")
    assert [(each[0], each[-1]) for each in changes(checked)] == [("added", "/about/"), ("removed", "/team/")]


def test_added_and_removed_routes_are_listed_and_a_new_name_is_no_change(project, cli):
    then = app(route("old", "user"), route("kept"), route("list_", methods=["GET"]))
    now = app(route("new"), route("renamed", path="/kept"), route("list_", methods=["GET", "POST"]))
    assert changes(since(project, then, now)) == [
        ("added", "POST", "/list_"),
        ("added", "POST", "/new"),
        ("removed", "POST", "/old"),
    ]
    assert "This change adds 2 routes and removes 1 route:" in cli("check", "--since", "HEAD").out


def test_it_replays_without_the_repository(project, cli):
    checked = since(project, app(route("export", "user")), app(route("export")))
    project.commit()
    assert cli("replay", checked.request_id, "--format", "json").json["identical"]


def test_a_later_command_finds_it_and_a_rejection_covers_only_that_exposure(project, cli):
    def with_hook(check):
        return app(f"\n\n@app.before_request\ndef hook():\n    {check}\n", route("export"))

    then, now = (
        with_hook(f"if not current_user.{name}: abort(403)") for name in ("is_admin", "is_authenticated")
    )
    claim = only(since(project, then, now), "guard_removed")
    assert "Grounds" in cli("explain", claim.id).out
    assert cli("evidence", "add", "--claim", claim.id).status == 0
    assert cli("feedback", "reject", claim.id, "--why", "Every member may export.").status == 0
    assert only(project.run("check", since="HEAD"), "guard_removed").suppressed
    assert not only(project.write(with_hook("pass")).run("check", since="HEAD"), "guard_removed").suppressed


def test_it_speaks_for_the_missing_guard_until_it_is_set_aside(project):
    checked = since(project, {**STAFF_FILES, "app.py": GUARDED_STAFF}, STAFF_FILES)
    removal = only(checked, "guard_removed")
    assert only(checked, "missing_authentication").suppression_reason == f"Superseded by {removal.id}"
    assert removal.claimants == ["claimant:guard_removed", "claimant:missing_authentication"]
    project.run("feedback.reject", id=removal.id, why="It moves to the proxy.")
    assert not only(project.run("check", since="HEAD"), "missing_authentication").suppressed


def test_templates_choose_it_like_any_type(project):
    since(project, app(route("export", "user")), app(route("export")))
    assert not project.run("check", since="HEAD", template=["xss"]).claims
    assert only(project.run("check", since="HEAD", template=["guard_removed"]), "guard_removed")


@pytest.mark.parametrize(("example", "count"), [("bad", 1), ("good", 0)])
def test_the_examples_of_its_page(project, example, count):
    template = next(each for each in shipped_templates() if each.id == "guard_removed")
    then = template.bad.replace("def export", "@login_required\ndef export")
    checked = since(project, {"app.py": then}, {"app.py": getattr(template, example)})
    assert len(of_type(checked, "guard_removed")) == count
