import json
import os
import subprocess
import time

import pytest

from lsp_server.workspace.processes import find_program
from tests.claims.samples import (
    APP,
    BUILD_LINE,
    SAFE_LINE,
    SHARED_SARIF,
    SINK_LINE,
    fates,
    needs,
    needs_shared_sarif,
    result,
    sarif,
)

SAFE_CODE = APP.split("\n")[SAFE_LINE - 1]
SAMPLES = sorted(SHARED_SARIF.glob("samples/**/*.sarif"))


def imported(project, report=None, name="scan.sarif", **flags):
    if report is not None:
        project.write({name: report})
    return project.run("check", **{"import": [name]}, **flags)


def edit(project, text):
    """Later than the report, however coarse the file system's clock."""
    project.write({"app.py": text})
    os.utime(project.root / "app.py", (time.time() + 5,) * 2)


@pytest.fixture
def app(project):
    return project.write({"app.py": APP})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_is_judged_however_it_was_saved(app, encoding):
    report = sarif(result("app.py", SINK_LINE), result("app.py", SAFE_LINE)).decode() + "\r\n"
    assert fates(imported(app, report.encode(encoding)), "scan") == [
        (SINK_LINE, "Superseded"),
        (SAFE_LINE, "Refuted"),
    ]


@pytest.mark.parametrize(
    "uri",
    [
        "src/a%20b.go",
        "./src/a b.go",
        "src\\a b.go",
        "{root}/src/a%20b.go",
        "file:///home/runner/work/shop/shop/src/a%20b.go",
        "file:///C:/builds/shop/src/a%20b.go",
    ],
)
def test_paths_as_tools_write_them(project, uri):
    project.write({"src/a b.go": "run(q)\n"})
    (claim,) = imported(project, sarif(result(uri.format(root=project.root.as_uri()), 1))).claims
    assert (claim.location.file_path, claim.type, claim.suppressed) == ("src/a b.go", "sql_injection", False)


@pytest.mark.parametrize("uri", ["old/app.py", "/usr/lib/site-packages/app.py", "../app.py", "link.py"])
def test_a_file_that_is_not_ours_is_not_taken_for_one_that_is(app, uri, tmp_path):
    (tmp_path / "app.py").write_text(APP)
    (app.root / "link.py").symlink_to(tmp_path / "app.py")
    envelope = imported(app, sarif(result(uri, SAFE_LINE)))
    assert fates(envelope, "scan") == [(SAFE_LINE, "Outdated")]
    assert "scan.sarif" in envelope.summary


@pytest.mark.parametrize(
    ("tool", "run", "column"),
    [
        ("Scan", {}, 8),
        ("Scan", {"columnKind": "unicodeCodePoints"}, 7),
        ("Semgrep OSS", {}, 11),
        ("ruff", {}, 7),
    ],
)
def test_columns_are_counted_as_the_tool_counts(project, tool, run, column):
    project.write({"a.js": "'é😀'; run(q)\n"})
    report = sarif(result("a.js", 1, startColumn=column, endColumn=column + 3), tool=tool, **run)
    location = imported(project, report).claims[0].location
    assert (location.start_col, location.end_col) == (6, 9)


def test_a_finding_follows_its_snippet_or_is_outdated(app):
    report = sarif(
        result("app.py", SAFE_LINE - 5, snippet={"text": SAFE_CODE}),
        result("app.py", SAFE_LINE, snippet={"text": "db.execute(x)"}),
    )
    assert sorted(fates(imported(app, report), "scan")) == [(SAFE_LINE, "Outdated"), (SAFE_LINE, "Refuted")]


def test_a_report_that_was_read_once_follows_later_edits(app):
    imported(app, sarif(result("app.py", SINK_LINE), result("app.py", SAFE_LINE)))
    edit(app, "# Shop.\n\n" + APP.replace("id = 1", "id = 2"))
    assert fates(imported(app), "scan") == [(SINK_LINE + 2, "Superseded"), (SAFE_LINE, "Outdated")]


def test_a_finding_on_a_file_edited_since_is_never_refuted_by_what_took_its_line(app):
    app.write({"scan.sarif": sarif(result("app.py", SAFE_LINE))})
    edit(app, APP + "# Edited.\n")
    (claim,) = [claim for claim in imported(app).claims if claim.claimants == ["scan:sqli"]]
    assert not claim.suppressed
    assert "written after the report" in claim.proof_obligation.unknowns[0]


def test_git_knows_the_code_that_a_report_was_about(app):
    app.commit()
    app.write({"scan.sarif": sarif(result("app.py", SINK_LINE))})
    edit(app, "#\n" * (SAFE_LINE - SINK_LINE) + APP)
    assert fates(imported(app), "scan") == [(SAFE_LINE, "Superseded")]


@needs("ruff")
def test_ruffs_report_and_ruff_itself_are_one_claimant(app):
    command = [find_program("ruff"), "check", "--no-cache", "--select", "S", "--output-format", "sarif"]
    report = subprocess.run(command, cwd=app.root, capture_output=True).stdout
    envelope = imported(app, report, **{"with": ["ruff"]})
    assert fates(envelope, "ruff") == [(BUILD_LINE, "Superseded"), (SAFE_LINE, "Refuted")]


def test_bandits_report_is_not_refuted_by_the_one_literal_that_it_points_at(project):
    project.write({"app.py": 'def f(x):\n    return "SELECT a FROM b WHERE c = " + x\n'})
    envelope = imported(
        project, sarif(result("app.py", 2, "B608", startColumn=12, endColumn=40), tool="Bandit")
    )
    assert [(c.suppressed, c.location.end_col) for c in envelope.claims] == [(False, 43)]


@pytest.mark.parametrize("format", ["json", "sarif"])
def test_our_own_output_is_judged_again_and_not_believed(app, cli, format):
    app.write({"scan.sarif": sarif(result("app.py", SAFE_LINE))})
    cli("check", "--import", "scan.sarif", "--format", format, "--show-suppressed", "-o", "ours.json")
    edit(app, APP.replace('TABLE = "item"', "TABLE = unknown()").replace('request.args["name"]', "unknown()"))
    claims = {
        claim.claimants[0]: claim for claim in imported(app, name="ours.json").claims if not claim.suppressed
    }
    assert "scan:sqli" in {name for claim in claims.values() for name in claim.claimants}
    for name, claim in claims.items():
        if name.startswith("imported:"):
            assert (claim.confidence_basis, claim.claimed_basis) == ("heuristic", "proven")
    assert "imported:claimant:sql_injection" in {
        name for claim in claims.values() for name in claim.claimants
    }


def test_the_imports_setting_stays_in_the_workspace(project, tmp_path):
    project.write(
        {"main.go": "run(q)\n", "claimant.toml": 'imports = ["out/*.sarif", "../*.sarif", "absent.sarif"]'}
    )
    project.write({"out/a.sarif": sarif(result("main.go", 1))})
    (tmp_path / "b.sarif").write_bytes(sarif(result("main.go", 1, "other")))
    envelope = project.run("check")
    assert fates(envelope) == [(1, "Stands")]
    assert sum(text.startswith("imports: ") for text in envelope.conclusion.unknowns) == 2


@needs_shared_sarif
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.stem)
def test_each_published_sample_imports_or_is_refused_with_its_cause(project, sample):
    runs = json.loads(sample.read_bytes()).get("runs") or []
    has_failed = not runs or any(
        run.get("results") is None
        or not all(each["executionSuccessful"] for each in run.get("invocations", ()))
        for run in runs
    )
    envelope = imported(project, name=str(sample))
    if has_failed:
        (failure,) = envelope.metrics["failures"]
        assert sample.name in failure
        assert "failed: " in failure or "no runs" in failure
    else:
        assert envelope.metrics["failures"] == []
        assert bool(envelope.claims) == any(run["results"] for run in runs)


def based(path, base, rule="sqli", **location):
    found = result(path, 1, rule)
    place = found["locations"][0]["physicalLocation"]["artifactLocation"]
    place |= ({"uriBaseId": base} if base else {}) | location
    return found


def standing_in(envelope):
    return sorted(claim.location.file_path for claim in envelope.claims if not claim.suppressed)


@pytest.fixture
def twins(project):
    return project.write(dict.fromkeys(("src/io/a.c", "lib/io/a.c", "util.h"), "run(q);\n"))


@pytest.mark.parametrize("foreign", [based("src/io/a.c", "CI"), result("file:///ci/job/src/io/a.c", 1)])
def test_paths_of_another_checkout_are_matched_beside_relative_ones(twins, foreign):
    results = [foreign, result("lib/io/a.c", 1), result("/usr/include/util.h", 1)]
    report = sarif(*results, originalUriBaseIds={"CI": {"uri": "file:///ci/job/"}})
    assert standing_in(imported(twins, report)) == ["lib/io/a.c", "src/io/a.c"]


def test_each_run_has_a_checkout_of_its_own(twins):
    logs = [sarif(result(uri, 1)) for uri in ("/ci/job/src/io/a.c", "file:///D:/a/shop/lib/io/a.c")]
    merged = {"runs": [json.loads(log)["runs"][0] for log in logs]}
    assert standing_in(imported(twins, json.dumps(merged).encode())) == ["lib/io/a.c", "src/io/a.c"]


def test_a_neighbouring_projects_file_is_not_taken_for_ours(twins):
    uris = ("/ci/ours/src/io/a.c", "/ci/ours/lib/io/a.c", "/ci/theirs/util.h")
    report = sarif(*(result(uri, 1) for uri in uris))
    assert standing_in(imported(twins, report)) == ["lib/io/a.c", "src/io/a.c"]


def test_a_base_that_only_the_artifact_names_is_used(twins):
    report = sarif(
        based("io/a.c", None, index=0),
        originalUriBaseIds={"LIB": {"uri": f"{twins.root.as_uri()}/lib/"}},
        artifacts=[{"location": {"uri": "io/a.c", "uriBaseId": "LIB"}}],
    )
    assert standing_in(imported(twins, report)) == ["lib/io/a.c"]


def test_the_first_location_that_is_in_a_file_counts(twins):
    found = result("util.h", 1)
    found["locations"].insert(0, {"logicalLocations": [{"name": "run"}]})
    assert standing_in(imported(twins, sarif(found))) == ["util.h"]


def test_findings_in_a_file_that_is_not_text_stand(project):
    project.write({"lib.jar": b"PK\x03\x04\0\0\xff", "old.c": b"/* caf\xe9 */\nrun(q);\nrun(q);\n"})
    envelope = imported(project, sarif(result("lib.jar", 1), result("old.c", 2), result("old.c", 3)))
    assert fates(envelope) == [(1, "Stands"), (2, "Stands"), (3, "Stands")]
    assert "cannot be read as text" in envelope.claims[0].proof_obligation.unknowns[0]


@pytest.mark.parametrize(
    ("fields", "severity"),
    [
        ({"level": "Error"}, "high"),
        ({"level": " NOTE"}, "low"),
        ({"level": "critical"}, "critical"),
        ({"kind": "Fail"}, "medium"),
        ({"kind": "review"}, "info"),
        ({"level": "error", "properties": {"security-severity": "0.0"}}, "high"),
        ({"properties": {"severity": "BLOCKER", "security-severity": 9.8}}, "critical"),
        ({"level": "error", "suppressions": [{"kind": "external", "status": "Rejected"}]}, "high"),
    ],
)
def test_a_severity_is_read_as_tools_spell_it(twins, fields, severity):
    (claim,) = imported(twins, sarif(result("util.h", 1) | fields)).claims
    assert (claim.severity, claim.suppressed) == (severity, False)


def test_an_unknown_level_is_named_and_not_lowered(twins, cli):
    envelope = imported(twins, sarif(result("util.h", 1) | {"level": "P0"}))
    assert envelope.claims[0].severity == "high"
    assert "no level 'P0'" in "".join(cli("check", "--import", "scan.sarif")[1:])


def test_a_level_that_the_run_configured_counts(twins):
    override = {"descriptor": {"index": 0}, "configuration": {"level": "error"}}
    report = sarif(result("util.h", 1), invocations=[{"ruleConfigurationOverrides": [override]}])
    assert imported(twins, report).claims[0].severity == "high"
