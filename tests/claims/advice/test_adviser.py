import json
import tomllib

import pytest

from lsp_server.claims.advice.adviser import Adviser, is_policy_path, read_policies
from lsp_server.claims.advice.seal import sealed
from lsp_server.workspace.resources import shipped
from tests.claims.advice.samples import claim, policy, rule

TEAM = policy(rule("OURS", {"type": ["sql_injection"], "folders": ["app"]}, "Use app.db.query."))


@pytest.mark.parametrize(
    ("claim_type", "sink", "words"),
    [
        ("sql_injection", "sqlite3.Cursor.execute", "?"),
        ("sql_injection", "psycopg2.extensions.cursor.execute", "%s"),
        ("sql_injection", "asyncpg.Connection.fetch", "$1"),
        ("sql_injection", "", "bound parameter"),
        ("command_injection", "os.system", "subprocess.run"),
        ("unsafe_deserialization", "yaml.load", "safe_load"),
        ("unsafe_deserialization", "pickle.loads", "HMAC"),
    ],
)
def test_advice_fits_the_type_and_the_library(claim_type, sink, words):
    assert words in Adviser.of({}).advise(claim(claim_type), sink).advice


def test_every_type_that_a_tool_can_map_to_has_advice():
    types = tomllib.loads((shipped("policy") / "tool_rules.toml").read_text("utf-8"))["types"]
    assert [name for name in types if not Adviser.of({}).advise(claim(name)).matched_policy_id] == []


def test_findings_with_no_type_go_by_rule_then_by_cwe():
    advise = Adviser.of({}).advise
    assert advise(claim("ruff:S113", claimant="ruff:S113")).matched_policy_id == "NO_TIMEOUT"
    assert advise(claim("codeql:csrf", cwe=352)).matched_policy_id == "CWE_CSRF"
    assert advise(claim("lint:odd")).evidence_ref == "claim_advice_v1/fallback"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_teams_rules_go_in_front(project, encoding):
    project.write({"ctx/policy/team.json": TEAM.replace("\n", "\r\n").encode(encoding)})
    adviser = Adviser.load(project.workspace)
    assert adviser.advise(claim("sql_injection")).evidence_ref == "team_v1/OURS"
    assert adviser.advise(claim("sql_injection", file_path="apple/db.py")).matched_policy_id == "SQL"
    assert "ctx/policy/team.json is unsigned" in adviser.notes[0]


def test_a_sealed_policy_is_used_until_it_is_edited():
    text = sealed(TEAM, json.loads(TEAM))
    assert Adviser.of({"team.json": text}).notes == ()
    edited = Adviser.of({"team.json": text.replace("Use app", "Never use app")})
    assert edited.advise(claim("sql_injection")).matched_policy_id == "SQL"
    assert "its digest is wrong" in edited.notes[0]


@pytest.mark.parametrize(
    "content",
    [b"{", b"\xff\xff\x00", b"[]", policy(policy_version="claim_advice_v1"), policy(*[rule("A", {})] * 2)],
    ids=["cut short", "binary", "a list", "the shipped version", "one id twice"],
)
def test_a_bad_policy_is_passed_over_with_a_note(project, content):
    project.write({"ctx/policy/bad.json": content, "ctx/policy/team.json": TEAM})
    adviser = Adviser.of(json.loads(json.dumps(read_policies(project.workspace))))
    assert adviser.notes[0].startswith("ctx/policy/bad.json is not used.")
    assert adviser.advise(claim("sql_injection")).matched_policy_id == "OURS"


def test_a_policy_that_links_out_is_not_read(project, tmp_path):
    (tmp_path / "outside.json").write_text(TEAM)
    project.write({"ctx/policy/README": ""})
    (project.root / "ctx/policy/team.json").symlink_to(tmp_path / "outside.json")
    assert "links outside" in Adviser.load(project.workspace).notes[0]
    assert is_policy_path(project.workspace, project.root / "ctx/policy/team.json")
    assert not is_policy_path(project.workspace, tmp_path / "outside.json")


def test_advice_that_breaks_a_guard_is_revised_to_one_short_line():
    adviser = Adviser.of({"team.json": policy(rule("LONG", {}, "First line.\n" + "x" * 90))})
    assert adviser.advise(claim("xss")).advice == "First line. " + "x" * 67 + "…"
    assert "cut to one line" in adviser.notes[-1]


def test_every_reference_resolves_in_the_section():
    text = sealed(TEAM, json.loads(TEAM))
    adviser = Adviser.of({"ctx/policy/team.json": text})
    given = [adviser.advise(claim(name)) for name in ("sql_injection", "xss", "lint:odd")]
    section = adviser.section(given)
    assert {ref: entry["advice"] for ref, entry in section["entries"].items()} == {
        advice.evidence_ref: advice.advice for advice in given
    }
    assert section["policies"][0]["policy_signature"] == json.loads(text)["policy_signature"]


def test_a_policy_over_the_limit_is_not_read(project):
    project.write({"ctx/policy/big.json": b" " * (2 << 20)})
    (note,) = Adviser.load(project.workspace).notes
    assert "limit of 1 MiB" in note
