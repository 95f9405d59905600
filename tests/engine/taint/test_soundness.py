"""Real runs judge the engine: where the mark arrives there must be a claim, and there can be no proof."""

import os

from lsp_server.contracts.spans import Span
from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.workspace.snapshot import Snapshot, SourceFile
from tests.engine.taint.programs import lines_that_the_mark_reaches, program

SEEDS = range(int(os.environ.get("CLAIMANT_SEEDS", "120")))


def test_the_mark_never_reaches_a_sink_unclaimed_or_refuted():
    engine = Engine(Options(only=("command_injection",)))
    faults, reached_count, proof_count = [], 0, 0
    for seed in SEEDS:
        text = program(seed)
        report = engine.analyse(Snapshot({"app.py": SourceFile.of(text)}))
        claimed = {finding.span.start_line for finding in report.findings}
        reached = lines_that_the_mark_reaches(text)
        faults += [(seed, line, "missed") for line in sorted(reached - claimed)] + [
            (seed, g.reason) for g in report.gaps
        ]
        # With no findings of its own to go by, a proof has to stand alone. This sink takes any literal.
        alone = Engine(Options(only=("weak_hash",)))
        text = text.replace("import os", "import lxml.etree").replace("os.system(", "lxml.etree.XPath(")
        alone.analyse(Snapshot({"app.py": SourceFile.of(text)}))
        for number, line in enumerate(text.split("\n"), 1):
            if (column := line.find("lxml.etree.XPath(")) >= 0:
                proof = alone.examine(
                    "xpath_injection", Span("app.py", number, column, number, column + 12)
                ).proof
                proof_count += bool(proof)
                faults += [(seed, number, "refuted")] if proof and number in reached else []
        reached_count += len(reached)
    assert faults == []
    assert reached_count > len(SEEDS) / 3
    assert proof_count > len(SEEDS) / 2
