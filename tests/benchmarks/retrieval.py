"""Recall of retrieval on a real history, and the time of a warm graph query.

    python -m tests.benchmarks.retrieval recall CHECKOUT [--commits 60] [--cache FOLDER]
    python -m tests.benchmarks.retrieval speed CHECKOUT

Recall takes the latest commits, merges aside, that changed from 2 to 20 existing functions. The index is of
the commit's parent, so it has not seen the change. Each changed function is the seed in turn, and recall is
the share of the others among the first 20 results, of whatever kind. Every commit counts equally.
Full-text search is given all the words of the seed's code; a second row gives it only the seed's name.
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

from lsp_server.analysis.program.symbols import Unit
from lsp_server.contracts.specs import RetrieveSpec
from lsp_server.retrieval.ranking import best, text_of
from lsp_server.service.context import Context, Residence
from lsp_server.service.operation import FrontEnd
from lsp_server.service.retrieval.indexes import indexed
from lsp_server.service.retrieval.searching import Search
from lsp_server.workspace.git import run_git
from lsp_server.workspace.workspace import Workspace

CUT = 20
SCOPE = {"repo_id": ".", "snapshot_id": "worktree"}
BASELINE = "full-text alone"
BY_NAME = "full-text, name only"
MODES = {
    "graph_guided": ("graph_guided", True),
    "vector": ("vector", True),
    "hybrid": ("hybrid", True),
    "hybrid, no extra": ("hybrid", False),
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


def rankings(context, index, seed):
    def first(scores):
        return set(best(scores, CUT, lambda unit: unit != seed))

    def cosines(seeds, query):
        return index.similarities(context.workspace.settings.embedding_model, seeds, query, context.reporter)

    yield BASELINE, first(index.matches(text_of(index.graph, [seed]), context.reporter))
    yield BY_NAME, first(index.matches(seed.name, context.reporter))
    for name, (mode, has_model) in MODES.items():
        spec = RetrieveSpec(mode=mode, scope=SCOPE, seed_symbols=[f"{seed.path}::{seed.name}"], k=CUT + 1)
        search = Search(index, spec, context.reporter)
        yield name, first(search.ranking(search.pooled(cosines([seed], "")) if has_model else None).scores)


def recall(context, wanted):
    workspace = context.workspace
    recalls = {name: [] for name in (BASELINE, BY_NAME, *MODES)}
    cases = changes(workspace.root, wanted)
    for commit, changed in cases:
        with indexed(context, workspace.commit_snapshot(f"{commit}^")) as index:
            shares = {name: [0.0] * len(changed) for name in recalls}
            for turn, seed in enumerate(changed):
                # A seed that the index lacks finds nothing.
                for name, found in rankings(context, index, seed) if seed in index.graph.symbols else ():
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


def timed(work, *arguments):
    wall, processor = time.perf_counter(), time.process_time()
    work(*arguments)
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - processor)


def speed(context):
    def search(spec):
        with indexed(context, snapshot) as index:
            return best(Search(index, RetrieveSpec(**spec), context.reporter).ranking(None).scores, 50)

    def execute(spec):
        return context.run("execute", {"spec": spec})

    snapshot, started = context.workspace.snapshot(), time.process_time()
    with indexed(context, snapshot) as index:
        graph = index.graph
    print(f"{len(graph.symbols):,} symbols, indexed in {time.process_time() - started:.1f} s of CPU")
    functions = [graph.name(unit) for unit, symbol in graph.symbols.items() if symbol.kind == "function"]
    seeds = random.Random(0).sample(functions, min(41, len(functions)))
    first, *specs = [{"intent": "retrieve", "scope": SCOPE, "seed_symbols": [seed]} for seed in seeds]
    execute(first)
    for name, work in (("the query", search), ("`execute`, with masking and the audit log", execute)):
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
        context = Context(Residence(Workspace(arguments.checkout.resolve())), FrontEnd.MCP)
        if arguments.measure == "recall":
            recall(context, arguments.commits)
        else:
            speed(context)


if __name__ == "__main__":
    main()
