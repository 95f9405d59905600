"""Claimant's speed and memory, beside Bandit in the same run.

    python -m tests.benchmarks.speed FOLDER... [--rows cold save ...]
    python -m tests.benchmarks.speed --cold-only FOLDER...

It works on a copy of each folder, and exits 1 if a target is missed. Of a folder that holds Django itself,
only `django/` is copied, and Django's targets apply. With --cold-only, each folder gets one cold check,
which may take twice Bandit's time plus 3 s. Memory is read from /proc, so it needs Linux.
A cold run has no cache of the workspace, but the user's compiled rules for the secret scanner.
"""

import argparse
import compileall
import os
import sys
import tempfile
import time
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import lsp_server
from lsp_server.frontends.idle import IDLE_SECONDS
from lsp_server.redaction.scanner import find_tokens
from tests.benchmarks.speed_edits import Edits
from tests.benchmarks.speed_rig import PeakMemory, Rig, cpu_seconds, pin, resident_megabytes, timed_saves


class Targets(NamedTuple):
    """Times are shares of Bandit's wall time."""

    cold: float
    after_edit: float
    save: float
    slowest_save: float
    megabytes: int
    start: float | None = None


APPLICATION = Targets(cold=0.8, after_edit=0.2, save=1 / 75, slowest_save=0.2, megabytes=400)
DJANGO = Targets(cold=0.35, after_edit=0.1, save=1 / 300, slowest_save=0.1, megabytes=450, start=0.1)
PINS = 100
# Linear growth is 1. This allows for noise, and quadratic growth is 4.
MOST_GROWTH_PER_LINE = 1.5


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    share_of_bandit: float | None = None
    """The target, as a share of Bandit's wall time."""
    at_most: float | None = None
    """The target, in `unit`."""
    note: str = ""


def p95(samples):
    return sorted(samples)[min(int(0.95 * len(samples)), len(samples) - 1)]


def timed(name, costs, share_of_bandit=None, at_most=None):
    """The median."""
    costs = list(costs)
    seconds, cpu = median(one.seconds for one in costs), median(one.cpu_seconds for one in costs)
    return Figure(name, seconds, "s", share_of_bandit, at_most, f"CPU {cpu:.2f} s")


def long_module(lines):
    return "import os\n" + "".join(f'if os.environ.get("A{n}"):\n    C{n} = {n}\n' for n in range(lines // 2))


def long_function(lines):
    body = "".join(
        f'    if request.args.get("a{n}"):\n        v{n} = v{n - 1}\n' for n in range(1, lines // 2)
    )
    return f'from flask import request\ndef view():\n    v0 = request.args["q"]\n{body}    eval(v0)\n'


class Rows:
    def __init__(self, rig, targets, options):
        self._rig, self._targets, self._options = rig, targets, options

    @cached_property
    def bandit(self):
        return self._rig.bandit()

    @cached_property
    def _edits(self):
        return Edits(self._rig.texts, self._options.seed)

    @cached_property
    def _flow_edits(self):
        return self._edits.of_flows(self._options.functions)

    def _repeated(self, measure):
        return [measure() for _ in range(self._options.repeats)]

    def peers(self):
        yield timed("Bandit", [self.bandit])
        ruff = ("ruff", "check", "--isolated", "--no-cache", "--select", "S", "--output-format", "json")
        yield timed("Ruff, security rules", self._repeated(lambda: self._rig.run(*ruff)))

    def cold(self):
        yield timed("Cold check", self._repeated(lambda: self._rig.emptied().check()), self._targets.cold)

    def warm(self):
        rig, costs = self._rig, []
        rig.check()
        yield timed("Check with no change", self._repeated(rig.check))
        for edit in {edit.file: edit for edit in self._flow_edits[: self._options.checks]}.values():
            with rig.written(edit.file, edit.after):
                costs.append(rig.check())
            costs.append(rig.check())
        yield timed(
            f"Check after an edit of one file, median of {len(costs)}", costs, self._targets.after_edit
        )
        yield timed("  slowest", [max(costs)])

    def save(self):
        edits, stores = self._flow_edits, self._edits.of_globals(3)
        with self._rig.editor(*{edit.file: None for edit in (*edits, *stores)}) as editor:
            editor.claims()
            seconds = {edit: timed_saves(editor, edit, rest=0.05) for edit in (*edits, *stores)}
        samples = [one for edit in edits for one in seconds[edit]]
        name = f"Save to diagnostic, p95 of {len(samples)} that change a flow"
        yield Figure(name, p95(samples), "s", self._targets.save)
        yield Figure("  median", median(samples), "s")
        missed = "; ".join(edit.title for edit in editor.unanswered)
        yield Figure("  edits whose claim did not appear", len(editor.unanswered), "", at_most=0, note=missed)
        for name, among, target in (
            ("Slowest save", seconds, self._targets.slowest_save),
            ("  of those that store input in a global", stores, None),
        ):
            if slowest := max(among, key=lambda edit: max(seconds[edit]), default=None):
                yield Figure(name, max(seconds[slowest]), "s", target, note=slowest.title)

    def restart(self):
        rig, edit = self._rig, self._flow_edits[0]
        with rig.editor() as editor:
            editor.claims()
        with rig.written(edit.file, edit.after):
            began = time.perf_counter()
            with rig.editor(edit.file) as editor:
                editor.next_diagnostics(edit.file, edit.is_shown_by)
                yield Figure("Restart after an edit, to its diagnostic", time.perf_counter() - began, "s")
                while editor.request("claimant/claims", {})["workspaces"][0]["indexing"]:
                    time.sleep(0.02)
                yield Figure("  to all claims", time.perf_counter() - began, "s")

    def memory(self):
        edits, most = self._flow_edits[:3], self._targets.megabytes
        with (
            tempfile.TemporaryDirectory() as store,
            self._rig.emptied().editor(*{edit.file: None for edit in edits}, store=store) as editor,
        ):

            def held():
                editor.claims()
                return resident_megabytes(editor.process.pid)

            yield Figure("The server's memory after indexing", held(), "MB")
            for edit in edits:
                timed_saves(editor, edit, rest=0)
            pin(editor, spans := self._edits.spans(PINS))
            # Both editors ask this, for their status bars.
            editor.command("claimant.evidence.list", {"tokens": True})
            yield Figure(f"  with {len(spans)} pins", held(), "MB", at_most=most)
            editor.command("claimant.flow.assemble", {"smart": True})
            yield Figure("  after an assembly", held(), "MB", at_most=most)

    def scope(self):
        lines = self._options.scope_lines
        for name, source in (("module", long_module), ("function", long_function)):
            empty, short, long = (
                self._rig.with_only(source(count)).emptied().check(with_memory=True)
                for count in (2, lines // 4, lines)
            )
            for measure, field, unit in (("time", "cpu_seconds", "s"), ("memory", "megabytes", "MB")):
                fixed, less, more = (getattr(cost, field) for cost in (empty, short, long))
                # A difference that is small beside the fixed cost is mostly noise.
                growth = (more - fixed) / max(less - fixed, fixed / 10)
                title = f"One {name} of {lines} lines against {lines // 4}: {measure}"
                note = f"{more:.1f} {unit} against {less:.1f}"
                yield Figure(title, growth, "times", at_most=4 * MOST_GROWTH_PER_LINE, note=note)

    def tools(self):
        rig, edits = self._rig, self._flow_edits[:10]
        with (
            rig.written("claimant.toml", 'tools = ["ruff"]\n'),
            rig.editor(*{edit.file: None for edit in edits}) as editor,
        ):
            while not any("ruff" in str(claim["claimants"]) for claim in editor.claims()):
                time.sleep(1)
            samples = [seconds for edit in edits for seconds in timed_saves(editor, edit, rest=1)]
        yield Figure("Save, with Ruff's findings to judge again, p95", p95(samples), "s")
        yield Figure("  median", median(samples), "s")

    def start(self):
        edit = self._flow_edits[0]

        def first_diagnostics():
            began = time.perf_counter()
            with self._rig.emptied().editor(edit.file) as editor:
                editor.next_diagnostics(edit.file, edit.is_shown_by)
                return time.perf_counter() - began

        with self._rig.written(edit.file, edit.after):
            seconds = median(self._repeated(first_diagnostics))
        yield Figure("Start to first diagnostics, cold", seconds, "s", self._targets.start)

    def hover(self):
        edit, samples = self._flow_edits[0], {"hover": [], "codeAction": []}
        for _ in range(self._options.repeats):
            with self._rig.written(edit.file, edit.after), self._rig.emptied().editor(edit.file) as editor:
                at = {"line": edit.sink_line, "character": 8}
                document = {"textDocument": {"uri": editor.uri(edit.file)}}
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

    def growth(self):
        edits, saves, sizes = self._flow_edits, self._options.saves, []
        with (
            self._rig.emptied().editor(*{edit.file: None for edit in edits}) as editor,
            PeakMemory(editor.process.pid) as peak,
        ):
            editor.claims()
            for number, edit in enumerate(islice(cycle(edits), saves // 2)):
                # New text each time, as in real work.
                timed_saves(editor, edit._replace(after=f"{edit.after}\n# {number}\n"), rest=0)
                sizes.append(resident_megabytes(editor.process.pid))
        tenth = max(len(sizes) // 10, 1)
        early, late = median(sizes[tenth : 2 * tenth]), median(sizes[-tenth:])
        name = f"Memory of all processes, peak over an index and {saves} saves"
        yield Figure(name, peak.megabytes, "MB", at_most=500)
        yield Figure("  last tenth of the saves against the second", late / early, "times", at_most=1.05)

    def scale(self):
        larger = self._rig.enlarged(self._options.more_code, times=10)
        less, more = (rig.emptied().check(with_memory=True) for rig in (self._rig, larger))
        growth = larger.lines / self._rig.lines
        for measure, ratio in (
            ("time", more.seconds / less.seconds),
            ("memory", more.megabytes / less.megabytes),
        ):
            yield Figure(f"{growth:.1f} times the code: {measure}", ratio, "times", at_most=1.2 * growth)

    def commands(self):
        rig = self._rig
        yield timed("claimant --help", self._repeated(lambda: rig.run("claimant", "--help")), at_most=0.25)
        with tempfile.TemporaryDirectory() as store:
            with rig.editor(store=store) as editor:
                pin(editor, spans := self._edits.spans(PINS))
            listings = self._repeated(lambda: rig.run("claimant", "evidence", "list", "--store", store))
        yield timed(f"evidence list on {len(spans)} items", listings, at_most=0.7)

    def idle(self):
        with self._rig.editor() as editor:
            editor.claims()
            time.sleep(2 * IDLE_SECONDS)
            before = cpu_seconds(editor.process.pid)
            time.sleep(10)
            yield Figure(
                "CPU of an idle server in 10 s", cpu_seconds(editor.process.pid) - before, "s", at_most=0
            )

    def cold_only(self):
        most = 2 * self.bandit.seconds + 3
        yield timed(
            f"Cold check; Bandit takes {self.bandit.seconds:.1f} s", [self._rig.check()], at_most=most
        )


USUAL_ROWS = ["peers", "cold", "warm", "save", "restart", "memory", "scope"]
ROWS = [*USUAL_ROWS, "tools", "start", "hover", "growth", "scale", "commands", "idle"]


def report(figure, bandit_seconds):
    """Prints one line, and says whether the figure is within its target."""
    share = figure.value / bandit_seconds if bandit_seconds and figure.unit == "s" else None
    target, met = "" if share is None else f"{share:.4f} of Bandit", None
    if figure.share_of_bandit and share is not None:
        target, met = f"{target}, at most {figure.share_of_bandit:.4f}", share <= figure.share_of_bandit
    elif figure.at_most is not None:
        target, met = f"at most {figure.at_most:.4g}", figure.value <= figure.at_most
    verdict = {None: "", True: "met", False: "MISSED"}[met]
    line = f"{figure.name:<58}{figure.value:>9.3f} {figure.unit:<6}{target:<34}{verdict:<7}{figure.note}"
    print(line.rstrip(), flush=True)
    return met is not False


def measure(folder, options):
    is_django = (folder / "django/__init__.py").is_file()
    with tempfile.TemporaryDirectory() as scratch:
        rig = Rig.on_copy_of(folder, Path(scratch).resolve(), "django" if is_django else "")
        print(f"{folder}: {rig.lines} lines of Python")
        rows = Rows(rig, DJANGO if is_django else APPLICATION, options)
        chosen = ["cold_only"] if options.cold_only else [row for row in ROWS if row in options.rows]
        bandit_seconds = rows.bandit.seconds if "peers" in chosen else None
        return [report(figure, bandit_seconds) for row in chosen for figure in getattr(rows, row)()]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--cold-only", action="store_true")
    parser.add_argument(
        "--rows", nargs="+", choices=ROWS, default=USUAL_ROWS, help="shares need the row `peers`"
    )
    parser.add_argument("--repeats", type=int, default=3, help="each time is the median of this many")
    parser.add_argument("--seed", type=int, default=0, help="chooses the functions to edit")
    parser.add_argument("--functions", type=int, default=45, help="how many to edit, for the row `save`")
    parser.add_argument("--checks", type=int, default=5, help="how many to edit, for the row `warm`")
    parser.add_argument("--scope-lines", type=int, default=20_000, help="for the row `scope`")
    parser.add_argument("--saves", type=int, default=2000, help="for the row `growth`")
    parser.add_argument(
        "--more-code", nargs="+", type=Path, help="folders of packages for `scale` (default: those installed)"
    )
    options = parser.parse_args()
    # What happens once after an installation is no part of any figure.
    compileall.compile_dir(Path(lsp_server.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as rules:
        os.environ["KF_RULE_CACHE_DIR"] = rules
        find_tokens("")
        met = [each for folder in options.folders for each in measure(folder, options)]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
