"""Whether edits keep real test suites passing, and how fast a wide rename is.

    python -m tests.benchmarks.edits suites CHECKOUT... --python PYTHON [--count 200] [--seed N] [--no-suites]
    python -m tests.benchmarks.edits rename DJANGO [--target DOTTED_NAME]

`suites` applies each operation to a fresh copy and runs pytest there with PYTHON, which must have the suites'
dependencies. An operation is accepted if it is applied with no refusal and no escalation. A suite that
fails is run again: `flaky` passed then and is not counted as accepted, and `broke` did not. It exits 1 if one
broke, or fewer than 80% are accepted. `rename` times whole dry runs in a warm process.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError
from tests.benchmarks.edit_cases import KINDS, seeded_operations
from tests.client import Client

LEAST_ACCEPTED = 0.8
OUTCOMES = ("accepted", "refused", "escalated", "flaky", "broke")


def client_at(root):
    return Client.at(root, FrontEnd.PYTHON)


def execute(client, operation, *, dry_run):
    spec = {
        "intent": "edit",
        "scope": {"repo_id": ".", "snapshot_id": "worktree"},
        "operations": [operation],
        "dry_run": dry_run,
        "constraints": {"max_files": 1000},
    }
    return client.run("execute", {"spec": spec})


def suite_failure(python, root):
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(root / "src"), str(root)]),
        "PYTHONDONTWRITEBYTECODE": "",
    }
    command = [python, "-m", "pytest", "-qx", "--tb=line", "-p", "no:cacheprovider", f"--basetemp={root}.tmp"]
    done = subprocess.run(
        command, cwd=root, env=environment, input="", capture_output=True, text=True, timeout=600
    )
    return done.stdout[-600:] + done.stderr[-600:] if done.returncode else ""


def baseline_failure(python, root):
    return suite_failure(python, root) and suite_failure(python, root)


def attempt(client, operation, options):
    root = client.workspace.root
    originals = {path: path.read_bytes() for path in root.rglob("*.py")}
    try:
        result = execute(client, operation, dry_run=False)
    except ClaimantError as error:
        return "refused", error.message
    if result.escalation:
        return "escalated", result.escalation.reason
    changed = [path for path, data in originals.items() if path.read_bytes() != data]
    failure = "" if options.no_suites else suite_failure(options.python, root)
    again = failure and suite_failure(options.python, root)
    for path in changed:
        path.write_bytes(originals[path])
    if not changed:
        return "refused", "Nothing changed."
    return ("broke" if again else "flaky", failure) if failure else ("accepted", "")


def copy_of(checkout, folder):
    return shutil.copytree(checkout, folder / checkout.name, ignore=shutil.ignore_patterns(".git"))


def attempts(cases, folder, options):
    """One worker's share, on copies of its own."""
    contexts, outcomes = {root: client_at(copy_of(root, folder)) for root in dict(cases)}, []
    for root, operation in cases:
        outcome, reason = attempt(contexts[root], operation, options)
        outcomes.append((operation["type"], outcome))
        sys.stderr.write(f"{outcome} {' '.join(map(str, operation.values()))} {reason[:700]}\n")
    return outcomes


def suites(options, scratch):
    roots, jobs = [copy_of(checkout, scratch) for checkout in options.checkouts], options.jobs
    cases, counts = seeded_operations(roots, options.count, options.seed), defaultdict(Counter)
    with ThreadPoolExecutor(jobs) as pool:
        failures = pool.map(partial(baseline_failure, options.python), [] if options.no_suites else roots)
        if failure := "".join(failures):
            sys.exit(f"A suite fails before any edit:\n{failure}")
        for outcomes in pool.map(
            lambda job: attempts(cases[job::jobs], scratch / str(job), options), range(jobs)
        ):
            for kind, outcome in outcomes:
                counts[kind][outcome] += 1
                counts["all"][outcome] += 1
    print(f"{'':20}", *(f"{outcome:>10}" for outcome in OUTCOMES))
    for kind in (*KINDS, "all"):
        print(f"{kind:20}", *(f"{counts[kind][outcome]:10}" for outcome in OUTCOMES))
    share = counts["all"]["accepted"] / counts["all"].total()
    print(f"{share:.1%} accepted{'; no suite was run' * options.no_suites}")
    return int(counts["all"]["broke"] > 0 or share < LEAST_ACCEPTED)


def rename(options, scratch):
    client, name = client_at(options.checkout), options.target.rpartition(".")[2]
    walls, cpus = [], []
    for number in range(6):
        operation = {
            "type": "rename_symbol",
            "target": options.target,
            "params": {"new_name": f"{name}_{number}"},
        }
        wall, cpu = time.perf_counter(), time.process_time()
        result = execute(client, operation, dry_run=True)
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    reached = set(result.legacy_result["files"])
    use = re.compile(rf"^[^#\n]*(?:import\b.*\b{name}\b|\b{name}\()", re.MULTILINE)
    found = {path for path, file in client.workspace.snapshot().files.items() if use.search(file.text)}
    print(result.summary)
    print(f"Reached {len(reached)} files. A text search finds {len(found)}.")
    print("Not reached:", *sorted(found - reached) or ["none"])
    print(f"Cold {walls[0]:.2f} s. Warm, median of 5: {statistics.median(walls[1:]):.2f} s", end=" ")
    print(f"({statistics.median(cpus[1:]):.2f} s of CPU)")
    return int(bool(found - reached))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    first, second = commands.add_parser("suites"), commands.add_parser("rename")
    first.add_argument("checkouts", nargs="+", type=Path)
    first.add_argument("--python", default=sys.executable)
    first.add_argument("--count", type=int, default=200)
    first.add_argument("--seed", type=int, default=0)
    first.add_argument("--jobs", type=int, default=2)
    first.add_argument("--no-suites", action="store_true")
    first.set_defaults(run=suites)
    second.add_argument("checkout", type=Path)
    second.add_argument("--target", default="django.utils.regex_helper._lazy_re_compile")
    second.set_defaults(run=rename)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        os.environ["CLAIMANT_HOME"] = str(scratch / "home")
        Path(scratch, "home").mkdir()
        Path(scratch, "home", "claimant.toml").write_text("ceiling_files = 1000\n")
        return options.run(options, scratch)


if __name__ == "__main__":
    sys.exit(main())
