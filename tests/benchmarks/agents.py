"""What the agent interface costs, and whether it holds under load and across processes.

    python -m tests.benchmarks.agents [PATH/TO/CHECKOUT] [--replays 100] [--entries 100000] [--examples 200]

The checkout defaults to the example shop, which the targets are set for. It is read and never written.
Set CLAIMANT_TEST_POSTGRES to measure the look-up on PostgreSQL too. Exits 1 if a target is missed.
"""

import argparse
import os
import random
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from lsp_server.agents.specs import analyze as executor
from lsp_server.contracts.callers import FrontEnd
from lsp_server.history.log import AuditLog
from lsp_server.history.postgres import PostgresDatabase
from lsp_server.history.recording import Run
from lsp_server.redaction.masking import Masking
from lsp_server.session import Session
from lsp_server.workspace.workspace import Workspace
from tests.agents.specs.shop import analyze
from tests.client import Client
from tests.frontends.http.served import CLAIMANT, fuzz, served
from tests.history.databases import new_database

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "shop"
REQUESTS, CLIENTS, REQUESTS_PER_CLIENT, LOOK_UPS = 200, 32, 10, 1000


def milliseconds(work):
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def under(name, times, target):
    p95 = quantiles(times, n=20)[-1]
    return f"{name}: p95 {p95:.2f} ms, median {median(times):.2f} ms (target {target} ms)", p95 < target


def execute(client, spec):
    return client.post("/rfc/execute", json={"spec": spec}).raise_for_status().json()


def warm_request(client):
    execute(client, analyze())
    times = [milliseconds(lambda: execute(client, analyze())) for _ in range(REQUESTS)]
    return under("Warm analyze request over HTTP", times, 50)


def envelope_and_log(workspace):
    spent = []

    def timed(function):
        def call(*arguments):
            started = time.perf_counter()
            result = function(*arguments)
            spent[-1] += (time.perf_counter() - started) * 1000
            return result

        return call

    executor.trimmed, Masking.apply, Run.logged = map(timed, (executor.trimmed, Masking.apply, Run.logged))
    client = Client(Session(workspace, FrontEnd.HTTP))
    for _ in range(REQUESTS + 1):
        spent.append(0)
        result = client.run("execute", {"spec": analyze()})
        spent[-1] += milliseconds(result.model_dump_json)
    return under("Of that, building, masking, logging and serialising the envelope", spent[1:], 10)


def concurrent_clients(client, workspace):
    def requests(_):
        return [client.post("/rfc/execute", json={"spec": analyze()}) for _ in range(REQUESTS_PER_CLIENT)]

    with ThreadPoolExecutor(CLIENTS) as pool:
        responses = [response for batch in pool.map(requests, range(CLIENTS)) for response in batch]
    results = [response.json() for response in responses if response.status_code == 200]
    log = AuditLog.of(workspace)
    errors = len(responses) - sum(not result["metrics"]["limits_hit"] for result in results)
    lost = sum(log.find(result["request_id"]) is None for result in results)
    return f"{CLIENTS} clients, {len(responses)} requests: {errors} errors, {lost} lost", not (errors or lost)


def replays(client, workspace, count):
    """Each run is replayed by a process of its own, with its own hash seed."""
    choice, identical = random.Random(0).choice, 0
    for seed in range(count):
        params = {"mode": choice(["quick", "realtime", "deep", "audit"])}
        template = choice(["", "", "sql_injection", "xss", "path_traversal"])
        spec = analyze(template, params=params, limits={"max_paths": choice([0, 1, 200])})
        command = [*CLAIMANT, "replay", execute(client, spec)["request_id"], "--root", workspace.root]
        done = subprocess.run(
            command, env=os.environ | {"PYTHONHASHSEED": str(seed + 1)}, capture_output=True
        )
        identical += done.returncode == 0 and done.stdout.split()[-1] == b"identical"
    return f"Replays across processes and hash seeds: {identical} of {count} identical", identical == count


def look_up(name, source, log, entries):
    """Fills the log with copies of a real run, each under an id of its own."""
    with source.database.transaction("read") as transaction:
        [row] = transaction.rows("SELECT * FROM claimant_runs ORDER BY stored_at LIMIT 1")
    ids = [f"req_{secrets.token_hex(8)}" for _ in range(entries)]
    with log.database.transaction("write") as transaction:
        rows = ((request_id, *row[1:]) for request_id in ids)
        transaction.change_each("INSERT INTO claimant_runs VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    log.database.close()
    assert log.find(ids[0])
    times = [milliseconds(partial(log.find, each)) for each in random.Random(0).choices(ids, k=LOOK_UPS)]
    log.database.close()
    return under(f"Look-up among {entries:,} runs, {name}", times, 10)


def server_errors(client, folder, examples):
    done = fuzz(client, folder, examples, "examples,coverage,fuzzing")
    tally = re.search(r"\d+ generated.*", done.stdout)
    return f"schemathesis: {done.stdout if done.returncode else tally[0]}", done.returncode == 0


def measurements(arguments, home):
    workspace = Workspace(arguments.checkout)
    with served(workspace.root) as client:
        yield warm_request(client)
        yield envelope_and_log(workspace)
        yield concurrent_clients(client, workspace)
        yield replays(client, workspace, arguments.replays)
    log = AuditLog.of(workspace)
    yield look_up("SQLite", log, log, arguments.entries)
    if server := os.environ.get("CLAIMANT_TEST_POSTGRES"):
        with new_database(server) as url:
            shared = AuditLog(PostgresDatabase(url), workspace.state_dir.name)
            yield look_up("PostgreSQL", log, shared, arguments.entries)
    # Generated specs may be edits, so they get a copy.
    with served(shutil.copytree(EXAMPLE, home / "fuzzed")) as client:
        yield server_errors(client, home, arguments.examples)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkout", nargs="?", type=Path, default=EXAMPLE)
    parser.add_argument("--replays", type=int, default=100)
    parser.add_argument("--entries", type=int, default=100_000)
    parser.add_argument("--examples", type=int, default=200, help="for each route")
    arguments, missed = parser.parse_args(), 0
    with tempfile.TemporaryDirectory() as home:
        os.environ["CLAIMANT_HOME"] = home
        for line, is_met in measurements(arguments, Path(home)):
            print(line if is_met else f"{line}  MISSED", flush=True)
            missed += not is_met
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
