"""`claimant routes`."""

from lsp_server import api
from tests.claims.routes.samples import INJECTION, app, only, route

EACH_KIND = app(
    route("wipe", "privileged"),
    route("profile", "user", methods=("GET", "POST")),
    route("sso", "unknown"),
    route("upload", body=INJECTION),
)
TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1z2A"


def test_routes_come_widest_first_with_their_guards_and_claims(project):
    project.write(EACH_KIND)
    listed = project.run("routes")
    assert [(each.label, each.exposure, [g.name for g in each.guards]) for each in listed.routes] == [
        ("POST /upload", "anonymous", []),
        ("POST /sso", "unknown", ["gatekeeper"]),
        ("GET, POST /profile", "user", ["login_required"]),
        ("POST /wipe", "privileged", ["admins_only"]),
    ]
    assert listed.routes[0].claims[0] == only(project.run("check")).id == listed.claims[0].id
    assert (
        listed.summary
        == "4 routes (anyone: 1, unknown access: 1, signed in: 1, privileged: 1) in 1 file analysed."
    )


def test_a_suppressed_claim_is_not_listed(project):
    project.write(app(route("upload", body=INJECTION)))
    project.run("feedback.reject", id=only(project.run("check")).id, why="Only a test rig runs it.")
    assert project.run("routes").routes[0].claims == []
    assert project.run("routes", no_repo_suppressions=True).routes[0].claims != []


def test_a_path_chooses_handlers_and_their_claims_may_be_anywhere(project):
    project.write(
        {
            **app("\nfrom shell import run\n", route("upload", body='run(request.form["line"])')),
            "shell.py": "import os\n\ndef run(line):\n    os.system(line)\n",
            "other.py": "from app import app\n" + route("status"),
        }
    )
    listed = project.run("routes", paths=["app.py"])
    assert [each.path for each in listed.routes] == ["/upload"]
    assert [claim.location.file_path for claim in listed.claims] == ["shell.py"]
    assert listed.summary.startswith("1 of 2 routes")


def test_the_text_groups_by_exposure_and_names_what_was_not_analysed(project, cli):
    project.write({**EACH_KIND, "broken.py": "def (:\n"})
    lines = [" ".join(line.split()) for line in cli("routes").out.splitlines()]
    headings = [line for line in lines if line.endswith("(1)")]
    assert headings == ["Anyone (1)", "Unknown access (1)", "Signed in (1)", "Privileged (1)"]
    assert lines[1].startswith("POST /upload app.upload app.py:")
    assert lines[2].startswith("claim critical command_injection (proven) app.py:")
    assert lines[lines.index("Privileged (1)") + 2] == "guards admins_only"
    assert lines[-1] == "Not analysed: 1 file did not parse (broken.py)."


def test_one_exposure_can_be_asked_for(project, cli):
    project.write(EACH_KIND)
    assert [
        each["path"] for each in cli("routes", "--exposure", "user", "--format", "json").json["routes"]
    ] == ["/profile"]
    assert api.run("routes", project.root, exposure="privileged")["routes"][0]["handler"] == "app.wipe"
    assert cli("routes", "--exposure", "admin").status == 2


def test_a_path_cannot_drive_the_terminal(project, cli):
    project.write(app(route("odd", path=r"/a\x1b[2J\nPrivileged (9)")))
    out = cli("routes").out
    assert r"/a\x1b[2J Privileged (9)" in out
    assert "\x1b" not in out


def test_a_secret_in_a_path_is_masked_wherever_the_route_is_named(project, cli):
    project.commit()
    hook = route("hook", body=INJECTION).replace('"/hook"', '"/hook/" + BOT_TOKEN')
    project.write(
        {**app("\nfrom keys import BOT_TOKEN\n", hook), "keys.py": 'BOT_TOKEN = "k3Zq9Xw2Lp7Vb4Nd"\n'}
    )
    project.write({"bot.py": "from app import app\n" + route("bot", path=f"/bot/{TOKEN}")})
    for command in (["routes"], ["check"], ["check", "--since", "HEAD"]):
        for form in ("text", "json"):
            out = cli(*command, "--format", form).out
            assert "/hook/********" in out
            assert "k3Zq9Xw2Lp7Vb4Nd" not in out
            assert TOKEN not in out
