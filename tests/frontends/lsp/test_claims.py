"""Other claimants, people's verdicts, hovers and quick fixes."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from lsprotocol import types

from lsp_server.contracts.callers import FrontEnd
from lsp_server.session import Session
from tests.claims.claimants.models import stand_in
from tests.claims.samples import HEADER, SHARING, UNSAFE
from tests.client import Client
from tests.frontends.lsp.editor import INJECTION, STORE, lines

pytestmark = pytest.mark.asyncio(loop_scope="session")

SHOP = Path(__file__).parents[3] / "examples/shop"
SINK = lines(6)

model = stand_in.model


def sarif(name, line):
    place = {"physicalLocation": {"artifactLocation": {"uri": name}, "region": {"startLine": line}}}
    result = {"ruleId": "G104", "message": {"text": "Errors unhandled"}, "locations": [place]}
    return json.dumps(
        {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "gosec"}}, "results": [result]}]}
    )


async def test_a_linters_false_alarm_is_refuted_and_its_true_one_joins_ours(plugin, project):
    shutil.copytree(SHOP, project.root, dirs_exist_ok=True)
    await plugin.enter(project.root)
    plugin.open("shop/reports.py")
    claims = await plugin.settle()

    (standing,) = [claim for claim in claims if not claim["suppressed"]]
    assert standing["claimants"] == ["claimant:sql_injection", "ruff:S608"]
    assert (plugin.codes("shop/catalogue.py"), plugin.codes("shop/reports.py")) == (["sql_injection"], [])
    hover = await plugin.hover("shop/reports.py", 7)
    assert "Refuted" in hover and "ruff:S608" in hover
    assert await plugin.hover("shop/reports.py", 1) is None


async def test_our_diagnostics_do_not_wait_for_a_tool_and_its_failure_is_said_once(plugin, project, tmp_path):
    release = tmp_path / "release"
    script = (
        f"import os, time\nwhile not os.path.exists({str(release)!r}): time.sleep(0.05)\nprint('nonsense')"
    )
    command = json.dumps([sys.executable, "-c", script])
    project.write({**INJECTION, "claimant.toml": f'tools = ["slow"]\n[tool_commands]\nslow = {command}'})
    project.run("trust")
    try:
        plugin.change_folders(added=[project.root])
        await plugin.until(lambda: plugin.codes("store.py") == ["sql_injection"])
        assert not plugin.messages
    finally:
        release.touch()
    await plugin.settle()
    plugin.open("store.py")
    plugin.save("store.py", STORE + "\n")
    await plugin.settle()
    (message,) = plugin.messages
    assert "slow" in message


async def test_an_imported_report_is_watched_and_follows_the_code(plugin, project):
    code = "package main\n\nfunc main() {\n\tos.Remove(path)\n}\n"
    await plugin.enter(project.write({"main.go": code, "claimant.toml": 'imports = ["*.sarif"]'}).root)
    project.write({"gosec.sarif": sarif("main.go", 4)})
    await plugin.until(lambda: plugin.codes("main.go") == ["gosec:G104"])
    plugin.open("main.go", "// A new first line.\n" + code)
    await plugin.settle()
    assert plugin.diagnostics("main.go")[0].range.start.line == 4
    (project.root / "gosec.sarif").unlink()
    await plugin.until(lambda: plugin.codes("main.go") == [])


async def test_an_agents_claim_appears_in_the_open_editor(puller, project):
    await puller.enter(project.write({"pay.py": "def pay(amount):\n    return amount - 1\n"}).root)
    finding = {
        "type": "off_by_one",
        "file_path": "pay.py",
        "start_line": 2,
        "quote": "amount - 1",
        "reason": "Short",
    }
    Client(Session(project.workspace, FrontEnd.MCP)).run("claims.submit", {"findings": [finding]})
    await puller.until(lambda: puller.diagnostics("pay.py"))
    assert puller.diagnostics("pay.py")[0].severity == types.DiagnosticSeverity.Hint


async def test_a_rejection_hides_a_claim_until_it_is_accepted(plugin, project):
    await plugin.enter(project.write(INJECTION).root)
    plugin.open("store.py")
    await plugin.run((await plugin.actions("store.py", SINK))["Reject claim…"], "Only staff reach this")
    await plugin.settle()
    assert plugin.codes("store.py") == []
    assert "Only staff reach this" in await plugin.hover("store.py", 6)
    assert len(plugin.messages) == 1

    await plugin.run((await plugin.actions("store.py", SINK))["Accept the rejected claim"])
    await plugin.settle()
    assert plugin.codes("store.py") == ["sql_injection"]


async def test_deferring_and_modifying_leave_a_claim_standing(plugin, project):
    await plugin.enter(project.write(INJECTION).root)
    plugin.open("store.py")
    actions = await plugin.actions("store.py", SINK)
    await plugin.run(actions["Defer claim"])
    await plugin.run(actions["Change claim's severity…"], "low", "Behind the VPN")
    await plugin.settle()
    assert [one.severity for one in plugin.diagnostics("store.py")] == [types.DiagnosticSeverity.Information]


async def test_an_editor_without_prompts_rejects_by_choosing_a_reason(stranger, project):
    await stranger.enter(project.write(INJECTION).root)
    stranger.open("store.py")
    await stranger.run((await stranger.actions("store.py", SINK))["Reject claim: The input is trusted"])
    (claim,) = await stranger.settle()
    assert "The input is trusted" in claim["suppression_reason"]
    assert not stranger.questions


async def test_two_claims_of_one_type_on_a_line_have_actions_of_their_own(plugin, project):
    twins = (
        'from flask import request\ndef f():\n    return eval(request.args["a"]), eval(request.args["b"])\n'
    )
    await plugin.enter(project.write({"twins.py": twins}).root)
    plugin.open("twins.py")
    actions = await plugin.actions("twins.py", lines(3))
    await plugin.run(actions["Reject claim… (Code injection at 3:37)"], "Only staff set b")
    evals = [claim for claim in await plugin.settle() if claim["type"] == "code_injection"]
    assert [claim["suppressed"] for claim in evals] == [False, True]


async def test_a_verdict_refers_to_a_run_that_can_be_replayed(plugin, project):
    await plugin.enter(project.write(INJECTION).root)
    (claim,) = await plugin.settle()
    event = (await plugin.command("feedback.accept", id=claim["id"]))["event"]
    project.write({"views.py": ""})
    assert project.run("replay", request_id=event["request_id"]).exit_status() == 0


async def test_a_persons_own_claim_on_any_language_is_a_diagnostic(plugin, project):
    await plugin.enter(project.write({"deploy.sh": "set -e\nrm -rf $DIR/\n"}).root)
    plugin.open("deploy.sh")
    action = (await plugin.actions("deploy.sh", lines(2)))["Record a claim on the selection…"]
    await plugin.run(action, "DIR may be empty", "high")
    await plugin.settle()
    (diagnostic,) = plugin.diagnostics("deploy.sh")
    assert (diagnostic.range.start.line, diagnostic.severity) == (1, types.DiagnosticSeverity.Warning)
    assert "DIR may be empty" in diagnostic.message


async def test_the_quick_fix_is_a_versioned_edit_that_clears_the_claim(puller, project):
    await puller.enter(project.write(INJECTION).root)
    puller.open("store.py")
    version = puller.edit("store.py", "# 😀\n" + STORE.replace("products", "😀"))
    actions = await puller.menu("store.py", lines(7), only=["quickfix"])
    assert {action.kind for action in actions.values()} == {"quickfix"}

    ((change,),) = [action.edit.document_changes for action in actions.values() if action.edit]
    assert change.text_document.version == version
    for edit in reversed(change.edits):
        puller.edit("store.py", edit.new_text, at=edit.range)
    assert [claim for claim in await puller.settle() if not claim["suppressed"]] == []
    assert "Not analysed" not in puller.log


async def test_a_policy_with_a_wrong_digest_is_marked(plugin, project):
    shipped = json.loads((SHOP.parents[1] / "policy/claim_advice.json").read_bytes())
    await plugin.enter(project.write({"ctx/policy/team.json": json.dumps(shipped, indent=1)}).root)
    plugin.open("ctx/policy/team.json")
    await plugin.settle()
    assert not [one for one in plugin.diagnostics("ctx/policy/team.json") if one.severity == 1]
    plugin.edit("ctx/policy/team.json", json.dumps(shipped | {"policy_signature": "0" * 64}, indent=1))
    await plugin.settle()
    errors = [one for one in plugin.diagnostics("ctx/policy/team.json") if one.severity == 1]
    assert any(error.code == "policy" and "digest" in error.message for error in errors)


async def test_the_review_action_shows_a_models_finding(plugin, project, model):
    finding = {
        "type": "off_by_one",
        "file_path": "pay.py",
        "start_line": 2,
        "quote": "amount - 1",
        "reason": "Short",
    }
    model.answers.append(stand_in.says({"findings": [finding]}))
    project.write({"pay.py": "def pay(amount):\n    return amount - 1\n"})
    project.write({"claimant.toml": f'model_url = "{model.url}"'}).run("trust")
    await plugin.enter(project.root)
    plugin.open("pay.py")
    await plugin.run((await plugin.actions("pay.py", lines(1)))["Review this file with a model"])
    await plugin.settle()
    assert "Short" in plugin.diagnostics("pay.py")[0].message


async def test_claims_with_one_cause_are_listed_together_and_judged_together(plugin, project):
    await plugin.enter(project.write({"app.py": HEADER + SHARING + UNSAFE}).root)
    plugin.open("app.py")
    await plugin.settle()
    (listing,) = (await plugin.request("claimant/claims", {"wait": True}))["workspaces"]
    line_of = {claim["id"]: claim["location"]["start_line"] for claim in listing["claims"]}
    assert [line_of[name] for name in listing["order"]] == [15, 14, 16, 24]
    assert [group["claim_ids"] for group in listing["groups"]] == [listing["order"][:3]]
    assert "shared with 2 other claims" in await plugin.hover("app.py", 14)
    assert not any("cause" in title for title in await plugin.actions("app.py", lines(24)))

    actions = await plugin.actions("app.py", lines(14))
    await plugin.run(actions["Reject all 3 claims with this cause…"], "Only staff reach this")
    await plugin.settle()
    assert plugin.codes("app.py") == ["sql_injection"]
    assert plugin.messages == ["Rejected 3 claims. Each is set aside until the code on its paths changes."]
