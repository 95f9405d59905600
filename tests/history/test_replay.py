import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from lsp_server.history import replay
from lsp_server.history.differences import differences
from lsp_server.history.recording import Run
from lsp_server.history.versions import engine_versions
from lsp_server.redaction.masker import Masker
from tests.agents.specs.shop import COMMAND_INJECTION, UNSAFE_CALL, analyze, refusal, restarted
from tests.claims.samples import HEADER, SHARING


def test_every_kind_of_run_replays_after_the_files_have_gone(audit_url, shop):
    shop.run("evidence.add", source="shop/db.py::4,6", why="The query.")
    finding = {"type": "sql_injection", "file_path": "shop/db.py", "quote": UNSAFE_CALL, "reason": "Raw."}
    results = [
        shop.run("execute", spec=analyze()),
        shop.run("check"),
        shop.run("flow.assemble"),
        shop.run("claims.submit", findings=[finding]),
    ]
    for folder in ("shop", "ctx", "build"):
        shutil.rmtree(shop.root / folder)
    shop.write(
        COMMAND_INJECTION | {"claimant.toml": 'evidence_mode = "ref_only"\ndisable = ["sql_injection"]'}
    )

    replays = [restarted(shop).run("replay", {"request_id": result.request_id}) for result in results]
    assert [(each.kind, each.summary) for each in replays] == [
        (kind, "identical") for kind in ("analyze", "check", "assemble", "submit")
    ]
    assert all("SELECT" not in each.model_dump_json() for each in replays)


def test_a_run_that_was_logged_without_groups_replays_as_identical(project):
    checked = project.write({"app.py": HEADER + SHARING}).run("check")
    log = project.session.history.log.find(checked.request_id)
    outputs = log.outputs | {"summary": "3 claims stand."}

    def is_identical():
        record = log.model_copy(update={"outputs": outputs})
        return replay.compare_with_record(record, checked, Masker()).identical

    assert not is_identical()
    del outputs["groups"]
    assert is_identical()


def test_a_tools_findings_replay_without_the_tool(shop, monkeypatch):
    pytest.importorskip("ruff")
    checked = shop.run("check", **{"with": ["ruff"]})
    assert any("ruff:S608" in claim.claimants for claim in checked.claims)
    monkeypatch.setattr("subprocess.Popen", None)

    again = shop.run("replay", request_id=checked.replay_ref)
    assert (again.identical, again.tool_trace[0]["tool"]) == (True, "ruff")


def test_the_log_has_the_request_as_it_came_and_as_it_ran(shop):
    result = shop.run("execute", spec=analyze())
    logged = shop.agent.run("replay", {"request_id": result.request_id})

    assert logged.input_spec == analyze()
    assert logged.resolved_spec["scope"]["snapshot_id"] == result.metrics["snapshot_id"]
    assert logged.resolved_spec["limits"] == {"max_paths": 200, "timeout_ms": 30000, "max_depth": 20}
    assert {"claimant", "engine", "policy"} <= logged.engine_versions.keys()
    assert logged.index_digests["snapshot"].startswith("sha256:")


def test_a_replay_is_identical_in_another_process_with_another_hash_seed(shop):
    result = shop.write(COMMAND_INJECTION).run("execute", spec=analyze(""))
    done = subprocess.run(
        [
            sys.executable,
            "-c",
            "from lsp_server.frontends.cli.main import main; main()",
            "replay",
            result.request_id,
        ],
        cwd=shop.root,
        env=os.environ | {"PYTHONHASHSEED": "7"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout.split()[-1]) == (0, "identical")


def test_a_difference_is_shown_with_its_cause(shop, cli, monkeypatch):
    from lsp_server.engine.engine import Engine

    result = shop.run("execute", spec=analyze())
    analyse = Engine.analyse
    monkeypatch.setattr(
        Engine, "analyse", lambda *given, **named: replace(analyse(*given, **named), findings=())
    )
    assert "inputs and versions are the same" in shop.run("replay", request_id=result.request_id).causes[0]

    monkeypatch.setattr(replay, "engine_versions", lambda: engine_versions() | {"engine": "newer"})
    done = cli("replay", result.request_id)
    assert done.status == 1
    assert f"claims[{result.claims[0].id}]" in done.out
    assert "now  (absent)" in done.out
    assert "`engine` was" in done.out


def test_a_replay_solves_again_whatever_is_cached(shop, monkeypatch):
    from lsp_server.engine.engine import Engine

    result = shop.run("check")
    analyse, reports = Engine.analyse, []

    def watched(*given, **named):
        reports.append(analyse(*given, **named))
        return reports[-1]

    monkeypatch.setattr(Engine, "analyse", watched)
    assert shop.run("replay", request_id=result.request_id).identical
    assert [report.solved for report in reports] == [result.metrics["functions_solved"]] != [0]


def test_what_cannot_be_replayed_is_named(shop):
    assert refusal(shop.client, "replay", request_id="req_0").code == "NOT_FOUND"
    for kind, cause in (("from the future", "cannot replay"), ("analyze", "did not store")):
        run = Run(shop.session.history, kind, {})
        run.finish({})
        assert cause in refusal(shop.client, "replay", request_id=run.request_id).message


@pytest.mark.parametrize(
    ("recorded", "replayed", "paths"),
    [
        (
            {"request_id": 1, "a": [{"timestamp": 1}]},
            {"request_id": 2, "a": [{"timestamp": 2}], "b": None},
            [],
        ),
        ({"a": [{"id": "x"}, {"id": "y", "n": 1}]}, {"a": [{"id": "y", "n": 2}]}, ["a[x]", "a[y].n"]),
        ({"a": [{"id": "x"}, {"id": "y"}]}, {"a": [{"id": "y"}, {"id": "x"}]}, ["a (order)"]),
        ({"a": [1, 2]}, {"a": [1, 3, 4]}, ["a[1]", "a[2]"]),
        ({"a": None}, {"a": "x" * 999}, ["a"]),
    ],
)
def test_differences(recorded, replayed, paths):
    assert [difference.path for difference in differences(recorded, replayed)] == paths
