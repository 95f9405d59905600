"""Claimant's speed and memory on Django, beside Bandit and Ruff in the same run.

    python -m tests.benchmarks.speed PATH/TO/django [--rows cold save ...]

It works on a copy of the checkout's `django/` package, and exits 1 if a target is missed.
Memory is read from /proc, so the rows `memory`, `scale` and `idle` need Linux.
"""

import argparse
import sys
import tempfile
import time
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.benchmarks.speed_rig import PeakMemory, Rig, cpu_seconds, resident_megabytes


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    share_of_bandit: float | None = None
    """The target, as a share of Bandit's wall time."""
    at_most: float | None = None
    """The target, in `unit`."""


def p95(samples):
    return sorted(samples)[min(int(0.95 * len(samples)), len(samples) - 1)]


class Rows:
    def __init__(self, rig, options):
        self._rig, self._options = rig, options

    @cached_property
    def bandit_seconds(self):
        return self._rig.run("bandit", "-q", "-r", ".", "-f", "json")

    def _repeated(self, measure):
        return median(measure() for _ in range(self._options.repeats))

    def peers(self):
        yield Figure("Bandit", self.bandit_seconds, "s")
        ruff = ("ruff", "check", "--isolated", "--no-cache", "--select", "S", "--output-format", "json")
        yield Figure("Ruff, security rules", self._repeated(lambda: self._rig.run(*ruff)), "s")

    def cold(self):
        yield Figure("Cold check", self._repeated(lambda: self._rig.emptied().check()), "s", 0.5)

    def warm(self):
        self._rig.check()
        yield Figure("Warm check", self._repeated(self._rig.check), "s", 0.1)
        yield Figure("  after an edit of one file", self._rig.check_after_edit(), "s")

    def save(self):
        with self._rig.editor() as editor:
            editor.claims()
            samples = [
                self._rig.save(editor, number, rest=0.1) for number in range(self._options.timed_saves)
            ]
        lines = self._rig.edited_lines
        yield Figure(f"Save of {lines} lines to a diagnostic elsewhere, p95", p95(samples), "s", 1 / 150)
        yield Figure("  median", median(samples), "s")

    def tools(self):
        with self._rig.judging_ruff(), self._rig.editor() as editor:
            while not any("ruff" in str(claim["claimants"]) for claim in editor.claims()):
                time.sleep(1)
            samples = [self._rig.save(editor, number, rest=1) for number in range(20)]
        yield Figure("The same save, with Ruff's findings to judge again, p95", p95(samples), "s")
        yield Figure("  median", median(samples), "s")

    def start(self):
        def first_diagnostics():
            began = time.perf_counter()
            with self._rig.editor() as editor:
                editor.next_diagnostics(self._rig.sink_file, self._rig.has_the_claim)
                return time.perf_counter() - began

        cold = self._repeated(lambda: self._rig.emptied() and first_diagnostics())
        yield Figure("Start to first diagnostics, cold", cold, "s", 0.1)
        with self._rig.editor() as editor:
            editor.claims()
        yield Figure("Start to first diagnostics, warm", self._repeated(first_diagnostics), "s", 0.1)

    def hover(self):
        samples = {"hover": [], "codeAction": []}
        for _ in range(self._options.repeats):
            with self._rig.emptied().editor() as editor:
                at = {"line": self._rig.sink_line, "character": 8}
                document = {"textDocument": {"uri": editor.uri(self._rig.sink_file)}}
                requests = {
                    "hover": document | {"position": at},
                    "codeAction": document
                    | {"range": {"start": at, "end": at}, "context": {"diagnostics": []}},
                }
                while editor.request("claimant/claims", {})["workspaces"][0]["indexing"]:
                    for method, params in requests.items():
                        time.sleep(0.02)
                        began = time.perf_counter()
                        editor.request(f"textDocument/{method}", params)
                        samples[method].append(1000 * (time.perf_counter() - began))
        for title, times in zip(("Hover", "Code actions"), samples.values(), strict=True):
            yield Figure(f"{title} while indexing, p95 of {len(times)}", p95(times), "ms", at_most=50)

    def memory(self):
        saves, sizes = self._options.saves, []
        with self._rig.emptied().editor() as editor, PeakMemory(editor.process.pid) as peak:
            editor.claims()
            for number in range(saves):
                self._rig.save(editor, number)
                sizes.append(resident_megabytes(editor.process.pid))
        tenth = max(saves // 10, 1)
        early, late = median(sizes[tenth : 2 * tenth]), median(sizes[-tenth:])
        yield Figure(
            f"Memory of all processes, peak over an index and {saves} saves",
            peak.megabytes,
            "MB",
            at_most=500,
        )
        yield Figure("  last tenth of the saves against the second", late / early, "times", at_most=1.05)

    def scale(self):
        def cold_check(rig):
            peaks = []
            return rig.emptied().check(peaks=peaks), peaks[0]

        larger = self._rig.enlarged(self._options.more_code, times=10)
        (seconds, megabytes), (more_seconds, more_megabytes) = cold_check(self._rig), cold_check(larger)
        growth = larger.lines / self._rig.lines
        yield Figure(
            f"{growth:.1f} times the code: time", more_seconds / seconds, "times", at_most=1.2 * growth
        )
        yield Figure(
            f"{growth:.1f} times the code: memory", more_megabytes / megabytes, "times", at_most=1.2 * growth
        )

    def commands(self):
        yield Figure(
            "claimant --help", self._repeated(lambda: self._rig.run("claimant", "--help")), "s", 0.02
        )
        store = self._rig.store_with_pins(100)
        listing = self._repeated(lambda: self._rig.run("claimant", "evidence", "list", "--store", store))
        yield Figure("evidence list on 100 items", listing, "s", 0.05)

    def idle(self):
        with self._rig.editor() as editor:
            editor.claims()
            time.sleep(2)
            before = cpu_seconds(editor.process.pid)
            time.sleep(10)
            yield Figure(
                "CPU of an idle server in 10 s", cpu_seconds(editor.process.pid) - before, "s", at_most=0
            )


ROWS = ["peers", "cold", "warm", "save", "tools", "start", "hover", "memory", "scale", "commands", "idle"]


def report(figure, bandit_seconds):
    """Prints one line, and says whether the figure is within its target."""
    target, met = "", True
    if figure.share_of_bandit and bandit_seconds:
        share = figure.value / bandit_seconds
        target, met = (
            f"{share:.4f} of Bandit, at most {figure.share_of_bandit:.4f}",
            share <= figure.share_of_bandit,
        )
    elif figure.at_most is not None:
        target, met = f"at most {figure.at_most:.4g}", figure.value <= figure.at_most
    verdict = ("met" if met else "MISSED") if target else ""
    print(f"{figure.name:<62}{figure.value:>9.3f} {figure.unit:<6}{target:<36}{verdict}".rstrip(), flush=True)
    return met


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--package", default="django", help="the folder of the checkout to measure on")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, help="ratios need the row `peers`")
    parser.add_argument("--repeats", type=int, default=3, help="each time is the median of this many")
    parser.add_argument("--timed-saves", type=int, default=100)
    parser.add_argument("--saves", type=int, default=2000, help="for the row `memory`")
    parser.add_argument(
        "--more-code", nargs="+", type=Path, help="folders of packages for `scale` (default: those installed)"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rig = Rig.on_copy_of(options.checkout / options.package, Path(scratch).resolve())
        print(f"{rig.lines} lines of Python; saves edit {rig.edited_file}")
        rows = Rows(rig, options)
        bandit_seconds = rows.bandit_seconds if "peers" in options.rows else None
        chosen = [row for row in ROWS if row in options.rows]
        met = [report(figure, bandit_seconds) for row in chosen for figure in getattr(rows, row)()]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
