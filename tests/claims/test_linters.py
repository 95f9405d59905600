"""With Ruff and Bandit, one rule on one place is one claim, and what is expected in tests is set aside."""

import pytest

BOTH = ["ruff", "bandit"]
FINDINGS = {
    "101": "assert x",
    "103": "os.chmod(\n    x,\n    0o777,\n)",
    "104": 'serve("0.0.0.0")',
    "105": 'x["password_status"] = "success"',
    "106": 'login(\n    password="ab",\n)',
    "108": 'save("/tmp/a")',
    "110": "try:\n    go()\nexcept Exception:\n    pass",
    "113": "requests.get(\n    x\n).json()",
    "314": "xml.etree.ElementTree.fromstring(x)",
    "607": 'subprocess.Popen(\n    ["tool", x]\n)',
    "608": 'x.run(f"SELECT a FROM {x}")',
    "701": "jinja2.Environment(\n    trim_blocks=True\n)",
}
IMPORTS = "import jinja2, os, requests, subprocess, xml.etree.ElementTree\n"


def claims_of(project, rule, tools):
    claims = project.run("check", with_=tools).claims
    return [claim for claim in claims if any(name.endswith(rule) for name in claim.claimants)]


def standing(project, rule, tools=BOTH):
    return [claim for claim in claims_of(project, rule, tools) if not claim.suppressed]


@pytest.fixture(params=FINDINGS)
def rule(request, project):
    project.write({"app.py": f"{IMPORTS}{FINDINGS[request.param]}\n{FINDINGS[request.param]}\n"})
    return request.param


@pytest.mark.parametrize("judged_with", [["ruff"], ["bandit"], BOTH], ids="+".join)
def test_a_rejection_holds_for_both_tools_and_for_ruff_alone(project, cli, rule, judged_with):
    first, _ = standing(project, rule, judged_with)
    assert cli("feedback", "reject", first.id, "--why", "Harmless.").status == 0
    [left] = standing(project, rule)
    assert left.claimants == [f"bandit:B{rule}", f"ruff:S{rule}"]
    assert left.location.start_line > first.location.end_line
    [alone] = standing(project, rule, ["ruff"])
    assert alone.location.start_line > first.location.end_line


def test_a_baseline_has_one_entry_for_a_pair_and_holds_for_either_tool(project, rule):
    project.run("baseline", with_=BOTH)
    assert (project.root / "ctx/baseline.jsonl").read_text("utf-8").count(f'{rule}","basis"') == 2
    assert not any(standing(project, rule, tools) for tools in (["ruff"], ["bandit"], BOTH))


def test_findings_on_two_calls_of_one_line_stay_apart(project):
    project.write({"app.py": f"{IMPORTS}requests.get(requests.get(x).text)\n"})
    assert [len(claim.claimants) for claim in standing(project, "113")] == [2, 2]


def test_a_comment_for_one_tool_leaves_the_other_tools_finding(project):
    project.write({"app.py": "assert a  # nosec\nassert b  # noqa: S101\n"})
    assert [claim.claimants for claim in standing(project, "101")] == [["ruff:S101"], ["bandit:B101"]]


@pytest.mark.parametrize("name", ["ruff:S101", "bandit:B101"])
def test_our_own_comment_may_name_either_rule(project, name):
    project.write({"app.py": f"assert a  # claimant: ignore[{name}] It narrows a type.\nassert b\n"})
    assert [claim.location.start_line for claim in standing(project, "101")] == [2]


IN_A_TEST = 'assert login(password="ab")\nsecret = "ab"\ndef user(password="ab"): ...\n'


def test_secrets_and_asserts_in_tests_are_set_aside_until_asked_for(project):
    project.write({"tests/test_app.py": IN_A_TEST})
    reasons = [claim.suppression_reason for claim in project.run("check", with_=BOTH).claims]
    assert reasons == ["Ignored: it is expected in a test"] * 8
    project.write({"claimant.toml": "include_test_findings = true\n"})
    assert [len(claim.claimants) for claim in standing(project, "")] == [2] * 4


def test_they_stand_outside_tests_and_so_do_other_rules_inside(project):
    project.write({"contest.py": IN_A_TEST, "tests/test_app.py": 'save("/tmp/a")\n'})
    assert len(standing(project, "")) == 5


@pytest.mark.parametrize("target", ["token", 'settings["token"]'])
def test_a_providers_key_in_a_test_stands(project, target):
    key = "ghp_" + "R4nd0mT0k3nV4lu3x9Qw7Er5Ty3Ui1Op8As6"
    project.write({"tests/test_app.py": f'{target} = "{key}"\n'})
    [claim] = standing(project, "")
    assert claim.claimants[-2:] == ["bandit:B105", "ruff:S105"]


def test_a_finding_that_a_person_accepted_stands_in_a_test(project, cli):
    project.write({"tests/test_app.py": IN_A_TEST, "claimant.toml": "include_test_findings = true\n"})
    [claim] = standing(project, "105")
    assert cli("feedback", "accept", claim.id).status == 0
    project.write({"claimant.toml": ""})
    assert [each.id for each in standing(project, "")] == [claim.id]
