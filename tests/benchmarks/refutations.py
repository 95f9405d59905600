"""Which of Ruff's and Bandit's findings are refuted, against labels.

usage: python -m tests.benchmarks.refutations owasp CHECKOUT
       python -m tests.benchmarks.refutations realvuln LABELS CHECKOUTS
       python -m tests.benchmarks.refutations production CHECKOUTS

CHECKOUT is OWASP's BenchmarkPython. LABELS holds RealVuln's `<application>/ground-truth.json`, and
CHECKOUTS each application under the same name. The code is read as text and never run. Exits with
1 if a finding on a labelled vulnerability is refuted, and lists each, since a label can be wrong too.

For `production`, CHECKOUTS holds each repository of `linter_labels.tsv`, under its last name.
The labels are model-labelled. A finding is `true` if a user of the application, in any role, or a remote
service whose content is not its developers' can shape the value as the rule warns, even by design.
"""

import argparse
import csv
import json
import os
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from lsp_server.claims.claimants.rules import type_for
from lsp_server.claims.summary import fate
from lsp_server.contracts.callers import FrontEnd
from lsp_server.engine.facts import Options
from lsp_server.engine.models.catalogue import templates
from lsp_server.workspace.roles import is_test_file
from tests.client import Client

TOOLS = ("ruff", "bandit")
LINE_TOLERANCE = 10
LINTER_LABELS = Path(__file__).with_name("linter_labels.tsv")


def judged(root):
    client = Client.at(root.resolve(), FrontEnd.PYTHON)
    envelope = client.run("check", {"with": list(TOOLS), "no_repo_suppressions": True})
    if failures := envelope.metrics["failures"]:
        sys.exit("\n".join(failures))
    return envelope.claims


def of_tools(claims):
    return [claim for claim in claims if claim.claimants[0].startswith(TOOLS)]


def described(claim, prefix=""):
    place = claim.location
    return f"{prefix}{place.file_path}:{place.start_line} {claim.claimants[0]} {claim.suppression_reason}"


def injection_types():
    return {template.id for template in templates(Options()) if template.follows_input}


def print_shares(counts):
    """`counts` has, for each row, how many findings are real or not, and refuted or not."""
    print(f"{'':24}{'real':>6}{'refuted':>9}{'false':>8}{'refuted':>9}")
    for row, n in sorted(counts.items()):
        real, false = n[True, True] + n[True, False], n[False, True] + n[False, False]
        share = f"{n[False, True] / false:7.1%}" if false else ""
        print(f"{row.lstrip('~'):24}{real:6}{n[True, True]:9}{false:8}{n[False, True]:9}{share}")


def owasp(checkout):
    """A finding is on a vulnerability if its case is labelled one of its type, and false if labelled safe."""
    sheet = sorted(checkout.glob("expectedresults-*.csv"))[-1].read_text(encoding="utf-8").splitlines()
    cases = {
        row[0]: (row[2] == "true", type_for("", int(row[3]))) for row in csv.reader(sheet) if row[0][0] != "#"
    }
    injections, counts, wrong = injection_types(), defaultdict(Counter), []
    for claim in of_tools(judged(checkout)):
        is_real, labelled_type = cases.get(Path(claim.location.file_path).stem, (False, None))
        if claim.type != labelled_type or (not is_real and claim.type not in injections):
            continue
        is_refuted = fate(claim) == "refuted"
        for row in (claim.type, "~" + claim.claimants[0].partition(":")[0], "~~all"):
            counts[row][is_real, is_refuted] += 1
        if is_real and is_refuted:
            wrong.append(described(claim))
    print_shares(counts)
    return wrong


def production(checkouts):
    """Counts each finding of a rule that `policy/tool_rules.toml` maps to a type which follows input."""
    labels = defaultdict(dict)
    for row in csv.DictReader(LINTER_LABELS.read_text(encoding="utf-8").splitlines(), delimiter="\t"):
        labels[row["repository"].partition("/")[2]][row["file"], int(row["line"])] = row["label"] == "true"
    injections, counts, wrong = injection_types(), defaultdict(Counter), []
    for name, is_real_at in labels.items():
        claims = [claim for claim in of_tools(judged(checkouts / name)) if claim.type in injections]
        places = [(claim.location.file_path, claim.location.start_line) for claim in claims]
        if unmatched := set(places) ^ is_real_at.keys():
            sys.exit(f"The findings and the labels of {name} differ at {sorted(unmatched)}.")
        for claim, place in zip(claims, places, strict=True):
            is_real, is_refuted = is_real_at[place], fate(claim) == "refuted"
            code = "~~in tests" if is_test_file(place[0]) else "~~outside tests"
            for row in (claim.type, f"~{name}", code, "~~~all"):
                counts[row][is_real, is_refuted] += 1
            if is_real and is_refuted:
                wrong.append(described(claim, f"{name}/"))
    print_shares(counts)
    return wrong


def is_on(claim, label):
    cwes = [int(name.removeprefix("CWE-")) for name in label["acceptable_cwes"]]
    if label["file"].removeprefix("./") != claim.location.file_path:
        return False
    if claim.cwe not in cwes and claim.type not in [type_for("", cwe) for cwe in cwes]:
        return False
    start, end = (label.get("location", {}).get(key) for key in ("start_line", "end_line"))
    return not start or start - LINE_TOLERANCE <= claim.location.start_line <= (end or start) + LINE_TOLERANCE


def realvuln(labels, checkouts):
    wrong = []
    print(" " * 32 + " findings  refuted  on a label  refuted  standing  fallback")
    for truth in sorted(labels.glob("*/ground-truth.json")):
        name = truth.parent.name
        real = [label for label in json.loads(truth.read_bytes())["findings"] if label["is_vulnerable"]]
        claims = judged(checkouts / name)
        findings, standing = of_tools(claims), [claim for claim in claims if not claim.suppressed]
        refuted = [claim for claim in findings if fate(claim) == "refuted"]
        on_labels = [claim for claim in findings if any(is_on(claim, label) for label in real)]
        mistaken = [described(claim, f"{name}/") for claim in on_labels if claim in refuted]
        fallbacks = sum(claim.advice.matched_policy_id is None for claim in standing)
        print(
            f"{name:32}{len(findings):9}{len(refuted):9}{len(on_labels):12}{len(mistaken):9}{len(standing):10}{fallbacks:10}"
        )
        wrong += mistaken
    return wrong


def main():
    labelled_sets = {"owasp": owasp, "realvuln": realvuln, "production": production}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("labelled_set", choices=list(labelled_sets))
    parser.add_argument("folders", nargs="+", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["CLAIMANT_HOME"] = home
        wrong = labelled_sets[arguments.labelled_set](*arguments.folders)
    print(f"{len(wrong)} findings on labelled vulnerabilities were refuted", *wrong, sep="\n")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
