"""How long the running server takes to assemble and sign, and whether budgets hold.

    python -m tests.benchmarks.assembly PATH/TO/CHECKOUT [--sizes 100 300 1000] [--collections 1000]

It pins functions in a clone of the checkout, and exits 1 if a target is missed.
"""

import argparse
import ast
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median

from examples.scripted_editor import ScriptedEditor
from tests.benchmarks.random_collections import check_random_collection
from tests.benchmarks.speed_rig import cpu_seconds, resident_megabytes
from tests.signing.keys import Key

TARGET_ITEMS, TARGET_SECONDS = 100, 0.5
# Linear growth keeps the cost of an item level. This allows for noise.
MOST_GROWTH = 1.25


def functions_in(root):
    """Selectors for the functions of 5 to 40 lines, in a seeded order."""
    found = []
    for file in sorted(root.rglob("*.py")):
        try:
            nodes = ast.walk(ast.parse(file.read_bytes()))
        except (SyntaxError, ValueError):
            continue
        found += [
            f"{file.relative_to(root).as_posix()}::{node.lineno},{node.end_lineno}"
            for node in nodes
            if isinstance(node, ast.FunctionDef) and 4 <= node.end_lineno - node.lineno < 40
        ]
    random.Random(0).shuffle(found)
    return found


def report_memory(editor, when):
    if sys.platform == "linux":
        print(f"{when}, the server holds {resident_megabytes(editor.process.pid):.0f} MB.")


def time_assembly(root, key, sizes, repeats):
    """For each size: seconds for the first assembly, the later ones' median and CPU time, and a result."""
    selectors, rng, pinned = functions_in(root), random.Random(0), []
    if len(selectors) < max(sizes):
        sys.exit(f"The checkout has only {len(selectors)} functions to pin.")
    with ScriptedEditor(root, patience=900) as editor:
        editor.start()
        editor.claims()
        for size in sizes:
            for source in selectors[len(pinned) : size]:
                dependencies = rng.sample(pinned, 1) if pinned and rng.random() < 0.2 else []
                arguments = {
                    "source": source,
                    "why": f"Shows how {source} works.",
                    "depends_on": dependencies,
                }
                pinned.append(editor.command("claimant.evidence.add", arguments)["evidence"][0]["uid"])
            editor.claims()
            # Both editors ask this, for their status bars.
            editor.command("claimant.evidence.list", {"tokens": True})
            if size == sizes[0]:
                report_memory(editor, f"With {size} pins")
            seconds, cpu = [], []
            for _ in range(1 + repeats):
                started = time.perf_counter()
                result = editor.command("claimant.flow.assemble", {"key": str(key.private), "smart": True})
                seconds.append(time.perf_counter() - started)
                cpu.append(cpu_seconds(editor.process.pid) if sys.platform == "linux" else math.nan)
            if size == sizes[0]:
                report_memory(editor, "After assembling them")
            assert result["signed"] and len(result["included"]) == size
            assert editor.command("claimant.verify", {"allowed_signers": str(key.allowed())})["ok"]
            yield size, seconds[0], median(seconds[1:]), (cpu[-1] - cpu[0]) / repeats, result


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[TARGET_ITEMS, 300, 1000])
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--collections", type=int, default=1000)
    options = parser.parse_args()
    misses, per_item = [], []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        os.environ["CLAIMANT_HOME"] = str(folder / "home")
        subprocess.run(
            [
                "git",
                "-c",
                "advice.detachedHead=false",
                "clone",
                "-q",
                options.checkout.resolve(),
                folder / "code",
            ],
            check=True,
        )
        print("items   tokens  first (s)  median (s)  server CPU (s)  per item (ms)")
        timings = time_assembly(folder / "code", Key.made(folder), sorted(options.sizes), options.repeats)
        for size, first, seconds, cpu, result in timings:
            per_item.append(seconds / size)
            times = f"{first:10.3f} {seconds:11.3f} {cpu:15.3f}"
            print(f"{size:5} {result['tokens']:8} {times} {1000 * per_item[-1]:14.2f}")
            if size == TARGET_ITEMS and seconds >= TARGET_SECONDS:
                misses.append(f"{size} items took {seconds:.2f} s; the target is under {TARGET_SECONDS} s")
    if per_item[-1] > MOST_GROWTH * min(per_item):
        misses.append("the cost of an item grows with the collection")
    outcomes = [check_random_collection(seed) for seed in range(options.collections)]
    misses += [f"seed {outcome.seed}: {fault}" for outcome in outcomes for fault in outcome.faults]
    kinds = ", ".join(f"{count} {kind}" for kind, count in Counter(o.kind for o in outcomes).most_common())
    print(
        f"{len(outcomes)} random collections ({kinds}): {sum(bool(o.faults) for o in outcomes)} with a fault"
    )
    for miss in misses:
        print(f"Missed: {miss}.")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
