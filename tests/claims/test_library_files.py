"""A workspace's library files, through the commands."""

from tests.claims.samples import fates

JOB = """
    import jobs
    from flask import request

    def start():
        jobs.submit(request.args["line"])
        jobs.submit(jobs.quoted(request.args["line"]))
"""
SINK = '[[sink]]\ntype = "command_injection"\ncall = "jobs.submit"\n'
SANITIZER = '[[sanitizer]]\ncall = "jobs.quoted"\n'
FLOW = '[[model]]\ncall = "jobs.quoted"\nflows = 0\n'
ROWS = "ctx/templates/jobs.toml"


def lines(envelope):
    return [line for line, _ in fates(envelope)]


def test_a_change_of_the_rows_is_not_answered_from_the_cache(project, cli):
    project.write({"app.py": JOB})
    for rows, claims in ((SINK + FLOW, 2), (SINK + SANITIZER, 1), ("", 0), (SINK + FLOW, 2)):
        project.write({ROWS: rows})
        assert cli("check", "--format", "json").out.count('"type": "command_injection"') == claims


def test_a_file_that_is_named_adds_its_rows_and_selects_no_type(project):
    project.write({"app.py": JOB + '        eval(request.args["a"])\n', "jobs.toml": SINK + SANITIZER})
    claims = project.run("check", template=[str(project.root / "jobs.toml")]).claims
    assert sorted(claim.type for claim in claims) == ["code_injection", "command_injection"]


def test_a_repository_that_one_does_not_trust_keeps_its_sinks_and_loses_its_sanitizers(project):
    project.write({"app.py": JOB, ROWS: SINK + SANITIZER})
    assert lines(project.run("check", min_basis="heuristic")) == [5]
    assert lines(project.run("check", min_basis="heuristic", no_repo_suppressions=True)) == [5, 6]


def test_a_check_replays_with_the_rows_that_it_had(project):
    envelope = project.write({"app.py": JOB, ROWS: SINK + FLOW}).run("check")
    project.write({ROWS: SANITIZER})
    assert len(envelope.claims) == 2
    assert project.run("replay", request_id=envelope.request_id).identical


def test_a_wrong_file_stops_the_check(project, cli):
    project.write({"app.py": JOB, ROWS: SINK.replace("command_", "comand_")})
    done = cli("check")
    assert done.status == 2
    assert f"{ROWS}:2: there is no claim type 'comand_injection'" in done.err
    assert "Try command_injection" in done.err


def test_a_change_shows_the_rows_that_can_hide_a_claim(project):
    project.write({"app.py": JOB, ROWS: SANITIZER}).commit()
    alias = '[alias]\n"kit.submit" = "jobs.submit"\n'
    project.write({ROWS: 'closed_types = "Slug"\n' + alias + SINK + SANITIZER + FLOW})
    added = project.run("check", since="HEAD").metrics["suppressions_added"]
    assert [each["kind"] for each in added] == ["model", "alias", "closed_types"]
