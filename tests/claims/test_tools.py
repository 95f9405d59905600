import json
import os
import sys
import time

import pytest

from lsp_server.contracts.errors import Cancelled
from lsp_server.contracts.progress import SILENT, Reporter
from tests.claims.samples import (
    APP,
    BUILD_LINE,
    HEADER,
    SAFE_LINE,
    fates,
    files_under,
    needs,
    result,
    sarif,
    standing,
)

TOOLS = [pytest.param(name, marks=needs(name)) for name in ("ruff", "bandit")]
RULES = """
    rules:
      - id: built-query
        pattern: db.execute(...)
        message: A query is run.
        languages: [python]
        severity: ERROR
        metadata: {cwe: ["CWE-89: SQL injection"]}
      - {id: js-eval, pattern: eval(...), message: Code is run., languages: [js], severity: WARNING}
"""


def check(project, *tools, **flags):
    return project.run("check", **{"with": list(tools)}, **flags)


def command(project, home, code, **settings):
    lines = [f"{key} = {value}" for key, value in settings.items()]
    lines.append(f"tool_commands.scan = {json.dumps([sys.executable, '-I', '-c', code])}")
    (home / "claimant.toml").write_text("\n".join(lines))
    project.workspace.reload_settings()


@pytest.mark.parametrize("tool", TOOLS)
def test_a_real_finding_gains_a_path_and_a_false_one_is_refuted(project, tool):
    envelope = check(project.write({"app.py": APP}), tool)
    assert fates(envelope, tool) == [(BUILD_LINE, "Superseded"), (SAFE_LINE, "Refuted")]
    assert standing(envelope)[0].claimants[1].endswith("608")


@pytest.mark.parametrize("tool", TOOLS)
def test_a_tools_span_is_the_whole_string_whatever_the_encoding(project, tool):
    line = '    y = "é"; q = ("SELECT a FROM b WHERE c = " + x + " AND d")'
    project.write({"é b/build/app.py": f"# coding: latin-1\r\ndef f(x):\r\n{line}\r\n".encode("latin-1")})
    (claim,) = check(project, tool).claims
    assert claim.location.file_path == "é b/build/app.py"
    assert line[claim.location.start_col : claim.location.end_col] == line.partition("(")[2][:-1]
    assert not claim.suppressed


@needs("ruff")
@needs("bandit")
def test_noqa_and_nosec_silence_their_own_tool_only(project):
    project.write({"app.py": APP.replace("""+ "'"\n""", """+ "'"  # noqa: S608  # nosec\n""")})
    assert standing(check(project, "ruff", "bandit"))[0].claimants == ["claimant:sql_injection"]
    assert len(standing(check(project, "ruff", "bandit", no_repo_suppressions=True))[0].claimants) == 3


@pytest.mark.parametrize("tool", TOOLS)
def test_a_file_that_a_tool_cannot_parse_is_named(project, tool):
    envelope = check(project.write({"broken.py": "def (:\n"}), tool)
    assert not envelope.claims
    assert any(text.startswith(f"{tool} did not read broken.py") for text in envelope.conclusion.unknowns)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_hostile_repository_neither_steers_a_tool_nor_is_written(project, tool, monkeypatch, tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    shadows = ("bandit.py", "ruff.py", "yaml.py", "sitecustomize.py", "stevedore/__init__.py", "json.py")
    project.write(dict.fromkeys(shadows, trap) | {tool: f"#!{sys.executable}\n{trap}", "app.py": APP})
    project.write({"ruff.toml": 'fix = true\nexclude = ["*"]\n', ".bandit": "[bandit]\nskips = B608\n"})
    (project.root / tool).chmod(0o755)
    before = files_under(project.root)
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("PATH", os.pathsep.join([".", "", os.environ["PATH"]]))
    monkeypatch.setenv("PYTHONPATH", ".")
    monkeypatch.setenv("RUFF_OUTPUT_FILE", str(project.root / "out"))
    (submission,) = project.session.external.submissions(project.workspace.snapshot(), SILENT, [tool])
    assert [claim.location.start_line for claim in submission.claims if "608" in claim.claimant] == [
        BUILD_LINE,
        SAFE_LINE,
    ]
    assert files_under(project.root) == before
    assert not (tmp_path / "ran").exists()


@needs("ruff")
def test_a_tool_reads_unsaved_text_and_only_what_changed(project):
    def claims():
        return project.session.external.submissions(project.workspace.snapshot(), SILENT, ["ruff"])[0].claims

    project.write({"app.py": APP, "other.py": "x = 1\n"})
    before = claims()
    project.workspace.buffers = {"other.py": "eval(x)\n"}
    after = claims()
    assert [claim.claimant for claim in after] == ["ruff:S608", "ruff:S608", "ruff:S307"]
    assert after[0] is before[0]


@needs("ruff")
def test_an_unmapped_rule_passes_through_and_an_assert_is_expected_in_a_test(project):
    envelope = check(project.write({"app.py": "assert x\n", "tests/test_app.py": "assert x\n"}), "ruff")
    assert [(c.type, c.confidence_basis, c.suppressed) for c in envelope.claims] == [
        ("ruff:S101", "heuristic", False),
        ("ruff:S101", "heuristic", True),
    ]


@needs("semgrep")
def test_semgrep_runs_local_rules_on_every_language(project):
    scripts = {"tests/a b.js": "x = 'é'; eval(y)\neval(z) // nosemgrep\n", ".semgrepignore": "*\n"}
    before = files_under(project.write({"app.py": APP, ".semgrep.yml": RULES} | scripts).root)
    envelope = check(project, "semgrep")
    assert [fate for _, fate in fates(envelope, "semgrep")] == ["Superseded", "Refuted", "Stands", "Ignored"]
    assert (standing(envelope)[1].type, standing(envelope)[1].location.start_col) == ("semgrep:js-eval", 9)
    assert files_under(project.root) == before


@pytest.mark.parametrize(
    ("rules", "words"),
    [("[]", "no local rules"), ('["p/python"]', "never downloaded"), ('[".."]', "outside")],
)
def test_semgrep_is_not_run_without_rules_in_the_workspace(project, rules, words):
    envelope = check(project.write({"claimant.toml": f"semgrep_rules = {rules}"}), "semgrep")
    assert words in envelope.metrics["failures"][0]


def test_a_missing_tool_is_one_message_and_no_clean_run(project, cli, monkeypatch):
    monkeypatch.setattr("lsp_server.claims.claimants.tools.builtin.find_program", lambda name: None)
    done = cli("check", "--with", "bandit")
    assert done.status == 2
    assert (done.out + done.err).count("bandit is not installed") == 1
    assert "bandit did not run" in done.out


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("raise SystemExit('no licence')", "exit status 1: no licence"),
        ("import time; time.sleep(60)", "did not finish within"),
        ("print('Scanning... done')", "not valid JSON"),
        ("pass", "is empty"),
        ("print('{}')", "neither SARIF"),
        ("import sys\nwhile True: sys.stdout.write('x' * 10**6)", "printed more than"),
        (f"print({sarif().decode()!r}); raise SystemExit(3)", "exit status 3"),
        (f"print({sarif(results=None).decode()!r})", "failed"),
    ],
    ids=["crash", "slow", "babble", "mute", "other JSON", "flood", "status", "no results"],
)
def test_a_faulty_tool_is_exit_2_with_its_cause(project, claimant_home, code, words):
    command(project, claimant_home, code, tool_timeout=0.3 if "sleep" in code else 60)
    envelope = check(project.write({"app.py": HEADER}), "scan", fail_on="never")
    (failure,) = envelope.metrics["failures"]
    assert "scan" in failure
    assert words in failure
    assert envelope.exit_status() == 2


def test_a_tool_stops_when_its_result_is_no_longer_wanted(project, claimant_home):
    class Impatient(Reporter):
        def checkpoint(self):
            raise Cancelled

    command(project, claimant_home, "import time; time.sleep(600)")
    started = time.monotonic()
    with pytest.raises(Cancelled):
        project.session.external.submissions(
            project.workspace.snapshot(),
            Impatient(),
            ["scan"],
        )
    assert time.monotonic() - started < 300


def test_the_repositorys_command_runs_only_once_trusted(project, cli):
    code = f"open('ran', 'w'); print({sarif(result('main.go', 1)).decode()!r}); raise SystemExit(1)"
    settings = f"tools = ['scan']\ntool_commands.scan = {json.dumps([sys.executable, '-c', code])}"
    project.write({"main.go": "run(q)\n", "claimant.toml": settings})
    refused = cli("check")
    assert (refused.status, "claimant trust" in refused.err, (project.root / "ran").exists()) == (
        2,
        True,
        False,
    )
    assert cli("trust").status == 0
    assert [claim["claimants"] for claim in cli("check", "--format", "json").json["claims"]] == [
        ["scan:sqli"]
    ]


def test_with_a_store_elsewhere_a_command_cannot_litter_the_workspace(
    project, claimant_home, monkeypatch, tmp_path
):
    monkeypatch.setenv("CLAIMANT_STORE", str(tmp_path / "store"))
    command(project, claimant_home, f"open('litter', 'w'); print({sarif(result('main.go', 1)).decode()!r})")
    before = files_under(project.write({"main.go": "run(q)\n"}).root)
    assert fates(check(project, "scan")) == [(1, "Stands")]
    assert files_under(project.root) == before


@needs("bandit")
def test_bandits_finding_on_a_key_joins_ours_on_its_value(project):
    envelope = check(project.write({"users.py": 'ADMIN = {"password": "tr0ub4dor3"}\n'}), "bandit")
    assert [claim.claimants for claim in standing(envelope)] == [["claimant:hardcoded_secret", "bandit:B105"]]


@needs("ruff")
def test_a_change_in_another_file_undoes_a_refutation(project):
    assert fates(check(project.write({"app.py": APP}), "ruff"), "ruff")[1] == (SAFE_LINE, "Refuted")
    project.write({"other.py": "import app\n\n\ndef choose(name):\n    app.TABLE = name\n"})
    assert fates(check(project, "ruff"), "ruff")[1] == (SAFE_LINE, "Stands")
