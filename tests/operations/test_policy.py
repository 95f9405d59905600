import hashlib
import json
import shutil
import subprocess

import pytest
import rfc8785

from tests.claims.advice.samples import CLIMATE, claim, policy, rule

AUTUMN = {
    "context": {"season": "가을"},
    "strength": {"phase": "왕", "elements": {"metal": "high", "wood": "low"}},
    "climate": {"flags": ["dryness"]},
}


@pytest.fixture
def key(project):
    if not shutil.which("ssh-keygen"):
        pytest.skip("ssh-keygen is not installed")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", project.root / "key"], check=True)
    project.write({"signers": "dev@example.com " + (project.root / "key.pub").read_text()})
    return "key"


def test_match_prints_the_advice_and_nothing_else(cli):
    done = cli("policy", "match", CLIMATE, "-", stdin=json.dumps({"context": {"season": "봄"}}))
    assert done.json == {
        "advice": "The elements suit the season: keep things as they are.",
        "matched_policy_id": None,
        "evidence_ref": "climate_advice_v1/fallback",
    }


def test_a_value_that_almost_matches_is_pointed_out(cli):
    context = {"context": {"season": "겨울"}, "strength": {"elements": {"water": "Low "}}}
    done = cli("policy", "match", CLIMATE, "-", stdin=json.dumps(context))
    assert done.json["matched_policy_id"] is None
    assert done.err == "The context has 'Low ', which does not match the policy's 'low'.\n"


def test_top_ranks_the_matches_and_guards_them_against_the_contexts_strategy(cli):
    context = AUTUMN | {"strategy": {"effects": {"water": "lower"}}}
    done = cli("policy", "match", CLIMATE, "-", "--top", "3", stdin=json.dumps(context))
    ids = [match["matched_policy_id"] for match in done.json["matches"]]
    assert ids == ["METAL_OVER_WOOD_WEAK", "METAL_DRYNESS_RELIEF"]
    assert [(v["guard_id"], v["action"]) for v in done.json["violations"]] == [("ADVICE-005", "revise")]
    assert "ADVICE-005" in done.err
    bad = cli("policy", "match", CLIMATE, "-", stdin='{"strategy": {"avoid": 1}}')
    assert (bad.status, "`strategy` is not valid" in bad.err) == (2, True)


def test_a_tampered_policy_is_refused_by_every_command(cli, project):
    project.write({"p.json": CLIMATE.read_text("utf-8").replace("Add water", "Add oil")})
    assert cli("policy", "match", "p.json", "-", stdin="{}").status == 2
    assert cli("policy", "verify", "p.json").status == 1
    assert "p.json:3:23: error: This policy is not used" in cli("policy", "check", "p.json").out


def test_check_knows_that_the_workspaces_policies_are_about_claims(cli, project):
    text = policy(rule("A", {"season": ["봄"]}))
    project.write({"ctx/policy/team.json": text, "other.json": text})
    assert cli("policy", "check", "other.json").status == 0
    assert cli("policy", "check", "ctx/policy/team.json").status == 1


def test_sign_writes_the_rfc_8785_digest_into_any_object(cli, project):
    document = {"z": 1.0, "계절": [1e-7]}
    project.write({"p.json": json.dumps(document).encode("utf-16")})
    assert cli("policy", "verify", "p.json").status == 1
    assert "no SSH signature" in cli("policy", "sign", "p.json").out
    digest = hashlib.sha256(rfc8785.dumps(document)).hexdigest()
    assert json.loads((project.root / "p.json").read_bytes()) == document | {"policy_signature": digest}
    done = cli("policy", "verify", "p.json")
    assert (done.status, "no signer was checked" in done.out) == (0, True)


@pytest.mark.parametrize(
    ("hashed", "words"),
    [('{"n":1,"policy_signature":""}', "empty string"), ('{"n":1.0}', "sorted-keys")],
)
def test_verify_accepts_and_names_the_other_forms(cli, project, hashed, words):
    digest = hashlib.sha256(hashed.encode()).hexdigest()
    project.write({"p.json": json.dumps({"n": 1.0, "policy_signature": digest})})
    done = cli("policy", "verify", "p.json")
    assert (done.status, words in done.out) == (0, True)


def test_a_repeated_key_fails_verification(cli, project):
    project.write({"p.json": CLIMATE.read_text("utf-8").replace("{", '{"output": 1,', 1)})
    assert cli("policy", "verify", "p.json").status == 1


def test_an_ssh_signature_from_signing_to_tampering(cli, project, key):
    file = project.write({"p.json": policy(rule("A", {}))}).root / "p.json"
    verify = ("policy", "verify", "p.json", "--allowed-signers", "signers", "--format", "json")
    assert cli("policy", "sign", "p.json", "--key", key).status == 0
    stock = "ssh-keygen -Y verify -f signers -I dev@example.com -n claimant-policy -s p.json.sig"
    subprocess.run(stock.split(), input=file.read_bytes(), cwd=project.root, check=True)

    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert "keeps the signature" in cli("policy", "sign", "p.json").out
    assert cli(*verify).json["signer"] == "dev@example.com"
    assert cli(*verify, "--revoked-keys", "key.pub").status == 1

    file.write_bytes(file.read_bytes().replace(b"Do A", b"Do B"))
    assert [step["status"] for step in cli(*verify).json["checks"]] == ["failed", "failed"]
    cli("policy", "sign", "p.json")
    assert not (project.root / "p.json.sig").exists()
    assert [step["status"] for step in cli(*verify).json["checks"]] == ["passed", "failed"]


def test_a_key_that_fails_leaves_the_file_alone(cli, project):
    project.write({"p.json": policy()})
    assert cli("policy", "sign", "p.json", "--key", "absent").status == 2
    assert (project.root / "p.json").read_text() == policy()


def test_stats_over_contexts(cli, project):
    project.write({"contexts.json": json.dumps([AUTUMN, AUTUMN, AUTUMN, {}])})
    words = ("policy", "stats", "--policy", CLIMATE, "--contexts", "contexts.json")
    counted = cli(*words, "--format", "json").json
    assert (counted["rules"][0]["matched_policy_id"], counted["rules"][0]["matches"]) == (
        "METAL_OVER_WOOD_WEAK",
        3,
    )
    assert (counted["fallback_rate"], counted["guard_violations"]) == (0.25, 0)
    assert "Fallback: 1 of 4 (25.0%)" in cli(*words).out
    assert cli(*words[:4]).status == 2


def test_stats_guard_the_advice_in_saved_results(cli):
    invented = {"advice": "Trust me.", "matched_policy_id": None, "evidence_ref": "model"}
    claims = [claim("xss", advice=invented), claim("xss"), claim("lint:odd"), claim("xss", suppressed=True)]
    envelope = {"request_id": "r", "summary": "", "claims": [each.model_dump() for each in claims]}
    counted = cli("policy", "stats", "--results", "-", "--format", "json", stdin=json.dumps(envelope)).json
    assert (counted["total"], counted["fallback_types"]) == (3, {"xss": 1, "lint:odd": 1})
    assert {g["guard_id"]: g["violations"] for g in counted["guards"] if g["violations"]} == {"ADVICE-001": 1}
