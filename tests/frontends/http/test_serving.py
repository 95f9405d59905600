import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from lsp_server.history.log import AuditLog
from tests.agents.specs.shop import analyze
from tests.frontends.http.served import fuzz, served

pytest.importorskip("fastapi")


def test_32_clients_at_once_get_no_error_and_lose_no_entry_to_a_kill(shop):
    with served(shop.root) as client, ThreadPoolExecutor(32) as pool:
        specs = [analyze(("sql_injection", "", "xss", "ssrf")[number % 4]) for number in range(64)]
        results = list(pool.map(lambda spec: client.post("/rfc/execute", json={"spec": spec}).json(), specs))

    assert [len(result["claims"]) for result in results] == [1, 1, 0, 0] * 16
    logged = AuditLog.of(shop.workspace).latest(99)
    assert sorted(run.request_id for run in logged) == sorted(result["request_id"] for result in results)


def test_schemathesis_finds_no_server_error(shop, tmp_path):
    pytest.importorskip("schemathesis")
    with served(shop.root, CLAIMANT_TOKEN="chosen-token") as client:
        done = fuzz(client, tmp_path, 8, "fuzzing")

    assert done.returncode == 0, done.stdout
    assert "Tested: 9" in done.stdout


def test_a_port_that_is_taken_is_reported(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("serve", "--port", taken.getsockname()[1])
    assert done.status == 2
    assert "Could not listen" in done.err


def test_without_the_extra_it_says_what_to_install(cli, monkeypatch):
    monkeypatch.setattr("lsp_server.frontends.http.main.find_spec", lambda name: None)
    assert "`http` extra" in cli("serve").err
