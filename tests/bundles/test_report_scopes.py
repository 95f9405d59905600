"""A report that assembles its own bundle, of a flow or of the whole workspace."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lsp_server.contracts.errors import ClaimantError
from tests.bundles.pages import Page
from tests.claims.routes.samples import INJECTION, app, route, scan
from tests.signing.keys import Key, needs_ssh

SETTINGS = 'disable = ["missing_authentication", "missing_authorization", "csrf", "dead_code"]\n'
ROUTES = {"claimant.toml": SETTINGS} | app(
    route("run", body=INJECTION),
    route("calculate", "user", 'eval(request.form["sum"])'),
    route("leave", "privileged", 'return redirect(request.form["next"])'),
    route("idle", "unknown"),
)


def page_of(result):
    return Page(Path(result.output_path).read_text("utf-8"), result.format)


def id_of(project, claim_type):
    return next(claim.id for claim in project.run("check").claims if claim.type == claim_type)


def stored(project):
    files = [*(project.root / "ctx").rglob("*"), *(project.root / "build").glob("*")]
    return {file: file.read_bytes() for file in files if file.is_file()}


@pytest.mark.parametrize("form", ["md", "html"])
def test_a_workspace_report_needs_no_pins_and_says_who_can_reach_what(project, form):
    result = project.write(ROUTES).run("report", scope="workspace", format=form)
    assert result.output_path == str(project.root / "build" / "reports" / "workspace" / f"report.{form}")
    assert (result.signed, result.text) == (False, None)
    assert any("unsigned" in warning for warning in result.warnings)
    page = page_of(result)
    assert page.texts_of("h1") == ["Security review of project"]
    for part in (
        "Of these, anyone can reach 1 without signing in.",
        "Anyone, without signing in, through POST /run.",
        "Any signed-in user, through POST /calculate.",
        "through POST /leave. An outsider may also set it off",
        "The analysis found 4 routes",
    ):
        assert part in page.text
    assert "reachable without signing in through" not in page.text
    assert {"Critical 1 1 – 2 –", "Command injection 1 – – –"} <= set(page.rows)
    assert any(row.startswith("POST /idle Not established gatekeeper") for row in page.rows)
    assert str(project.root.parent) not in page.text + Path(result.bundle_path).read_text("utf-8")


def test_no_heading_or_link_is_an_id_and_every_link_leads_somewhere(shop):
    shop.run("flow.gather", claim=id_of(shop, "sql_injection"))
    for scope in ("flow", "workspace"):
        page = page_of(shop.run("report", scope=scope))
        for text in page.texts_of("h1", "h2", "h3", "h4", "h5", "a"):
            assert not re.search(r"\bc_[0-9a-f]|\bE\d|sql_injection|hardcoded_secret", text)
        anchors = {attributes.get("id") for _, attributes in page.tags}
        assert {attributes["href"][1:] for tag, attributes in page.tags if tag == "a"} <= anchors


def test_a_workspace_report_has_every_claim_whatever_the_budget_and_changes_nothing(shop):
    shop.run("flow.assemble")
    shop.write({"tool.py": ROUTES["app.py"], "claimant.toml": SETTINGS + "token_budget = 10"})
    shop.run("flow.create", title="Another matter")
    shop.run("evidence.add", source="tool.py::1,2", why="The imports of the tool")
    before = stored(shop)
    result = shop.run("report", scope="workspace")
    assert stored(shop) == before
    assert shop.run("evidence.list").flow == "another-matter"
    text = page_of(result).text
    standing = [claim for claim in shop.run("check").claims if not claim.suppressed]
    assert len(standing) == 5 and all(claim.id in text for claim in standing)
    assert "The reason for 100" in text and "The imports of the tool" in text and "Another matter" not in text
    assert shop.run("verify", bundle=result.bundle_path, fresh=True).ok


def test_a_flow_report_has_that_flow_alone(shop):
    shop.write(ROUTES | {"claimant.toml": SETTINGS + "token_budget = 10"}).run(
        "flow.create", title="Another matter"
    )
    result = shop.run("report", scope="flow", flow="fix-the-search")
    assert Path(result.bundle_path) == shop.root / "build/reports/flow-fix-the-search/bundle.json"
    text = page_of(result).text
    assert "Selected code: Fix the search" in text and "leaves out 3 findings in the rest" in text
    assert "Command injection" not in text and "/calculate" not in text
    with pytest.raises(ClaimantError, match="no active evidence"):
        shop.run("report", scope="flow")


def test_verdicts_and_what_was_set_aside_are_told_apart(project):
    project.write(app(route("run", body=INJECTION))).commit()
    project.git("config", "user.email", "ada@example.com")
    project.run("baseline")
    project.write(ROUTES)
    project.run("feedback.reject", id=id_of(project, "open_redirect"), why="The proxy rewrites it.")
    project.run("feedback.accept", id=id_of(project, "code_injection"), why="I ran it.")
    page = page_of(project.run("report", scope="workspace"))
    summary = page.between("The review has", "What to do first")
    assert summary.startswith(" 1 finding (1 critical).")
    assert "It should be fixed. 1 further finding was known before and remains unfixed" in summary
    assert re.search(r"Confirmed by ada@example.com on [\d-]+\. I ran it\.", page.text)
    assert "Command injection app.py:23 Anyone" in page.between("Known before", "Rejected by a reviewer")
    assert "The proxy rewrites it. Rejected by ada@example.com" in page.between(
        "Rejected by a reviewer", "How to"
    )
    masked = project.run("report", scope="workspace", mask_personal_data=True)
    assert "ada@" not in Path(masked.bundle_path).read_text("utf-8")


@pytest.mark.parametrize(
    ("pyproject", "name"),
    [
        ('[project]\nname = "corner-shop"', "corner-shop"),
        ('[tool.poetry]\nname = "verse"', "verse"),
        ("[project]\nname = 7", "project"),
        ("[project", "project"),
    ],
)
def test_the_project_is_named_by_its_pyproject_or_else_its_folder(project, pyproject, name):
    result = project.write({"pyproject.toml": pyproject}).run("report", scope="workspace")
    assert page_of(result).texts_of("h1") == [f"Security review of {name}"]


def test_a_templates_own_title_and_impact_travel_in_the_bundle(project, cli):
    template = """
        id = "token_leak"
        title = "Token in a log"
        impact = "Whoever reads the logs can sign in."
        [[source]]
        call = "vault.token"
        [[sink]]
        call = "audit.write"
        argument = 0
        """
    code = "import audit, vault\ndef note():\n    audit.write(vault.token())\n"
    result = project.write({"ctx/templates/leak.toml": template, "app.py": code}).run(
        "report", scope="workspace"
    )
    shutil.rmtree(project.root / "ctx")
    text = cli("report", result.bundle_path).out
    assert "1\\. Token in a log at" in text and "Whoever reads the logs can sign in." in text


def test_secrets_and_forbidden_files_stay_out(shop):
    shop.write(
        {"customers/app.py": ROUTES["app.py"], "claimant.toml": SETTINGS + 'forbidden_paths = ["customers/"]'}
    )
    shop.write({"more.py": 'API_SECRET = "Summer2019!x"\n'})
    shop.run("feedback.accept", id=id_of(shop, "sql_injection"), why="I signed in with Summer2019!x")
    result = shop.run("report", scope="workspace")
    written = "".join(file.read_text("utf-8") for file in Path(result.bundle_path).parent.iterdir())
    assert not re.search("hunter22|Summer2019|/calculate|customers/", written)
    assert "3 more findings stand in files that may not be quoted" in page_of(result).text


def test_a_refutation_does_not_repeat_a_secret_of_another_file(project):
    code = "import os\ndef _connect():\n    word = 'Summer2019x'\n    os.system('echo ' + word)\n"
    project.write({"app.py": code, "config.py": 'PASSWORD = "Summer2019x"\n'})
    result = project.run("report", scope="workspace", **scan(project))
    assert "Command injection app.py:4" in page_of(result).between(
        "Refuted by the analysis", "hold as long as"
    )
    assert "Summer2019" not in Path(result.bundle_path).read_text("utf-8")


@needs_ssh
@pytest.mark.skipif(sys.platform == "win32", reason="The commands are for a POSIX shell")
@pytest.mark.parametrize(("kind", "form"), [("ed25519", "html"), ("rsa", "md")])
def test_the_commands_in_a_report_verify_it_and_notice_a_change(project, tmp_path, kind, form):
    key = Key.made(tmp_path, kind=kind)
    result = project.write(ROUTES).run("report", scope="workspace", format=form, key=str(key.private))
    received = shutil.copytree(Path(result.bundle_path).parent, tmp_path / "received")
    fingerprint, save, stock, ours, digest, again = map(str.strip, page_of(result).texts_of("pre")[-6:])

    def run(command):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | {"PATH": path, "CLAIMANT_HOME": str(tmp_path / "client")}
        return subprocess.run(
            ["sh", "-c", command], cwd=received, env=environment, capture_output=True, text=True, check=False
        )

    assert result.signed and [run(command).returncode for command in (save, stock, ours, again)] == [0] * 4
    assert fingerprint in run(stock).stdout
    if form == "html":
        assert (received / "verified.html").read_bytes() == (received / "report.html").read_bytes()
    bundle = received / "bundle.json"
    assert next(iter(json.loads(bundle.read_bytes()).values())) == digest
    bundle.write_bytes(bundle.read_bytes().replace(b"critical", b"low"))
    assert all(run(command).returncode for command in (stock, ours, again))


def test_a_report_is_replayed_and_is_not_itself_analysed(project, cli, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    project.write(ROUTES)
    first, second = (project.run("report", scope="workspace", output="review.html") for _ in range(2))
    assert first.digest == second.digest and first.output_path == str(project.root / "review.html")
    assert cli("replay", second.request_id).status == 0


def test_a_report_of_an_earlier_bundle_is_pointed_out(project, cli):
    project.write(ROUTES).run("report", scope="workspace", format="md")
    project.write(app(route("run")))
    done = cli("report", "--scope", "workspace", "--no-sign")
    assert done.status == 0 and "report.md in that folder was made from an earlier bundle" in done.err


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ({"scope": "flow", "bundle": "build/bundle.json"}, "makes its own bundle"),
        ({"no_sign": True}, "Without a scope"),
        ({"scope": "workspace", "flow": "fix-the-search"}, "covers every flow"),
        ({"scope": "flow", "key": "k", "no_sign": True}, "contradict"),
        ({"scope": "workspace", "output": "build/bundle.json"}, "would replace a bundle"),
    ],
)
def test_contradictions_are_refused_before_anything_is_written(shop, arguments, problem):
    with pytest.raises(ClaimantError, match=problem):
        shop.run("report", **arguments)
    assert not (shop.root / "build").exists()


def test_a_summary_never_reads_as_clean_while_findings_are_withheld_or_known(project):
    project.write(
        {"private/app.py": ROUTES["app.py"], "claimant.toml": SETTINGS + 'forbidden_paths = ["private/"]'}
    )
    result = project.run("report", scope="workspace")
    assert "no findings that may be shown" in result.summary
    assert [one for one in result.warnings if one.startswith("The report leaves out 3 findings (")]
    assert re.search(
        r"no findings that may be shown\. The report leaves out 3 findings \(\d critical",
        page_of(result).text,
    )
    project.write({"claimant.toml": SETTINGS}).run("baseline")
    result = project.run("report", scope="workspace")
    assert "no new findings" in result.summary and "3 further findings" in " ".join(result.warnings)


def test_a_flows_slug_does_not_spell_a_secret_of_its_title(project):
    project.write({"app.py": "x = 1\n"}).run("flow.create", title="Key Zx9-Later-Secret-77q")
    project.write({"app.py": 'ADMIN_PASSWORD = "Zx9-Later-Secret-77q"\n'})
    project.run("evidence.add", source="app.py::1,1", why="It is here")
    folder = Path(project.run("report", scope="flow").bundle_path).parent
    written = folder.name + "".join(file.read_text("utf-8") for file in folder.iterdir())
    assert "later-secret" not in written.lower()
