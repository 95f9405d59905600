import json

import jsonschema

from lsp_server.frontends.cli.output import display_width
from tests.service.claims.samples import (
    APP,
    SAFE_LINE,
    SHARED_SARIF,
    SINK_LINE,
    needs_shared_sarif,
    result,
    sarif,
)


def test_text_shows_the_path_as_annotated_source(project, cli):
    project.write({"app.py": APP})
    lines = cli("check").out.splitlines()
    assert lines[0].startswith(f"app.py:{SINK_LINE}:")
    assert "sql_injection (proven, CWE-89)" in lines[0]
    source = next(at for at, line in enumerate(lines) if line.endswith('│ name = request.args["name"]'))
    assert lines[source + 1].index("─") == lines[source].index("request")
    assert any("^" in line for line in lines[source + 2 :])
    assert lines[-1].startswith("1 claim stands")


def test_marks_line_up_under_tabs_and_wide_characters_and_escapes_are_inert(project, cli):
    project.write({"a.js": b"\tx\t= '\xe6\x97\xa5\x1b[2J'; run(q)\n"})
    project.write({"scan.sarif": sarif(result("a.js", 1, startColumn=15, endColumn=21))})
    out = cli("check", "--import", "scan.sarif").out
    code, marks = [line for line in out.splitlines() if "│" in line]
    assert "\x1b" not in out
    assert (marks.index("^"), marks.count("^")) == (display_width(code.partition("run")[0]), 6)


def test_a_long_line_is_cut_around_its_marks(project, cli):
    project.write({"a.js": "x;" * 1000 + "run(q);" + "y;" * 1000})
    project.write({"scan.sarif": sarif(result("a.js", 1, startColumn=2001, endColumn=2007))})
    code, marks = [line for line in cli("check", "--import", "scan.sarif").out.splitlines() if "│" in line]
    assert len(code) <= 120
    assert code.index("run") == marks.index("^")


def test_only_json_has_suppressed_claims_unasked(project, cli):
    project.write({"app.py": APP, "scan.sarif": sarif(result("app.py", SAFE_LINE))})
    for format in ("text", "sarif", "json"):
        flags = ["check", "--import", "scan.sarif", "--format", format]
        assert ("Refuted: " in cli(*flags).out) == (format == "json")
        assert "Refuted: " in cli(*flags, "--show-suppressed").out


def test_sarif_has_what_code_scanning_reads(project, cli):
    project.write({"my shop/é.py": APP})
    (run,) = cli("check", "--format", "sarif").json["runs"]
    (found,), (rule,) = run["results"], run["tool"]["driver"]["rules"]
    assert found["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "my%20shop/%C3%A9.py"
    assert list(found["partialFingerprints"].values()) == [project.run("check").claims[0].id]
    assert len(found["codeFlows"][0]["threadFlows"][0]["locations"]) > 1
    assert "external/cwe/cwe-89" in rule["properties"]["tags"]
    assert float(rule["properties"]["security-severity"]) >= 7


@needs_shared_sarif
def test_sarif_validates_against_the_standards_schema(project, cli):
    odd = [
        result("app.py", SAFE_LINE),
        result("gone.py", 3),
        result("app.py", 0),
        {"message": {"text": "Nowhere"}},
    ]
    project.write({"app.py": APP, "broken.py": "def (:\n", "scan.sarif": sarif(*odd)}).commit()
    flags = ["--import", "scan.sarif", "--import", "absent", "--since", "HEAD", "--show-suppressed"]
    log = cli("check", "--format", "sarif", *flags).json
    jsonschema.validate(log, json.loads((SHARED_SARIF / "sarif-schema-2.1.0.json").read_bytes()))
    assert len(log["runs"][0]["results"]) == 5
    assert log["runs"][0]["invocations"][0]["executionSuccessful"] is False
