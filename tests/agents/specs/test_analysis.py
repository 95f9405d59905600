import json
from itertools import count
from types import SimpleNamespace

import pytest

from lsp_server.agents.specs.routing import OutOfTime, TimedReporter
from lsp_server.contracts.progress import SILENT
from tests.agents.specs.shop import (
    COMMAND_INJECTION,
    FIXED_DATABASE,
    UNSAFE_CALL,
    analyze,
    configure,
    restarted,
)

SECOND_VIEW = {
    "shop/admin.py": """
        from flask import request

        from shop import db


        def look_up():
            db.find(request.form["name"])
    """
}


def types(result):
    return sorted(claim.type for claim in result.claims if not claim.suppressed)


def paths(result):
    return {(step.claim_ids[0], step.path_index) for step in result.evidences if step.path_index is not None}


def test_a_spec_gives_an_envelope_with_the_claims_of_its_template(shop):
    shop.write(COMMAND_INJECTION)
    result = shop.run("execute", spec=analyze())

    [claim] = result.claims
    assert (claim.type, claim.confidence_basis, claim.location.file_path) == (
        "sql_injection",
        "proven",
        "shop/db.py",
    )
    assert [result.evidences[end].location.file_path for end in (0, -1)] == ["shop/views.py", "shop/db.py"]
    assert claim.id in {each.id for each in shop.run("check").claims}
    assert (result.replay_ref, result.exit_status()) == (f"replay:{result.request_id}", 1)
    assert types(shop.run("execute", spec=analyze("*"))) == ["command_injection", "sql_injection"]
    assert shop.run("execute", spec=analyze("xxe")).exit_status() == 0


def test_params_narrow_what_is_reported_and_say_so(shop):
    shop.write(COMMAND_INJECTION | {"claimant.toml": 'severity = { sql_injection = "low" }'})
    grave = shop.run("execute", spec=analyze("", params={"severity_min": "medium"}))

    assert types(grave) == ["command_injection"]
    assert "Left out by params.severity_min: 1 claim" in grave.summary
    assert {step.location.file_path for step in grave.evidences} == {"tools.py"}
    assert types(shop.run("execute", spec=analyze("", params={"paths": ["shop"]}))) == ["sql_injection"]


def test_max_paths_caps_the_evidence_and_keeps_every_claim(shop):
    shop.write(COMMAND_INJECTION | SECOND_VIEW)
    assert len(paths(shop.run("execute", spec=analyze("")))) == 3

    capped = shop.run("execute", spec=analyze("", limits={"max_paths": 2}))
    assert paths(capped) == {(claim.id, 0) for claim in capped.claims}
    assert types(capped) == ["command_injection", "sql_injection"]
    assert capped.metrics["limits_hit"] == ["max_paths"]
    assert "limits.max_paths: 1 of 3 paths" in capped.summary


def test_max_depth_is_enforced_and_never_reads_as_clean(project):
    chain = "".join(f"def f{n}(x):\n    f{n + 1}(x)\n" for n in range(6))
    ends = "def f6(x):\n    os.system(x)\ndef view():\n    f0(request.args['x'])\n"
    project.write({"app.py": f"import os\nfrom flask import request\n{chain}{ends}"})
    assert project.run("execute", spec=analyze("command_injection")).claims[0].confidence_basis == "proven"

    shallow = project.run("execute", spec=analyze("command_injection", limits={"max_depth": 2}))
    assert all(claim.confidence_basis != "proven" for claim in shallow.claims)
    assert shallow.metrics["limits_hit"] == ["max_depth"]
    assert "limits.max_depth" in shallow.summary


def test_a_run_that_is_out_of_time_returns_what_it_has(shop, monkeypatch):
    shop.write({f"tool{number}.py": COMMAND_INJECTION["tools.py"] for number in range(6)})
    found = set()
    for questions in count():
        asked = count()
        monkeypatch.setattr(TimedReporter, "is_out_of_time", lambda _: next(asked) >= questions)  # noqa: B023
        result = restarted(shop).run("execute", {"spec": analyze("")})
        if not result.metrics["limits_hit"]:
            break
        found.add(len(result.claims))
        assert result.summary.startswith("Incomplete. The run stopped at limits.timeout_ms")
        assert result.conclusion.coverage < 1
        assert result.exit_status() == 2
    assert len(result.claims) == 7
    assert found & set(range(1, 7))


def test_work_that_will_not_stop_is_ended_and_spoils_no_later_run(shop, monkeypatch):
    def overdue(_):
        raise OutOfTime

    with monkeypatch.context() as late:
        late.setattr(TimedReporter, "checkpoint", overdue)
        result = shop.run("execute", spec=analyze())

    assert (result.claims, result.conclusion.coverage, result.exit_status()) == ([], 0, 2)
    assert "time limit" in shop.run("replay", request_id=result.request_id).causes[0]
    assert types(shop.run("execute", spec=analyze())) == ["sql_injection"]


def test_work_that_is_wrapping_up_gets_longer_than_work_that_goes_on(monkeypatch):
    clock = [0]
    monkeypatch.setattr("lsp_server.agents.specs.routing.time", SimpleNamespace(monotonic=lambda: clock[0]))
    heedful, heedless = TimedReporter(SILENT, 20_000), TimedReporter(SILENT, 20_000)
    assert not heedless.is_out_of_time()

    clock[0] = 24
    assert heedful.is_out_of_time()
    heedful.checkpoint()
    with pytest.raises(OutOfTime):
        heedless.checkpoint()
    clock[0] = 26
    with pytest.raises(OutOfTime):
        heedful.checkpoint()


def test_the_clock_sets_the_limit(shop):
    result = shop.run("execute", spec=analyze(limits={"timeout_ms": 1}))
    assert result.metrics["limits_hit"] == ["timeout_ms"]


def test_a_commit_is_read_without_touching_the_working_tree(shop):
    shop.commit()
    shop.write({"shop/db.py": FIXED_DATABASE})

    assert types(shop.run("execute", spec=analyze(scope={"snapshot_id": "git:HEAD"}))) == ["sql_injection"]
    assert types(shop.run("execute", spec=analyze())) == []
    assert shop.git("status", "--porcelain") == "M shop/db.py"


def test_a_parent_marks_what_is_new_and_only_that_is_solved(shop):
    first = shop.run("execute", spec=analyze(""))
    since = {"parent_snapshot_id": first.metrics["snapshot_id"]}
    shop.write(COMMAND_INJECTION)
    second = shop.run("execute", spec=analyze("", since))

    assert {claim.type: claim.new for claim in second.claims} == {
        "sql_injection": False,
        "command_injection": True,
    }
    assert 0 < second.metrics["functions_solved"] < first.metrics["functions_solved"]
    assert second.summary.endswith("New since the parent snapshot: 1.")
    assert shop.run("replay", request_id=second.request_id).identical

    (shop.root / "tools.py").rename(shop.root / "renamed.py")
    since = {"parent_snapshot_id": second.metrics["snapshot_id"]}
    assert shop.run("execute", spec=analyze("", since)).metrics["new_claims"] == []


def test_the_command_line_sets_old_claims_apart(shop, cli):
    shop.commit()
    shop.write(COMMAND_INJECTION)
    shown = cli("execute", "-", stdin=json.dumps(analyze("", {"parent_snapshot_id": "git:HEAD"}))).out
    old, _, new = shown.partition("\n\n")

    assert old.startswith("Already in the parent snapshot")
    assert ("sql_injection" in old, "sql_injection" in new, "command_injection" in new) == (True, False, True)


def test_a_new_path_into_an_old_sink_is_new(shop):
    shop.commit()
    shop.write(SECOND_VIEW)
    [claim] = shop.run("execute", spec=analyze(scope={"parent_snapshot_id": "git:HEAD"})).claims
    assert claim.new


def test_an_earlier_snapshot_can_be_named_after_its_files_have_gone(shop):
    earlier = shop.run("execute", spec=analyze())
    (shop.root / "shop/db.py").unlink()
    again = restarted(shop).run(
        "execute", {"spec": analyze(scope={"snapshot_id": earlier.metrics["snapshot_id"]})}
    )
    assert again.claims == earlier.claims


def test_secrets_are_masked(project):
    secret = "hunter2-Zq81xP0-secret"
    call = f"os.system('curl https://admin:{secret}@example.com/' + request.args['x'])"
    project.write({"app.py": f"import os\nfrom flask import request\ndef view():\n    {call}\n"})
    result = project.run("execute", spec=analyze(""))

    assert "command_injection" in types(result)
    assert secret not in result.model_dump_json()
    assert secret not in project.run("explain", id=result.claims[0].id).model_dump_json()


@pytest.mark.parametrize("asked_in", ["spec", "settings"])
def test_ref_only_gives_no_code(shop, claimant_home, asked_in):
    configure(shop, claimant_home, 'evidence_mode = "ref_only"' * (asked_in == "settings"))
    result = shop.run(
        "execute", spec=analyze(output={"evidence_mode": "ref_only" if asked_in == "spec" else "full"})
    )

    assert result.evidences
    assert all(step.content.startswith("sha256:") for step in result.evidences)
    assert "SELECT" not in result.model_dump_json()


def test_a_forbidden_file_is_never_quoted(shop):
    shop.write({"claimant.toml": 'forbidden_paths = ["shop/db.py"]'})
    result = shop.run("execute", spec=analyze())
    assert result.claims
    assert "SELECT" not in result.model_dump_json()


def test_a_log_that_cannot_be_written_costs_no_result(shop, cli):
    (shop.workspace.state_dir / "audit.sqlite3").mkdir(parents=True)
    done = cli("execute", "-", "--format", "json", stdin=json.dumps(analyze()))

    assert (done.status, len(done.json["claims"]), done.json["replay_ref"]) == (1, 1, None)
    assert "cannot be replayed" in done.err


def test_the_command_line_shows_the_code_and_how_to_replay(shop, cli):
    done = cli("execute", "-", stdin=json.dumps(analyze()))
    assert UNSAFE_CALL in done.out
    assert "claimant replay req_" in done.out
