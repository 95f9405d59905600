"""How often the exposure of a route is right, on a random sample from production applications.

usage: python -m tests.benchmarks.exposure CHECKOUTS

CHECKOUTS holds each repository of `exposure_labels.tsv` at its commit, under its last name. The labels are
model-labelled, from the code and without sight of the answers. `unknown` counts as wrong. Exits with 1 if a
guarded route is called anonymous, or if fewer than nine in ten are right.
"""

import argparse
import csv
import sys
from collections import Counter
from functools import cache
from pathlib import Path

from lsp_server.engine.api import Engine, Options
from lsp_server.workspace.workspace import Workspace

LABELS = Path(__file__).with_name("exposure_labels.tsv")


@cache
def exposures(root):
    routes = Engine(Options()).analyse(Workspace(root).snapshot()).routes
    print(root.name, dict(Counter(route.exposure.value for route in routes)))
    return {(",".join(one.key.methods), one.key.path or "", one.key.handler): one.exposure for one in routes}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkouts", type=Path)
    checkouts = parser.parse_args().checkouts
    rows = list(csv.DictReader(LABELS.read_text(encoding="utf-8").splitlines(), delimiter="\t"))
    wrong = []
    for row in rows:
        root = (checkouts / row["repository"].partition("/")[2]).resolve()
        found = exposures(root).get((row["methods"], row["path"], row["handler"]), "not listed")
        if found != row["exposure"]:
            wrong.append(found)
            print(f"  {row['handler']} is {row['exposure']}, and was called {found}")
    print(f"{len(rows) - len(wrong)} of {len(rows)} right; {wrong.count('anonymous')} guarded but anonymous")
    return "anonymous" in wrong or len(wrong) > len(rows) / 10


if __name__ == "__main__":
    sys.exit(main())
