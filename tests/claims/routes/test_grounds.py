"""A claim's grounds are shown and pinned with it, and no decision depends on them."""

import json

import pytest

from lsp_server.claims.hover import ClaimHover
from lsp_server.claims.inputs import Query
from tests.claims.routes.samples import STAFF, STAFF_FILES, only


@pytest.fixture
def claim(project):
    return only(project.write(STAFF_FILES).run("check"), "missing_authentication")


@pytest.fixture
def grounds(project, claim):
    found = project.session.checker.check(Query()).grounds(claim.id)
    assert found
    return found


def test_they_are_evidence_on_no_path(project, claim, grounds):
    evidences = [each for each in project.run("check").evidences if each.claim_ids == [claim.id]]
    assert [(each.location.span, each.note) for each in evidences[1:]] == [(g.span, g.note) for g in grounds]
    assert {(each.kind, each.path_index) for each in evidences} == {("code_snippet", None)}
    assert "reachable" not in claim.message.partition("; ")[2]


def test_every_view_of_the_claim_has_them(project, cli, claim, grounds):
    note, line = grounds[0].note, grounds[0].span.start_line
    assert f"grounds app.py:{line}: {note}" in " ".join(cli("check").out.split())
    assert note in cli("explain", claim.id).out.partition("Grounds")[2]
    assert (
        f"app.py:{line}"
        in ClaimHover(project.session.checker.check(Query())).describe(claim).partition("Grounds")[2]
    )
    (found,) = cli("check", "--format", "sarif").json["runs"][0]["results"]
    assert [each["message"]["text"] for each in found["relatedLocations"]] == [each.note for each in grounds]
    assert "codeFlows" not in found


def test_a_changed_sibling_does_not_lapse_a_rejection(project, claim):
    project.run("feedback.reject", id=claim.id, why="The proxy checks it.")
    project.write({"app.py": STAFF.replace("def add", "def create").replace("/rename", "/retitle")})
    assert only(project.run("check"), "missing_authentication").suppression_reason.startswith("Rejected")


def test_they_are_pinned_once_and_the_claim_does_not_depend_on_them(project, claim, grounds):
    first, *others = project.run("evidence.add", claim=claim.id).evidence
    assert [item.anchor.start_line for item in others] == [each.span.start_line for each in grounds]
    assert all(item.relates_to == [first.evidence_id] for item in others)
    assert first.depends_on == []
    assert "already pinned" in project.run("evidence.add", claim=claim.id).message
    assert len(project.run("evidence.list").evidence) == 1 + len(grounds)


def test_a_bundle_has_them_and_the_routes_of_its_files(project, cli, claim, grounds):
    project.write(
        {"other.py": "from app import app\n\n@app.get('/unpinned')\ndef other():\n    return 'ok'\n"}
    )
    project.run("evidence.add", claim=claim.id)
    assembled = project.run("flow.assemble")
    bundle = (project.root / "build/bundle.json").read_text()
    payload = next(each["payload"] for each in json.loads(bundle)["sections"] if each["type"] == "claims")
    assert [each["note"] for each in payload["claims"][0]["grounds"]] == [each.note for each in grounds]
    assert [each["path"] for each in payload["routes"]] == [
        "/staff/purge",
        "/staff/add",
        "/staff/drop",
        "/staff/rename",
    ]
    assert (payload["routes"][0]["claim_ids"], payload["routes_elsewhere"]) == ([claim.id], 1)
    assert "/unpinned" not in bundle
    assert "| `POST /staff/add` | Privileged users | admins_only |" in cli("report").out
    assert "purge</code></td><td>Anyone</td>" in cli("report", "--format", "html").out
    assert cli("replay", assembled.request_id).status == 0


def test_a_bundle_without_code_has_no_paths(project, claim):
    project.run("evidence.add", source="app.py::1,2", why="The imports.")
    project.run("flow.assemble", evidence_mode="ref_only")
    assert "/staff/" not in (project.root / "build/bundle.json").read_text()


def test_a_secret_in_a_siblings_path_is_masked(project, cli):
    code = "from keys import HOOK_TOKEN\n" + STAFF.replace('"/add"', '"/add/" + HOOK_TOKEN')
    project.write({**STAFF_FILES, "app.py": code, "keys.py": 'HOOK_TOKEN = "k3Zq9Xw2Lp7Vb4Nd"\n'})
    only_this = ("--template", "missing_authentication")
    claim_id = cli("check", *only_this, "--format", "json").json["claims"][0]["id"]
    shown = [cli("check", *only_this).out, cli("explain", claim_id).out]
    project.run("evidence.add", claim=claim_id)
    project.run("flow.assemble")
    pinned = "".join(file.name + file.read_text() for file in project.root.glob("ctx/evidence/*.md"))
    for text in (*shown, pinned, (project.root / "build/bundle.json").read_text()):
        assert "/add/********" in text
        assert "k3zq9xw2lp7vb4nd" not in text.lower()
