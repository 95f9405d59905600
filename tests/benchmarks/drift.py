"""How often a pin is found again in the right place.

    python -m tests.benchmarks.drift CHECKOUT... [--seed N] [--misses]
    python -m tests.benchmarks.drift FOLDER... --languages js css sh

The first follows Python spans through real history. The second edits files of other languages. Each pin
goes through its evidence file's text. It exits 1 if a history misses the target.

    right    the exact lines; for code that is gone, `lost`
    inexact  overlapping the right lines
    unsure   `ambiguous`, or `lost` although the code is there
    wrong    any other place
"""

import argparse
import sys
from collections import Counter, defaultdict
from pathlib import Path

from lsp_server.anchors.locator import Locator
from lsp_server.evidence.format.reading import read_item
from lsp_server.evidence.format.writing import Description, new_document
from tests.benchmarks.drift_cases import FIRST_KINDS, commit_pairs
from tests.benchmarks.drift_mutations import mutations

LEAST_RIGHT, MOST_WRONG = 0.98, 0.003
OUTCOMES = ("right", "inexact", "unsure", "wrong")


class Tally:
    def __init__(self, show_misses):
        self.counts, self.weighted = defaultdict(Counter), Counter()
        self._show_misses = show_misses

    def judge(self, old, new, case):
        text = new_document("100", "u0", old.capture(*case.span), Description("why"), []).text
        placement = new.locate(read_item("100_pin.evidence.md", text, Path()).item.anchor)
        outcome = outcome_of(placement, case.expected)
        self.counts[case.kind][outcome] += 1
        self.weighted[outcome] += case.weight * (case.kind in FIRST_KINDS)
        if self._show_misses and outcome != "right":
            print(outcome, case.kind, case.span, "->", case.expected, placement.status, placement.place)
        return outcome

    def show(self, title):
        print(f"\n{title:<28}{'cases':>7}", *(f"{outcome:>8}" for outcome in OUTCOMES))
        for kind, counts in self.counts.items():
            show_row(kind, counts)


def outcome_of(placement, expected):
    found = placement.place
    if found is None:
        return "right" if expected is None and placement.status == "lost" else "unsure"
    if found == expected:
        return "right"
    overlaps = expected and found[0] == expected[0] and found[1] <= expected[2] and expected[1] <= found[2]
    return "inexact" if overlaps else "wrong"


def show_row(title, counts):
    shares = (f"{counts[outcome] / counts.total():>8.2%}" for outcome in OUTCOMES)
    print(f"  {title:<26}{round(counts.total()):>7}", *shares)


def follow_history(checkout, options):
    tally, first_lines = Tally(options.misses), Counter()
    for old, new, cases in commit_pairs(
        str(checkout), options.seed, options.gaps, options.pairs, options.cap
    ):
        before, after = Locator.of_texts(old.texts), Locator.of_texts(new.texts)
        for case in cases:
            tally.judge(before, after, case)
            first_lines["right" if case.span == case.expected else "wrong"] += case.weight * (
                case.kind in FIRST_KINDS
            )
    tally.show(checkout.resolve().name)
    sampled = sum((tally.counts[kind] for kind in FIRST_KINDS), Counter())
    show_row("first five, as sampled", sampled)
    show_row("first five, weighted", tally.weighted)
    show_row("line numbers, weighted", first_lines)
    return all(
        counts["right"] >= LEAST_RIGHT * counts.total()
        and counts["wrong"] + counts["inexact"] <= MOST_WRONG * counts.total()
        for counts in (sampled, tally.weighted)
    )


def follow_edits(folder, options):
    tally = Tally(options.misses)
    for extension in options.languages:
        files = [
            f for f in sorted(folder.rglob(f"*.{extension}")) if f.is_file() and f.stat().st_size < 100_000
        ]
        texts = {f.relative_to(folder).as_posix(): f.read_text("utf-8", "replace") for f in files[:200]}
        texts = {path: text for path, text in texts.items() if 20 < text.count("\n") > len(text) / 200}
        before = Locator.of_texts(texts)
        for new, case in mutations(texts, options.seed, options.cap * 6) if texts else ():
            tally.judge(before, Locator.of_texts(new), case)
    tally.show(f"{folder.resolve().name}: {' '.join(options.languages)}")
    show_row("all", sum(tally.counts.values(), Counter()))
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkouts", type=Path, nargs="+")
    parser.add_argument("--languages", nargs="+", metavar="EXTENSION")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--gaps", type=int, nargs="+", default=[10, 50, 200], help="commits between the trees"
    )
    parser.add_argument("--pairs", type=int, default=10, help="pairs of commits for each gap")
    parser.add_argument("--cap", type=int, default=20, help="cases of each kind for each pair or language")
    parser.add_argument("--misses", action="store_true", help="print each case that is not right")
    options = parser.parse_args()
    follow = follow_edits if options.languages else follow_history
    met = [follow(checkout, options) for checkout in options.checkouts]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
