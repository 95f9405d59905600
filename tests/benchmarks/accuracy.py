"""What Claimant finds, beside Bandit and Ruff in the same run.

usage: python -m tests.benchmarks.accuracy owasp CHECKOUT
       python -m tests.benchmarks.accuracy realvuln LABELS CHECKOUTS
       python -m tests.benchmarks.accuracy quiet PACKAGE...

CHECKOUT is OWASP's BenchmarkPython. LABELS holds RealVuln's `<application>/ground-truth.json`, and
CHECKOUTS each application under the same name. A PACKAGE is the source folder of a library that is
taken to be sound. The code is read as text and never run.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import networkx

from lsp_server.engine.facts import Options
from lsp_server.engine.models.catalogue import templates

LINE_TOLERANCE = 10
# The weaknesses that RealVuln's injection labels use, with their near synonyms.
INJECTION = {
    22,
    23,
    36,
    73,
    74,
    77,
    78,
    79,
    80,
    87,
    88,
    89,
    90,
    91,
    93,
    94,
    95,
    96,
    98,
    113,
    117,
    502,
    564,
    601,
    611,
    643,
    644,
    776,
    917,
    918,
    943,
    1336,
}
SYNONYMS = {
    22: {23, 36, 73},
    78: {77, 88},
    79: {80},
    94: {95},
    328: {327, 916},
    330: {338},
    611: {776, 827},
    643: {91},
}


class Result(NamedTuple):
    path: str
    line: int
    cwe: int | None
    type: str = ""
    basis: str = ""


def output_of(*command):
    run = subprocess.run(
        [sys.executable, "-m", *map(str, command)], capture_output=True, text=True, encoding="utf-8"
    )
    return json.loads(run.stdout)


def claims(root, *options):
    return output_of("lsp_server", "check", "--root", root, "--format", "json", *options)["claims"]


def result_of(claim):
    place = claim["location"]
    return Result(
        place["file_path"], place["start_line"], claim["cwe"], claim["type"], claim["confidence_basis"]
    )


def ours(root):
    return [result_of(claim) for claim in claims(root, "--min-basis", "inferred") if not claim["suppressed"]]


def bandit(root):
    results = output_of("bandit", "-q", "-r", "-f", "json", "--ignore-nosec", root)["results"]
    return [
        Result(
            Path(one["filename"]).relative_to(root).as_posix(),
            one["line_number"],
            one["issue_cwe"]["id"],
            one["test_id"],
        )
        for one in results
    ]


def ruff(root):
    """Ruff names no weakness, so its rules get those of our table. Every finding counts, refuted or not."""
    return [
        result_of(claim)
        for claim in claims(root, "--with", "ruff")
        if claim["claimants"][0].startswith("ruff:")
    ]


TOOLS = {"Claimant": ours, "Bandit": bandit, "Ruff": ruff}


def owasp(checkout):
    sheet = sorted(checkout.glob("expectedresults-*.csv"))[-1].read_text(encoding="utf-8").splitlines()
    cases = [row for row in csv.reader(sheet) if not row[0].startswith("#")]
    for name, tool in TOOLS.items():
        reported, counts = defaultdict(set), defaultdict(Counter)
        for result in tool(checkout):
            reported[Path(result.path).stem].add(result.cwe)
        for case, category, is_real, cwe, *_ in cases:
            is_flagged = bool(reported[case] & {int(cwe), *SYNONYMS.get(int(cwe), ())})
            counts[category][is_real == "true", is_flagged] += 1
        found, false = (
            mean(100 * n[real, True] / (n[real, True] + n[real, False]) for n in counts.values())
            for real in (True, False)
        )
        print(f"{name:10} TPR {found:5.1f}  FPR {false:5.1f}  score {found - false:5.1f}")


def fits(label, result):
    start, end = (label.get("location", {}).get(key) for key in ("start_line", "end_line"))
    is_near = not start or start - LINE_TOLERANCE <= result.line <= (end or start) + LINE_TOLERANCE
    return (
        is_near
        and label["file"].removeprefix("./") == result.path
        and f"CWE-{result.cwe}" in label["acceptable_cwes"]
    )


def tally(labels, results, is_counted):
    """Each label is hit at most once; any other result is false. Only some weaknesses may count."""
    graph = networkx.Graph()
    graph.add_edges_from(
        (("label", n), ("result", m))
        for n, label in enumerate(labels)
        for m, one in enumerate(results)
        if fits(label, one)
    )
    matched = {node for pair in networkx.max_weight_matching(graph, maxcardinality=True) for node in pair}
    wanted = [
        n for n, label in enumerate(labels) if is_counted(int(label["primary_cwe"].removeprefix("CWE-")))
    ]
    true = sum(("label", n) in matched for n in wanted)
    false = sum(("result", m) not in matched and is_counted(one.cwe) for m, one in enumerate(results))
    return Counter(true=true, false=false, missed=len(wanted) - true)


def realvuln(labels, checkouts):
    totals = defaultdict(Counter)
    for truth in sorted(labels.glob("*/ground-truth.json")):
        real = [label for label in json.loads(truth.read_bytes())["findings"] if label["is_vulnerable"]]
        for name, tool in TOOLS.items():
            results = tool(checkouts / truth.parent.name)
            totals[name].update(tally(real, results, INJECTION.__contains__))
            if tool is ours:
                proven = [one for one in results if one.basis == "proven"]
                totals["  proven"].update(tally(real, proven, INJECTION.__contains__))
            totals[f"{name}, all labels"].update(tally(real, results, bool))
    for name, n in totals.items():
        precision, f1 = (
            n["true"] / (n["true"] + n["false"]),
            2 * n["true"] / (2 * n["true"] + n["false"] + n["missed"]),
        )
        print(f"{name:22} {dict(n)}  precision {precision:.3f}  F1 {f1:.3f}")


def quiet(*packages):
    counted = {one.id for one in templates(Options()) if one.follows_input} | {"null_deref"}
    for package in packages:
        lines = sum(len(file.read_bytes().splitlines()) for file in package.rglob("*.py"))
        inside = [
            one
            for one in ours(package.parent)
            if one.path.startswith(f"{package.name}/") and one.type in counted
        ]
        peers = {
            name: sum(one.cwe in INJECTION for one in TOOLS[name](package)) for name in ("Bandit", "Ruff")
        }
        print(
            f"{package.name}: {len(inside)} in {lines} lines, {1e5 * len(inside) / lines:.1f} per 100,000",
            peers,
        )
        print(*(f"    {one.path}:{one.line} {one.type} {one.basis}" for one in inside), sep="\n")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    measures = {measure.__name__: measure for measure in (owasp, realvuln, quiet)}
    parser.add_argument("measure", choices=measures)
    parser.add_argument("folders", nargs="+", type=lambda name: Path(name).resolve())
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["CLAIMANT_HOME"] = home
        measures[arguments.measure](*arguments.folders)


if __name__ == "__main__":
    main()
