import json
import socket
import sys

import pytest

from lsp_server.agents.jobs import pools, worker
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import Cancelled, ClaimantError
from lsp_server.contracts.progress import Reporter
from tests.agents.specs.shop import configure, refusal

SPEC = {"intent": "analyze", "template_id": "sql_injection"}
LOOPBACK = {
    "host": "127.0.0.1",
    "scheduler_port": 0,
    "dashboard_address": "127.0.0.1:0",
    "protocol": "tcp://",
    "processes": False,
}


@pytest.fixture
def fleet(shop, tmp_path):
    """The shop, with a clean repository and one whose settings are broken beside it."""
    for name, settings in (("clean", ""), ("broken", "exclude = [")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "claimant.toml").write_text(settings)
        (tmp_path / name / "app.py").write_text("x = 1\n")
    return shop


def campaign(project, repositories, **arguments):
    project.write({"campaign.json": json.dumps({"spec": SPEC, "repositories": repositories})})
    return project.run("campaign", file="campaign.json", **arguments)


def statuses(result):
    return {outcome.repo_id: outcome.status for outcome in result.repositories}


def test_one_failing_repository_does_not_stop_the_rest(fleet, monkeypatch):
    fleet.write({"json.py": "raise SystemExit('a repository shadowed a module')"})
    monkeypatch.chdir(fleet.root)
    result = campaign(fleet, ["../broken", ".", "../missing", "../clean"])

    assert statuses(result) == {"../broken": 2, ".": 1, "../missing": 2, "../clean": 0}
    assert "not valid TOML" in result.repositories[0].error.message
    assert result.repositories[1].result.claims[0].type == "sql_injection"
    assert result.exit_status() == 2
    assert fleet.run("replay", request_id=result.repositories[3].result.request_id).identical


def test_a_dead_worker_fails_its_own_repository(fleet, monkeypatch):
    script = "import os, sys; os._exit(9) if 'clean' in sys.stdin.read() else print('{\"status\": 0}')"
    monkeypatch.setattr(worker, "COMMAND", (sys.executable, "-c", script))
    result = campaign(fleet, ["../clean", "."])

    assert statuses(result) == {"../clean": 2, ".": 0}
    assert "status 9" in result.repositories[0].error.message


def test_cancelling_ends_the_workers(fleet, monkeypatch):
    class Impatient(Reporter):
        def progress(self, title, done, total):
            raise Cancelled

    monkeypatch.setattr(worker, "COMMAND", (sys.executable, "-c", "import time; time.sleep(600)"))
    fleet.client = fleet.client.reporting_to(Impatient())
    with pytest.raises(Cancelled):
        campaign(fleet, [".", "../clean", "../broken"])


def test_http_reaches_only_configured_repositories_and_chooses_no_cluster(fleet, claimant_home, tmp_path):
    configure(fleet, claimant_home, "repositories = { tidy = '../clean' }")
    client = fleet.client.through(FrontEnd.HTTP)
    result = client.run("campaigns", {"spec": SPEC, "repositories": ["tidy", "../clean", str(tmp_path)]})

    assert statuses(result) == {"tidy": 0, "../clean": 2, str(tmp_path): 2}
    assert (
        "scheduler" in refusal(client, "campaigns", spec=SPEC, repositories=["tidy"], scheduler="x").message
    )
    assert (
        refusal(client, "campaigns", spec={"intent": "x"}, repositories=["tidy"]).message
        == "intent is not known."
    )
    assert refusal(client, "campaign", file="campaign.json").code == "FORBIDDEN"


def test_the_command_line_reads_toml_in_utf_16(fleet, cli):
    fleet.write(
        {"all.TOML": 'repositories = [".", "../gone"]\r\n[spec]\r\nintent = "analyze"\r\n'.encode("utf-16")}
    )
    done = cli("campaign", "all.TOML")

    assert done.status == 2
    assert "shop/db.py:6" in done.out
    assert "is not a folder" in done.out


def test_a_dask_cluster_runs_it(fleet):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **LOOPBACK) as cluster:
        result = campaign(fleet, [".", "../broken"], scheduler=cluster.scheduler_address)
        executed = cluster.workers[0].state.executed_count

    assert (statuses(result), executed) == ({".": 1, "../broken": 2}, 2)


def test_a_scheduler_that_is_down_is_reported(fleet, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(pools, "CONNECT_SECONDS", 0.2)
    with (
        socket.socket() as never_listening,
        pytest.raises(ClaimantError, match="Could not reach the Dask scheduler"),
    ):
        never_listening.bind(("127.0.0.1", 0))
        campaign(fleet, ["."], scheduler=f"tcp://127.0.0.1:{never_listening.getsockname()[1]}")


def test_a_cluster_without_workers_or_without_dask_is_reported(fleet, monkeypatch):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        monkeypatch.setattr(pools, "WORKER_WAIT_SECONDS", 0.1)
        with pytest.raises(ClaimantError, match="no workers"):
            campaign(fleet, ["."], scheduler=cluster.scheduler_address)
        with monkeypatch.context() as bare, pytest.raises(ClaimantError, match="`cluster` extra"):
            bare.setitem(sys.modules, "distributed", None)
            campaign(fleet, ["."], scheduler=cluster.scheduler_address)
