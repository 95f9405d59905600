import json
import subprocess
import sys
import threading
import time

import pytest

from lsp_server.agents.jobs import runner
from lsp_server.contracts.errors import ClaimantError
from lsp_server.history.records import Record
from tests.agents.specs.shop import analyze, envelope, refusal, rename, restarted


def start(project, spec):
    return project.agent.run("jobs", {"spec": spec}).job.job_id


def poll(client, job_id, until=lambda job: job.state not in runner.UNFINISHED):
    deadline = time.monotonic() + 60
    while not until(job := client.run("jobs", {"action": "poll", "job_id": job_id}).job):
        assert time.monotonic() < deadline, job
        time.sleep(0.02)
    return job


@pytest.fixture
def release(plug, monkeypatch):
    """Edit specs run until this is set."""
    released = threading.Event()

    def execute(execution, spec):
        while not released.wait(0.01):
            execution.reporter.progress("Renaming", 1, 4)
            execution.reporter.checkpoint()
        return envelope()

    plug(execute)
    monkeypatch.setattr(runner, "_BEAT_SECONDS", 0.02)
    yield released
    released.set()


def test_a_result_survives_a_restart(audit_url, shop):
    job_id = start(shop, analyze())
    job = poll(shop.client, job_id)

    assert (job.state, job.result.claims[0].type) == ("succeeded", "sql_injection")
    assert poll(restarted(shop), job_id) == job
    assert shop.run("replay", request_id=job.result.request_id).identical
    assert [(each.job_id, each.result) for each in shop.run("jobs", action="list").jobs] == [(job_id, None)]
    assert shop.run("jobs", action="cancel", job_id=job_id).job.state == "succeeded"


def test_jobs_show_progress_queue_and_are_cancelled_from_elsewhere(shop, release):
    running = [start(shop, rename()) for _ in range(2)]
    elsewhere = restarted(shop)
    for job_id in running:
        job = poll(elsewhere, job_id, lambda job: job.progress)
        assert (job.state, job.progress.stage, job.progress.total) == ("running", "Renaming", 4)
    queued = start(shop, rename())
    assert poll(elsewhere, queued, bool).state == "queued"

    for job_id in (queued, running[0]):
        elsewhere.run("jobs", {"action": "cancel", "job_id": job_id})
        assert poll(elsewhere, job_id).state == "cancelled"
    release.set()
    assert poll(elsewhere, running[1]).state == "succeeded"


def test_too_many_jobs_are_refused(shop, release, monkeypatch):
    monkeypatch.setattr(runner, "MOST_UNFINISHED", 1)
    job_id = start(shop, rename())
    assert refusal(shop.agent, "jobs", spec=rename()).code == "LIMIT_EXCEEDED"
    release.set()
    poll(shop.client, job_id)


@pytest.mark.parametrize(
    ("fault", "code"), [(ClaimantError("No."), "VALIDATION_ERROR"), (KeyError(), "INTERNAL_ERROR")]
)
def test_a_fault_fails_the_job(shop, plug, fault, code):
    def execute(execution, spec):
        raise fault

    plug(execute)
    job = poll(shop.client, start(shop, rename()))
    assert (job.state, job.error.error_code) == ("failed", code)


STUCK_SERVER = """
import json, sys, time
from lsp_server.api import Project
from lsp_server.operations import jobs
jobs.run_prepared = lambda *_: time.sleep(600)
print(Project(sys.argv[1]).run("jobs", spec=json.loads(sys.argv[2]))["job"]["job_id"], flush=True)
sys.stdin.read()
"""


def test_a_job_whose_process_is_killed_ends_as_failed(shop):
    command = [sys.executable, "-c", STUCK_SERVER, shop.root, json.dumps(analyze())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        job_id = server.stdout.readline().strip()
        poll(shop.client, job_id, lambda job: job.state == "running")
        server.kill()

    result = shop.run("jobs", action="poll", job_id=job_id)
    assert (result.job.state, result.exit_status()) == ("failed", 2)
    assert "has ended" in result.job.error.message


@pytest.mark.parametrize(("silence", "state"), [(10, "running"), (1000, "failed")])
def test_a_job_on_another_machine_fails_only_after_a_long_silence(shop, silence, state):
    body = {"started_at": "then", "beat_at": time.time() - silence}
    shop.session.history.log.records("job").add(Record("job_1", "running", body))
    assert poll(shop.client, "job_1", bool).state == state


def test_a_faulty_request_starts_nothing(shop):
    assert refusal(shop.client, "jobs", spec={"intent": "analyze"}).message == "scope is required."
    assert refusal(shop.client, "jobs").message == "spec is required."
    assert refusal(shop.client, "jobs", action="poll", job_id="job_0").code == "NOT_FOUND"
    assert shop.run("jobs", action="list").jobs == []


def test_the_command_line_waits_for_its_job(shop, cli):
    assert cli("jobs", "list").out == "There are no jobs.\n"
    done = cli("jobs", "start", "--spec", "-", stdin=json.dumps(analyze()))
    assert "succeeded" in done.out
    assert "shop/db.py:6" in done.out
