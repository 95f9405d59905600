"""Recall of retrieval on a real history, and the time of a warm graph query.

    python -m tests.benchmarks.retrieval recall CHECKOUT [--commits 60] [--cache FOLDER]
    python -m tests.benchmarks.retrieval speed CHECKOUT

Recall takes the latest commits, merges aside, that changed from 2 to 20 existing functions. The index and
the history are those of the commit's parent, so neither has seen the change. Each changed function is the
seed in turn, and recall is the share of the others among the first 20 results, of whatever kind. Every commit
counts equally.

Full-text search is given all the words of the seed's code; other rows give it only the seed's name, or
keep only functions among its results, since only functions can be hits and `hybrid` prefers them.
"""

import argparse
import ast
import os
import random
import statistics
import tempfile
import time
from functools import cache
from pathlib import Path

from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.progress import SILENT
from lsp_server.contracts.specs import RetrieveSpec
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.retrieval.ranking import best, text_of
from lsp_server.retrieval.searching import Search
from lsp_server.session import Session
from lsp_server.workspace.git import run_git
from tests.client import Client

CUT = 20
SCOPE = {"repo_id": ".", "snapshot_id": "worktree"}
BASELINE = "full-text alone"
BY_NAME = "full-text, name only"
FUNCTIONS = "full-text, functions"
NO_MODEL = {"embedded": {"failure": "Left out."}}
# Each with what stands in for the answers of the model or of git.
MODES = {
    "graph_guided": ("graph_guided", {}),
    "vector": ("vector", {}),
    "hybrid": ("hybrid", {}),
    "hybrid, no extra": ("hybrid", NO_MODEL),
    "hybrid, no git": ("hybrid", {"history": {}}),
}


def git(checkout, *arguments):
    return run_git(checkout, *arguments).decode("utf-8", "replace")


@cache
def functions_in(checkout, blob):
    """By Python's own parser, so that the labels owe nothing to the code that is measured."""
    found = {}

    def visit(node, prefix):
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
                found[prefix + child.name] = found.get(prefix + child.name, "") + ast.dump(child)
            elif not isinstance(child, ast.expr):
                visit(child, f"{prefix}{child.name}." if isinstance(child, ast.ClassDef) else prefix)

    try:
        visit(ast.parse(git(checkout, "cat-file", "blob", blob)), "")
    except SyntaxError:
        return {}
    return {name: hash(tree) for name, tree in found.items()}


def changes(checkout, wanted):
    found = []
    for commit in git(checkout, "rev-list", "--no-merges", "--min-parents=1", "HEAD", "--", "*.py").split():
        changed = []
        for line in git(checkout, "diff-tree", "-r", "--diff-filter=M", f"{commit}^", commit).splitlines():
            status, _, path = line.partition("\t")
            if path.endswith(".py"):
                old, new = (functions_in(checkout, blob) for blob in status.split()[2:4])
                changed += [Unit(path, name) for name in old if new.get(name, old[name]) != old[name]]
        if 2 <= len(changed) <= CUT:
            found.append((commit, changed))
        if len(found) == wanted:
            break
    return found


def ranked(client, index, spec, instead):
    def recorded(name, produce):
        return instead[name] if name in instead else produce()

    return (
        Search(index, RetrieveSpec(**spec), client.workspace.settings.embedding_model, SILENT, recorded)
        .ranking()
        .scores
    )


def rankings(client, index, revision, seed):
    def first(scores, is_wanted=lambda _: True):
        return set(best(scores, CUT, lambda unit: unit != seed and is_wanted(unit)))

    matches = index.matches(text_of(index.graph, [seed]), client.reporter)
    yield BASELINE, first(matches)
    yield FUNCTIONS, first(matches, lambda unit: index.graph.symbols[unit].kind == "function")
    yield BY_NAME, first(index.matches(seed.name, client.reporter))
    scope, seeds = SCOPE | {"snapshot_id": f"git:{revision}"}, [f"{seed.path}::{seed.name}"]
    for name, (mode, instead) in MODES.items():
        spec = {"mode": mode, "scope": scope, "seed_symbols": seeds, "k": CUT + 1}
        yield name, first(ranked(client, index, spec, instead))


def recall(client, wanted):
    workspace = client.workspace
    recalls = {name: [] for name in (BASELINE, FUNCTIONS, BY_NAME, *MODES)}
    cases = changes(workspace.root, wanted)
    for commit, changed in cases:
        with client.session.index.of(workspace.commit_snapshot(f"{commit}^")) as index:
            shares = {name: [0.0] * len(changed) for name in recalls}
            for turn, seed in enumerate(changed):
                # A seed that the index lacks finds nothing.
                is_known = seed in index.graph.symbols
                for name, found in rankings(client, index, f"{commit}^", seed) if is_known else ():
                    shares[name][turn] = len(found.intersection(changed)) / (len(changed) - 1)
        for name in recalls:
            recalls[name].append(statistics.mean(shares[name]))
    print(f"{len(cases)} commits, {sum(len(changed) for _, changed in cases)} seeds; recall at {CUT}")
    draws = [random.Random(seed).choices(range(len(cases)), k=len(cases)) for seed in range(1000)]
    for name, values in recalls.items():
        ratios = [
            sum(values[i] for i in draw) / (sum(recalls[BASELINE][i] for i in draw) or 1) for draw in draws
        ]
        low, *_, high = statistics.quantiles(ratios, n=40)
        ratio = sum(values) / sum(recalls[BASELINE])
        print(
            f"{name:22}{statistics.mean(values):.3f}  {ratio:.2f} of full-text (95%: {low:.2f} to {high:.2f})"
        )


def processor_time():
    """With that of git, which lists the files."""
    return time.process_time() + sum(os.times()[2:4])


def timed(work, *arguments):
    wall, processor = time.perf_counter(), processor_time()
    work(*arguments)
    return 1000 * (time.perf_counter() - wall), 1000 * (processor_time() - processor)


def speed(client):
    def search(spec):
        with client.session.index.of(snapshot) as index:
            return best(ranked(client, index, spec, {}), 50)

    def execute(spec):
        return client.run("execute", {"spec": spec})

    snapshot, started = client.workspace.snapshot(), time.process_time()
    with client.session.index.of(snapshot) as index:
        graph = index.graph
    print(f"{len(graph.symbols):,} symbols, indexed in {time.process_time() - started:.1f} s of CPU")
    started = time.process_time()
    with Session(client.workspace, FrontEnd.CLI).index.of(snapshot):
        print(f"the next command reads the graph in {time.process_time() - started:.1f} s of CPU")
    functions = [graph.name(unit) for unit, symbol in graph.symbols.items() if symbol.kind == "function"]
    seeds = random.Random(0).sample(functions, min(41, len(functions)))
    first, *specs = [{"intent": "retrieve", "scope": SCOPE, "seed_symbols": [seed]} for seed in seeds]
    execute(first)
    works = {
        "the query": search,
        "a fresh look at the working tree": lambda _: client.workspace.snapshot(),
        "`execute`: both, masking and the audit log": execute,
    }
    for name, work in works.items():
        for clock, times in zip(
            ("wall", "CPU"), zip(*(timed(work, spec) for spec in specs), strict=True), strict=True
        ):
            median, p95 = statistics.median(times), statistics.quantiles(times, n=20)[-1]
            print(f"{name}, {clock}: median {median:.0f} ms, p95 {p95:.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["recall", "speed"])
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--commits", type=int, default=60)
    parser.add_argument("--cache", help="keeps the embeddings for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CLAIMANT_HOME"] = arguments.cache or scratch
        client = Client.at(arguments.checkout.resolve(), FrontEnd.MCP)
        if arguments.measure == "recall":
            recall(client, arguments.commits)
        else:
            speed(client)


if __name__ == "__main__":
    main()
