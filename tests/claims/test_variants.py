import json
import shutil
from pathlib import Path

import pytest

from tests.claims.samples import APP, SINK_LINE, fates, result, sarif

RULES = ["CVE-2024-1111", "outdated-package", "sqli"]
RELEASED = Path(__file__).parent / "released_variants"


def about(package, rule, path="deps.lock", line=1):
    return result(path, line, rule) | {"message": {"text": f"Package {package} is affected."}}


def check(project, *results, **flags):
    """Each claim, by its package."""
    project.write({"scan.sarif": sarif(*results)})
    claims = project.run("check", **{"import": ["scan.sarif"]}, **flags).claims
    return {claim.message.split()[1]: claim for claim in claims}


def standing(claims):
    return sorted(package for package, claim in claims.items() if not claim.suppressed)


@pytest.fixture
def locked(project):
    return project.write({"deps.lock": "[packages]\n"})


@pytest.mark.parametrize("rule", RULES)
def test_both_stand_with_ids_that_survive_order_moves_and_a_third(locked, rule):
    first = check(locked, about("libssl1", rule), about("libssl3", rule), about("libssl3", rule))
    assert standing(first) == ["libssl1", "libssl3"]
    locked.write({"deps.lock": "# Locked.\n[packages]\n"})
    later = check(locked, *(about(name, rule, line=2) for name in ("libssl3", "curl", "libssl1")))
    assert [later[name].id for name in first] == [claim.id for claim in first.values()]
    assert len({claim.id for claim in later.values()}) == 3


def test_an_advisory_keeps_its_id_when_it_is_left_alone(locked):
    both = check(locked, about("curl", RULES[0]), about("zlib", RULES[0]))
    assert check(locked, about("zlib", RULES[0]))["zlib"].id == both["zlib"].id


def test_two_advisories_with_one_cwe_are_two(locked):
    cwe = {"properties": {"tags": ["CWE-79"]}}
    claims = check(locked, about("bleach", "CVE-2024-1") | cwe, about("jinja", "GHSA-aaaa") | cwe)
    assert standing(claims) == ["bleach", "jinja"]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("at_first", [["zlib"], ["curl", "zlib"]])
def test_a_rejection_stays_with_its_own_finding(locked, rule, at_first):
    rejected = check(locked, *(about(name, rule) for name in at_first))["zlib"]
    locked.run("feedback.reject", id=rejected.id, why="We never inflate.")
    assert standing(check(locked, about("curl", rule), about("zlib", rule))) == ["curl"]
    assert standing(check(locked, about("zlib", rule))) == []
    if len(at_first) == 2:
        assert standing(check(locked, about("curl", rule))) == ["curl"]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("known", [["zlib"], ["xz", "zlib"]])
def test_known_debt_does_not_cover_a_new_variant(locked, rule, known):
    check(locked, *(about(name, rule) for name in known))
    assert locked.run("baseline", **{"import": ["scan.sarif"]}).recorded == len(known)
    assert standing(check(locked, *(about(name, rule) for name in ["curl", *known]))) == ["curl"]


def test_a_lone_finding_keeps_its_rejection_when_its_tool_rewords_it(locked):
    locked.run("feedback.reject", id=check(locked, about("old", "style"))["old"].id, why="Ours.")
    assert standing(check(locked, about("new", "style"))) == []


def test_the_engines_claim_speaks_for_all_on_its_sink(project):
    found = [about(name, "sqli", "app.py", SINK_LINE) for name in ("form", "query")]
    project.write({"app.py": APP, "scan.sarif": sarif(*found)})
    envelope = project.run("check", **{"import": ["scan.sarif"]})
    assert fates(envelope, "scan") == [(SINK_LINE, "Superseded")] * 2


def test_lines_that_differ_only_in_layout_are_two_places(project):
    project.write(
        {"a.js": "run(a, b)\nrun(a,b)\n", "scan.sarif": sarif(result("a.js", 1), result("a.js", 2))}
    )
    assert fates(project.run("check", **{"import": ["scan.sarif"]})) == [(1, "Stands"), (2, "Stands")]


def test_a_secret_in_a_message_shapes_nothing_that_is_stored(project):
    def wordings(password):
        project.write({"a.conf": f"login ada {password}\n"})
        texts = (f"Weak password {password}", f"Reused password {password}, and Xq7{password}9")
        found = [result("a.conf", 1, "audit", endColumn=6) | {"message": {"text": text}} for text in texts]
        project.write({"scan.sarif": sarif(*found)}).run("baseline", **{"import": ["scan.sarif"]})
        entries = map(json.loads, (project.root / "ctx/baseline.jsonl").read_text().splitlines())
        return [(entry["id"], entry["subject"]) for entry in entries]

    assert wordings("sesame") == wordings("tulips")


@pytest.mark.parametrize("stored", ["verdicts", "baseline.jsonl"])
def test_what_the_first_release_stored_still_applies(locked, stored):
    """It showed one finding of each pair. The samples reject those, and record them as debt."""
    copy = shutil.copytree if stored == "verdicts" else shutil.copy
    (locked.root / "ctx").mkdir()
    copy(RELEASED / stored, locked.root / "ctx" / stored)
    names = ["curl", "gzip", "perl", "zlib", "xz", "sudo"]
    pairs = [about(name, rule) for rule, name in zip(RULES * 2, names, strict=True)]
    claims = check(locked, *pairs, about("bash", "CVE-2024-2222"))
    assert standing(claims) == (["curl", "gzip", "perl"] if stored == "verdicts" else [])


def test_an_advisory_in_a_changed_lock_file_is_not_taken_for_old(locked):
    locked.commit()
    assert standing(check(locked, about("zlib", RULES[0]), since="HEAD")) == []
    locked.write({"deps.lock": "[packages]\nzlib = 1\n"})
    assert standing(check(locked, about("zlib", RULES[0]), since="HEAD")) == ["zlib"]
