"""What an earlier version wrote still means the same."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import jsonschema
import pytest

from lsp_server.claims.inputs import Query
from lsp_server.workspace.resources import shipped
from tests.history.databases import audit_url  # noqa: F401


def verdicts(envelope):
    return {claim["type"]: (claim["suppression_reason"] or "stands")[:8] for claim in envelope["claims"]}


def test_verdicts_baseline_claims_templates_and_policies(cli, version_1):
    done = cli("check", "--format", "json")
    assert done.err == ""
    assert verdicts(done.json) == {
        "command_injection": "Rejected",
        "code_injection": "Baseline",
        "missing_login": "stands",
        "password_leak": "stands",
        "sensitive_logging": "stands",
    }
    then = json.loads((version_1.root / "envelope.json").read_bytes())
    known = [claim for claim in done.json["claims"] if claim["type"] != "sensitive_logging"]
    assert {claim["id"] for claim in known} == {claim["id"] for claim in then["claims"]}
    assert "team_v1/LEAK" in [claim["advice"]["evidence_ref"] for claim in done.json["claims"]]


def test_evidence_flows_and_personal_state(cli, version_1):
    assert cli("evidence", "restore", "140").status == 0
    listed = cli("evidence", "list", "--format", "json").json
    assert (listed["flow"], listed["problems"]) == ("review-the-views", [])
    items = listed["evidence"]
    assert [item["state"] for item in items] == ["active", "active", "inactive", "draft", "active"]
    assert {item["anchor"]["status"] for item in items} == {"fresh"}
    assert (items[1]["depends_on"], items[0]["tags"]) == (["100"], ["logging"])
    assert items[0]["last_used"].startswith("2026-09-21")
    assert version_1.workspace.settings.test_command == ["pytest"]


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")
def test_signed_bundles_and_policies(cli, version_1):
    for words in (["verify", "build/bundle.json", "--fresh"], ["policy", "verify", "ctx/policy/team.json"]):
        done = cli(*words, "--allowed-signers", "allowed_signers", "--format", "json")
        assert (done.status, done.json["signer"]) == (0, "samples@example.com")
    assert "The password is logged" in cli("report").out


def test_envelopes_and_the_audit_log(cli, version_1):
    request_id = json.loads((version_1.root / "envelope.json").read_bytes())["request_id"]
    # The engine may have learnt since, so the replay must run but need not agree.
    assert cli("replay", request_id).status in (0, 1)
    assert cli("explain", request_id).status == 0
    assert cli("check", "--import", "envelope.json", "--fail-on", "never").status == 0


def test_an_agents_findings_and_proposals(cli, version_1):
    events = cli("feedback", "export", "--format", "json").json["events"]
    assert [event["reason"] for event in events if event["proposal"]] == ["The log is private."]
    inputs = version_1.session.checker.inputs(Query(personal=True))
    said = [claim.message for submission in inputs.submissions for claim in submission.claims]
    assert "Nothing records who calls it." in said


def load_log(workspace, url):
    """Puts the sample in place of the workspace's audit log."""
    samples, key = Path(__file__).parent / "formats/v1/logs", workspace.state_dir.name
    dump = (samples / ("postgres.sql" if url else "sqlite.sql")).read_text("utf-8")
    script = re.sub(r"workspace-[0-9a-f]{16}", key, dump)
    if url:
        import psycopg

        with psycopg.connect(url) as database:
            database.execute(script)
    else:
        (workspace.state_dir / "audit.sqlite3").unlink()
        with closing(sqlite3.connect(workspace.state_dir / "audit.sqlite3")) as database:
            database.executescript(script)
    return dump


def test_jobs_sessions_and_resume_tokens_in_either_database(cli, audit_url, version_1):  # noqa: F811
    dump = load_log(version_1.workspace, audit_url)
    job_id, session_id, token = (re.search(rf"'({kind}_\w+)'", dump)[1] for kind in ("job", "ses", "rt"))

    job = cli("jobs", "poll", job_id, "--format", "json").json["job"]
    assert (job["state"], verdicts(job["result"])["password_leak"]) == ("succeeded", "stands")
    assert cli("replay", job["result"]["request_id"]).status in (0, 1)
    assert job["result"]["request_id"] in cli("sessions", "show", session_id).out
    assert f"resume {token} --option lower" in cli("explain", token).out

    # The session still has the code, and the old tables take a new run.
    (version_1.root / "app.py").write_text("")
    spec = json.dumps({"intent": "analyze", "template_id": "password_leak"})
    now = cli("execute", "-", "--session-id", session_id, "--format", "json", stdin=spec).json
    assert verdicts(now)["password_leak"] == "stands"
    assert cli("replay", now["request_id"]).status == 0


@pytest.mark.parametrize(
    ("schema", "pattern"),
    [
        ("advice_policy", "ctx/policy/*.json"),
        ("baseline_entry", "ctx/baseline.jsonl"),
        ("bundle", "build/bundle.json"),
        ("person_claim", "ctx/claims/*.json"),
        ("result_envelope", "envelope.json"),
        ("verdict", "ctx/verdicts/*.json"),
    ],
)
def test_todays_schemas_accept_them(version_1, schema, pattern):
    (file,) = version_1.root.glob(pattern)
    rules = json.loads((shipped("schemas") / f"{schema}.schema.json").read_bytes())
    assert list(jsonschema.Draft202012Validator(rules).iter_errors(json.loads(file.read_bytes()))) == []
