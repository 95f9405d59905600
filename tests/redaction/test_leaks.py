"""Through the command line: nothing that is stored, printed or exported depends on a secret."""

import json
import re
import shutil

import pytest

from lsp_server.contracts.errors import ClaimantError
from tests.benchmarks.reformatting import STYLES, formatted

APP = """
import os
from flask import request

DB_PASSWORD = "{0}"
JWT_KEY = "{1}"
PORT = 80


def run():
    log("{0}")
    os.system("tool --password={1} " + request.args["a"])


def twin():
    connect(password="{0}").run(eval(request.args["b"]))
    connect(password="{1}").run(eval(request.args["b"]))
"""
# What differs from run to run.
RANDOM = re.compile(r'(req|fb)_\w{16}|\bu[0-9a-f]{12}|_[0-9a-f]{4}\.evid|_[0-9a-f]{4}"|time_ms": [\d.]+')
VALUE = "Xk3m" + "plain"


def claims(cli, *options):
    return cli("check", "--format", "json", *options).json["claims"]


def files(root, *folders):
    found = sorted(file for folder in folders for file in (root / folder).rglob("*") if file.is_file())
    return "\n".join(f"{file.name}\n{file.read_text('utf-8')}" for file in found)


def test_every_output_is_the_same_for_other_secrets(cli, project, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1790000000")

    def outputs(*secrets):
        for folder in ("ctx", "build"):
            shutil.rmtree(project.root / folder, ignore_errors=True)
        project.write({"app.py": APP.format(*secrets)})
        ids = [claim["id"] for claim in claims(cli)]
        why = f"Since {secrets[0]} is for tests"
        commands = [
            *(["check", "--format", form] for form in ("text", "json", "sarif")),
            ["flow", "create", "Review", "--request", why],
            ["feedback", "reject", ids[0], "--why", why],
            ["feedback", "modify", ids[-1], "--severity", "low", "--why", why],
            ["claims", "add", "app.py:6", "--why", why],
            ["baseline"],
            *(["e", "add", f"app.py{place}", "--why", why] for place in ("", ":5", ":6", ":10", ":15")),
            ["e", "add", "--claim", ids[0]],
            ["e", "list", "--format", "json"],
            ["explain", ids[0], "--format", "json"],
            ["check", "--show-suppressed"],
            ["flow", "assemble", "--no-sign"],
            ["report"],
            ["feedback", "export"],
        ]
        done = [cli(*command) for command in commands]
        assert all(each.status < 2 for each in done), done
        text = "".join(each.out + each.err for each in done) + files(project.root, "ctx", "build")
        assert not any(secret in text for secret in secrets)
        return RANDOM.sub("", re.sub(r'"last_used": [^,]*|"score": [^,]*', "", text))

    first = outputs("Summer2019", "Winter2020")
    assert outputs("Autumn2020-and-more", "Spring2021!x") == first


def test_ids_do_not_show_that_two_secrets_are_equal(cli, project):
    def ids(*secrets):
        project.write({"app.py": APP.format(*secrets)})
        return [claim["id"] for claim in claims(cli) if claim["location"]["start_line"] != 5]

    assert ids("Summer2019", "Summer2019") == ids("Summer2019", "Winter2020")


def test_a_new_secret_does_not_take_an_old_ones_place_in_the_baseline(cli, project):
    project.write({"app.py": 'DB_PASSWORD = "Summer2019"\n'})
    cli("baseline")
    project.write({"app.py": 'MAIL_PASSWORD = "Winter2020"\nDB_PASSWORD = "Summer2019"\n'})
    assert [claim["suppressed"] for claim in claims(cli)] == [False, True]


def test_a_providers_key_does_not_inherit_a_placeholders_rejection(cli, project):
    project.write({"app.py": 'API_TOKEN = "made-up-1"\n'})
    cli("feedback", "reject", claims(cli)[0]["id"], "--why", "Made up.")
    project.write({"app.py": f'API_TOKEN = "ghp_{"a1B2" * 9}"\n'})
    assert [claim["suppressed"] for claim in claims(cli)] == [False]


def test_a_reason_may_quote_a_plain_word_or_another_files_secret(cli, project):
    project.write(
        {"app.py": 'PASSWORD = "swordfish"\n', ".env": "DB_PASS=Winter2020\n", ".gitignore": ".env\n"}
    )
    done = cli("feedback", "reject", claims(cli)[0]["id"], "--why", "swordfish is a demo, unlike Winter2020.")
    assert "stored masked" in done.out
    assert "******** is a demo, unlike ********." in files(project.root, "ctx")


def report(project, tool, rule, snippet, message="A secret.", columns=(9, 17), path="conf.yml"):
    region = {
        "startLine": 1,
        "startColumn": columns[0],
        "endColumn": columns[1],
        "snippet": {"text": snippet},
    }
    place = {"physicalLocation": {"artifactLocation": {"uri": path}, "region": region}}
    result = {"ruleId": rule, "message": {"text": message}, "locations": [place]}
    run = {"tool": {"driver": {"name": tool}}, "results": [result]}
    file = project.root.parent / "report.sarif"
    file.write_text(json.dumps({"version": "2.1.0", "runs": [run]}))
    return file


@pytest.mark.parametrize(
    ("tool", "rule"),
    [
        ("Gitleaks", "generic-api-key"),
        ("TruffleHog", "Postgres"),
        ("detect-secrets", "Base64HighEntropyString"),
        ("Semgrep OSS", "generic.secrets.security.detected-generic-secret"),
    ],
)
@pytest.mark.parametrize("snippet", ["REDACTED", "Xk3*******", VALUE, f"OPENER: {VALUE}", ""])
def test_a_scanners_finding_stands_and_its_secret_stays_masked(cli, project, tool, rule, snippet):
    project.write({"conf.yml": f"OPENER: {VALUE}\nPORT: 80\n"})
    done = cli(
        "check", "--import", report(project, tool, rule, snippet, f"Found {VALUE}."), "--format", "json"
    )
    assert [(claim["type"], claim["suppressed"]) for claim in done.json["claims"]] == [
        ("hardcoded_secret", False)
    ]
    assert done.json["evidences"][0]["content"] == "OPENER: ********"
    assert VALUE not in done.out


def test_an_outdated_findings_message_is_masked_too(cli, project):
    project.write({"app.py": "x = 1\n"})
    file = report(
        project, "Bandit", "B105", "p = 'letmein'", "Possible hardcoded password: 'letmein'", path="app.py"
    )
    (claim,) = claims(cli, "--import", file)
    assert (claim["suppression_reason"][:8], claim["location"]["end_col"]) == ("Outdated", 0)
    assert claim["message"] == "Possible hardcoded password: '********'"


def test_what_a_report_showed_stays_masked_without_the_report(cli, project, monkeypatch, tmp_path):
    project.write({"conf.yml": "OPENER: swordfish\nPORT: 80\n"})
    cli("check", "--import", report(project, "gitleaks", "generic-api-key", "REDACTED"))
    project.write({"conf.yml": "# Moved\nOPENER: swordfish  # and edited\nPORT: 80\n"})
    assert cli("e", "add", "conf.yml", "--why", "swordfish opens it").status == 0
    assert "swordfish" not in files(project.root, "ctx")

    monkeypatch.setenv("CLAIMANT_HOME", str(tmp_path / "a colleague"))
    project.write({"conf.yml": "# Moved\nOPENER: marlinspike  # and edited\nPORT: 81\n"})
    prompt = cli("flow", "assemble", "--to", "stdout").out
    assert cli("e", "refresh", "--accept").status == 0
    assert "PORT: 81" in prompt
    assert "marlinspike" not in prompt + files(project.root, "ctx")


def test_a_persons_claim_of_a_secret_is_taken_at_its_word(cli, project):
    project.write({"app.py": 'open_door("swordfish")\n'})
    cli("claims", "add", "app.py:1", "--cwe", "798", "--why", "swordfish opens the door")
    cli("e", "add", "app.py", "--why", "The door")
    assert files(project.root, "ctx").count("********") == 3


def test_a_snapshots_id_leaves_out_a_secret_that_was_only_reported(cli, project):
    def ids(secret):
        shutil.rmtree(project.root / "ctx", ignore_errors=True)
        project.write({"app.py": f'door("{secret}")\n'})
        checked = cli(
            "check",
            "--import",
            report(project, "gitleaks", "a", "", columns=(7, 9), path="app.py"),
            "--format",
            "json",
        )
        cli("e", "add", "app.py", "--why", "The door")
        cli("flow", "assemble", "--no-sign")
        scope = {"repo_id": ".", "snapshot_id": checked.json["metrics"]["snapshot_id"]}
        spec = json.dumps({"intent": "analyze", "template_id": "xss", "scope": scope})
        again = cli("execute", "-", "--format", "json", stdin=spec)
        assert (again.status, cli("replay", checked.json["request_id"]).status) == (0, 0)
        return set(re.findall(r"snap:\w+", checked.out + again.out + files(project.root, "build")))

    assert len(ids("swordfish") | ids("marlinspike")) == 1


def test_another_claims_id_leaves_it_out_too_and_its_verdict_stays(cli, project):
    code = 'os.system("door {} " + request.args["a"])\nimport os\nfrom flask import request\n'

    def injection(secret):
        project.write({"app.py": code.format(secret)})
        cli("check", "--import", report(project, "gitleaks", "a", "", columns=(17, 20), path="app.py"))
        return claims(cli)[0]

    assert injection("k9melon42")["id"] == injection("z7pear1993tree")["id"]
    project.write({"app.py": code.format("q2plum77")})
    cli("feedback", "reject", claims(cli)[0]["id"], "--why", "Staff only.")
    assert injection("q2plum77")["suppressed"]


def test_a_masked_pin_follows_a_new_secret_but_not_new_code(cli, project):
    def states():
        (item,) = cli("e", "list", "--format", "json").json["evidence"]
        return item["anchor"]["status"], cli("verify", "--fresh").status

    project.write({"app.py": 'HOST = "db"\nPASSWORD = (\n    "Summer2019"\n)\nNAME = (\n    "shop"\n)\n'})
    cli("e", "add", "app.py:3", "--why", "The value alone")
    cli("flow", "assemble", "--no-sign")
    code = (project.root / "app.py").read_text()
    project.write({"app.py": code.replace("Summer2019", "A-longer-one-2020")})
    assert states() == ("fresh", 0)
    project.write({"app.py": code.replace("Summer2019", 'a" + run() + "b')})
    assert states()[0] != "fresh"


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize("command", [("e", "add"), ("e", "draft"), ("claims", "add")])
def test_an_ignored_files_text_is_copied_only_on_request(cli, project, command, in_git):
    project.write({".gitignore": "local/\n", "local/notes.py": "customer = 'Acme'\n"})
    if in_git:
        project.commit()
    refused = cli(*command, "local/notes.py", "--why", "Notes")
    assert (refused.status, "--include-ignored" in refused.err) == (2, True)
    assert "Acme" not in files(project.root, "ctx")
    assert (
        cli(*command, "local/notes.py", "--why", "Notes", "--store", project.root.parent / "store").status
        == 0
    )
    assert cli(*command, "local/notes.py", "--why", "Notes", "--include-ignored").status == 0
    assert "Acme" in files(project.root, "ctx")


def test_an_agent_cannot_let_it_in(project):
    project.write({".gitignore": "notes.py\n", "notes.py": "customer = 'Acme'\n"})
    agent = project.agent
    with pytest.raises(ClaimantError, match="git ignores"):
        agent.run("evidence.add", {"source": "notes.py", "why": "Notes", "include_ignored": True})


def test_refresh_copies_nothing_new_from_a_file_that_has_become_ignored(cli, project):
    project.write({"notes.py": "customer = 'Acme'\nport = 80\n"})
    cli("e", "add", "notes.py", "--why", "Notes")
    project.write({".gitignore": "notes.py\n", "notes.py": "customer = 'Initech'\nport = 80\n"})
    assert "--include-ignored" in cli("e", "refresh", "--accept").err
    assert "Initech" not in files(project.root, "ctx")
    cli("e", "update", "100", "--source", "notes.py", "--include-ignored")
    project.write({"notes.py": "customer = 'Hooli'\nport = 80\n"})
    cli("e", "refresh", "--accept")
    assert "Hooli" in files(project.root, "ctx")


def test_an_error_does_not_quote_a_secret(cli, project):
    assert "password=********" in cli("e", "add", "password=Summer2019", "--why", "Pasted").err


@pytest.mark.parametrize("verb", ["defer", "accept"])
def test_a_later_verdict_keeps_the_severity_that_was_set(cli, project, verb):
    project.write({"app.py": APP.format("a", "b")})
    claim = next(claim for claim in claims(cli) if claim["type"] == "command_injection")
    cli("feedback", "modify", claim["id"], "--severity", "info", "--why", "Staff only.")
    for _ in range(2):
        assert cli("feedback", verb, claim["id"]).status == 0
    assert [each["severity"] for each in claims(cli) if each["id"] == claim["id"]] == ["info"]

    # What was set for other code does not come back with a new verdict.
    project.write({"app.py": APP.format("a", "b").replace("def run():", "@public\ndef run():")})
    cli("feedback", verb, claim["id"])
    assert [each["severity"] for each in claims(cli) if each["id"] == claim["id"]] == [claim["severity"]]


UNFORMATTED = """
import os
from flask import request
LIMIT = 0XFF; SCALE = 1E3
def f(settings, password = 'Summer2019'):
    name = (request.args ['a'])
    if settings.commands_are_enabled and len(name) < LIMIT * SCALE: os.system('ls ' '-l ' + name)
    os.system(f'cat {name+"x"} ' 'and a long tail that makes this line wrap when it is formatted',)
    os.system('rm ' + name)
    os.system("rm " + name)
    connect(password='Sum' 'mer2020')
"""


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("decision", ["Rejected", "Baseline"])
def test_decisions_survive_a_formatter(cli, project, style, decision):
    project.write({"app.py": UNFORMATTED})
    found = claims(cli)
    assert len(found) >= 5 and not any(claim["suppressed"] for claim in found)
    for command in (
        [["baseline"]]
        if decision == "Baseline"
        else [["feedback", "reject", c["id"], "--why", "Safe."] for c in found]
    ):
        assert cli(*command).status == 0
    project.write({"app.py": formatted(UNFORMATTED, style)})
    assert [(claim["suppression_reason"] or "")[:8] for claim in claims(cli)] == [decision] * len(found)


def test_a_secret_typed_into_an_evidence_file_is_not_shown_and_refresh_masks_it(cli, project):
    project.write({"app.py": "x = 1\n", "settings.py": 'PASSWORD = "Summer2019"\n'})
    cli("e", "add", "app.py", "--why", "Reason")
    (file,) = (project.root / "ctx/evidence").glob("*.md")
    file.write_text(file.read_text().replace("Reason", "Log in with Summer2019"))
    for command in (["list"], ["why", "100"], ["context", "100"]):
        assert "Log in with ********" in cli("e", *command, "--format", "json").out
    cli("e", "refresh")
    assert "Summer2019" not in files(project.root, "ctx")
