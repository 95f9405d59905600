"""How many of the claims that fail CI on production applications are true, and how often each assumption is.

usage: python -m tests.benchmarks.precision CHECKOUTS [--labels FILE]

CHECKOUTS holds each repository of `precision_labels.tsv` at its commit, under its last name. The labels are
model-labelled: `worth fixing`, `by design` or `false`. The code is read as text and never run. Exits with 1
if a claim that fails CI has no label, since a share that leaves claims out would mislead.
"""

import argparse
import csv
import os
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from lsp_server.claims.failing import is_failing
from lsp_server.contracts.claims import Claim
from lsp_server.engine.api import Engine, Options
from lsp_server.workspace.workspace import Workspace
from tests.benchmarks.accuracy import claims

LABELS = Path(__file__).with_name("precision_labels.tsv")


def labels_by_application(file=LABELS):
    labels = defaultdict(dict)
    for row in csv.DictReader(file.read_text(encoding="utf-8").splitlines(), delimiter="\t"):
        labels[row["repository"].partition("/")[2]][row["file"], int(row["line"]), row["type"]] = row["label"]
    return labels


def failing(root):
    """The place and basis of each claim that makes `claimant check` fail."""
    found = filter(is_failing, map(Claim.model_validate, claims(root)))
    return [
        ((one.location.file_path, one.location.start_line, one.type), one.confidence_basis) for one in found
    ]


def assuming(root):
    """The place, basis and kinds of assumption of each claim with a path whose severity is not low."""
    findings = Engine(Options()).analyse(Workspace(root).snapshot()).findings
    return [
        ((one.span.file_path, one.span.start_line, one.type), one.basis, one.assumed)
        for one in findings
        if one.assumed and one.severity != "low"
    ]


def print_table(title, rows):
    print(f"\n{title:<70} claims  worth fixing  by design  false  true")
    for name, count in rows.items():
        share = 1 - count["false"] / count.total()
        print(
            f"{name:<70} {count.total():>6} {count['worth fixing']:>13} {count['by design']:>10}"
            f" {count['false']:>6} {share:>5.0%}"
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkouts", type=lambda name: Path(name).resolve())
    parser.add_argument("--labels", type=Path, default=LABELS, help="those of other applications")
    arguments = parser.parse_args()
    checkouts = arguments.checkouts
    applications, bases, kinds = (defaultdict(Counter) for _ in range(3))
    unlabelled = []
    for name, labels in labels_by_application(arguments.labels).items():
        for place, basis in failing(checkouts / name):
            if place not in labels:
                unlabelled.append((name, *place))
                continue
            for counts in (applications[name], bases[basis], bases["all that fail CI"]):
                counts[labels[place]] += 1
        for place, basis, assumed in assuming(checkouts / name):
            if place in labels:
                kinds[assumed[0] if len(assumed) == 1 else "two or more kinds"][labels[place]] += 1
                if basis == "heuristic":
                    bases["heuristic, by its assumptions"][labels[place]] += 1
    print_table("Failing CI", applications)
    print_table("Basis", dict(sorted(bases.items())))
    print_table("The only kind of assumption on the path", dict(sorted(kinds.items())))
    if unlabelled:
        sys.exit(f"Read and label these claims first: {unlabelled}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["CLAIMANT_HOME"] = home
        main()
