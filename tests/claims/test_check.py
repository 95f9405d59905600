import re

import pytest

from lsp_server.claims.external import keep_submission
from lsp_server.claims.hover import ClaimHover
from lsp_server.claims.inputs import Inputs, Query
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.grades import Mode
from lsp_server.contracts.submissions import OutsideClaim, Submission
from lsp_server.session import Session
from tests.claims.samples import (
    APP,
    HEADER,
    SAFE,
    SAFE_LINE,
    SINK_LINE,
    UNSAFE,
    fates,
    files_under,
    result,
    sarif,
    standing,
)

LEAK = """
    id = "token_leak"
    cwe = 532
    severity = "high"
    [[source]]
    call = "auth.current_token"
    [[sink]]
    call = "logging.info"
    argument = 0
    [[sanitizer]]
    call = "auth.mask"
"""
LOGS = """
    import logging
    import auth

    def log():
        logging.info(auth.current_token())
        logging.info(auth.mask(auth.current_token()))
"""


def test_a_claim_comes_with_its_path_its_obligation_and_advice(project):
    envelope = project.write({"app.py": APP}).run("check")
    (claim,) = envelope.claims
    assert re.fullmatch("c_[0-9a-f]{16}", claim.id)
    assert (claim.type, claim.confidence_basis, claim.cwe) == ("sql_injection", "proven", 89)
    assert claim.location.start_line == SINK_LINE
    assert claim.proof_obligation.assumptions
    assert claim.advice.matched_policy_id
    path = [evidence for evidence in envelope.evidences if evidence.path_index == 0]
    assert 'request.args["name"]' in path[0].content
    assert "db.execute" in path[-1].content
    assert envelope.exit_status() == 1


def test_an_id_survives_line_moves_and_modes(project):
    first = project.write({"app.py": APP}).run("check").claims[0].id
    assert (
        project.write({"app.py": "# A shop.\n\n" + APP}).run("check", mode="realtime").claims[0].id == first
    )


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ([], 0),
        (["--fail-basis", "heuristic"], 1),
        (["--fail-basis", "heuristic", "--fail-on", "high"], 0),
        (["--fail-basis", "heuristic", "--fail-on", "never"], 0),
        (["--fail-basis", "heuristic", "--min-basis", "inferred"], 0),
        (["--fail-on", "never", "--import", "absent.sarif"], 2),
        (["--fail-on", "never", "--with", "rufff"], 2),
        (["absent.py"], 2),
    ],
)
def test_exit_status(project, cli, flags, status):
    project.write({"main.go": "run(q)\n", "scan.sarif": sarif(result("main.go", 1))})
    assert cli("check", "--import", "scan.sarif", *flags).status == status


def test_paths_narrow_the_report(project):
    project.write({"a/app.py": APP, "ab/app.py": APP})
    assert [claim.location.file_path for claim in project.run("check", paths=["a"]).claims] == ["a/app.py"]


def test_the_summary_names_what_was_not_analysed(project):
    project.write({"broken.py": "def (:\n", "binary.py": b"\0\1", "main.go": "package main\n"})
    envelope = project.run("check")
    for words in ("did not parse (broken.py)", "could not be read (binary.py)", "1 Go file: no engine"):
        assert words in envelope.summary
    assert any(unknown.startswith("broken.py") for unknown in envelope.conclusion.unknowns)


def test_every_summary_names_the_first_files_that_were_not_analysed(project):
    project.write({f"{letter}.py": "def (:\n" for letter in "abcdefg"})
    project.write({"old/x.py": "", "notes.txt": "Pinned\n", "claimant.toml": 'exclude = ["old"]'})
    project.run("evidence.add", source="notes.txt::1,1", why="Context")
    expected = (
        "Not analysed: 7 files did not parse (a.py, b.py, c.py, d.py, e.py and 2 more); "
        "1 Python file: excluded (old/x.py)."
    )
    for operation in ("check", "index", "baseline"):
        assert project.run(operation).summary.endswith(expected)
    assert expected in project.run("flow.assemble").notes
    assert "g.py" in project.run("report").text


def test_the_workspaces_templates_are_used_and_one_can_be_chosen(project):
    project.write({"app.py": APP, "logs.py": LOGS, "ctx/templates/leak.toml": LEAK})
    assert {claim.type for claim in project.run("check").claims} == {"sql_injection", "token_leak"}
    for name in ("token_leak", "ctx/templates/leak.toml"):
        assert fates(project.run("check", template=[name])) == [(5, "Stands")]


@pytest.mark.parametrize(("name", "words"), [("sql_injektion", "sql_injection"), ("bad.toml", "bad.toml")])
def test_a_wrong_template_is_refused(project, name, words):
    with pytest.raises(ClaimantError, match=words):
        project.write({"bad.toml": "id = ["}).run("check", template=[name])


def test_settings_disable_and_regrade_by_path(project):
    settings = """
        severity = { sql_injection = "low" }
        [[overrides]]
        paths = ["old/"]
        disable = ["sql_injection"]
    """
    envelope = project.write({"app.py": APP, "old/app.py": APP, "claimant.toml": settings}).run("check")
    assert [(claim.severity, claim.suppressed) for claim in envelope.claims] == [
        ("low", False),
        ("low", True),
    ]
    assert envelope.exit_status() == 0


@pytest.mark.parametrize(
    "files",
    [
        {"claimant.toml": 'exclude = ["app.py"]'},
        {"claimant.toml": 'disable = ["*"]'},
        {"claimant.toml": 'severity = { sql_injection = "info" }'},
        {
            "app.py": APP.replace(
                "execute(query)", "execute(query)  # claimant: ignore[sql_injection] Trust me."
            )
        },
        "baseline",
        "feedback.reject",
    ],
)
def test_a_repository_that_one_does_not_trust_hides_nothing(project, files):
    claim = project.write({"app.py": APP}).run("check").claims[0]
    if isinstance(files, str):
        project.run(files, **({} if files == "baseline" else {"id": claim.id, "why": "Trust me."}))
    else:
        project.write(files)
    assert project.run("check").exit_status() == 0
    assert project.run("check", no_repo_suppressions=True).exit_status() == 1


def test_nor_do_its_sanitizers_count(project):
    project.write({"logs.py": LOGS, "ctx/templates/leak.toml": LEAK})
    assert fates(project.run("check", no_repo_suppressions=True)) == [(5, "Stands"), (6, "Stands")]


def test_check_and_index_write_nothing_in_the_workspace(project):
    before = files_under(project.write({"app.py": APP}).root)
    assert project.run("index").files == 1
    assert project.run("check", no_cache=True).claims == project.run("check").claims
    assert files_under(project.root) == before


def test_a_check_replays_after_everything_has_changed(project):
    project.write({"app.py": APP, "main.go": "run(q)\n"})
    project.write({"scan.sarif": sarif(result("app.py", SAFE_LINE), result("main.go", 1))})
    envelope = project.run("check", **{"import": ["scan.sarif"]})
    project.write({"app.py": "", "main.go": "", "scan.sarif": "", "claimant.toml": 'disable = ["*"]'})
    assert project.run("replay", request_id=envelope.request_id).identical


def test_inputs_survive_json(project):
    project.write({"app.py": APP, "ctx/templates/leak.toml": LEAK}).run("baseline")
    inputs = project.session.checker.inputs(Query(mode=Mode.REALTIME))
    again = Inputs.model_validate_json(inputs.model_dump_json())
    assert (again.options, again.baseline) == (inputs.options, inputs.baseline)


def test_an_unchanged_claim_is_the_same_object_after_a_save(project):
    def claims():
        return project.session.checker.check(Query()).claims

    project.write({"app.py": APP, "other.py": "x = 1\n"})
    (before,) = claims()
    project.write({"other.py": "x = 2\n"})
    assert claims()[0] is before


def test_an_agent_reads_no_file_outside_the_workspace(project, tmp_path):
    (tmp_path / "scan.sarif").write_bytes(sarif())
    agent = project.agent
    for field in ("import", "template"):
        with pytest.raises(ClaimantError, match="outside the workspace"):
            agent.run("check", {field: [str(tmp_path / "scan.sarif")]})


def models(path, line, quote, message="Injection"):
    location = {"file_path": path, "start_line": line, "end_line": line}
    return OutsideClaim(
        claimant="model:m",
        kind="model",
        type="sql_injection",
        location=location,
        message=message,
        quote=quote,
    )


def judged(project, *claims, **options):
    submission = Submission(name="m", claims=list(claims))
    judgement = project.session.checker.check(Query(submissions=[submission], **options))
    return judgement, [(claim.suppression_reason or "Stands")[:6] for claim in judgement.outcomes(submission)]


def test_a_model_is_confirmed_refuted_ungrounded_or_unchecked(project):
    project.write({"app.py": APP, "main.go": "run(q)\n", ".env": "KEY=abc\n"})
    _, outcomes = judged(
        project,
        models("./app.py", 1, "db.execute(query)"),
        models("app.py", 1, 'db.execute(f"DELETE FROM {TABLE} WHERE id = 1")'),
        models("app.py", 1, "cursor.execute(sql)"),
        models("main.go", 1, "run(q)"),
        models("../app.py", 1, "import"),
        models(".env", 1, "KEY=a"),
    )
    assert outcomes == ["Supers", "Refute", "Ungrou", "Stands", "Ungrou", "Ungrou"]


def test_a_preview_of_some_files_refutes_nothing(project):
    project.write({"app.py": HEADER + SAFE})
    assert judged(project, models("app.py", 1, "db.execute("), is_partial=True)[1] == ["Stands"]


def test_submitted_claims_are_personal(project):
    project.write({"main.go": "run(q)\n"})
    for _ in range(2):
        keep_submission(project.workspace, Submission(name="m", claims=[models("main.go", 1, "run(q)")]))
    assert [
        len(each.claims) for each in project.session.checker.inputs(Query(personal=True)).submissions
    ] == [1]
    assert not standing(project.run("check"))


def test_hover_says_who_claimed_what_and_keeps_their_words_as_text(project):
    project.write({"app.py": HEADER + UNSAFE + SAFE})
    judgement, _ = judged(
        project,
        models("app.py", 1, "db.execute(query)", "[click](command:x) <img>"),
        models("app.py", 1, 'db.execute(f"DELETE'),
    )
    text = ClaimHover(judgement).on_line("app.py", SINK_LINE)
    for words in (
        "**SQL injection** · critical · proven",
        "**Also claimed by:** `model:m`",
        "**Wrong if",
        r"\[click\]",
        r"\<img\>",
    ):
        assert words in text
    assert "---" not in text
    assert "**Refuted**: the value is safe" in ClaimHover(judgement).on_line("app.py", SAFE_LINE)
    assert ClaimHover(judgement).on_line("app.py", 1) is None


@pytest.mark.parametrize(
    ("caller", "editor_mode", "mode"),
    [("LSP", "realtime", Mode.REALTIME), ("LSP", "quick", Mode.DEEP), ("CLI", "realtime", Mode.DEEP)],
)
def test_edits_and_retrieval_share_the_editors_engine(project, caller, editor_mode, mode):
    project.write({"claimant.toml": f'editor_mode = "{editor_mode}"'}).workspace.reload_settings()
    assert Session(project.workspace, FrontEnd[caller]).checker.resident_inputs().options.mode is mode
