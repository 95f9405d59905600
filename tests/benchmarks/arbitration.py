"""How long arbitration takes for 10,000 claims.

usage: python -m tests.benchmarks.arbitration [--claims N]

The workspace is generated. A third of the claims are the engine's, with paths; a third are a tool's
on the same sinks, and a third are a tool's on safe code. One subject in ten has a rejection and one
in ten is known debt. `rules alone` has the engine's answers ready; `judging` is all but the engine's
own run, so it includes placing each finding, the proofs and the advice.
"""

import argparse
import os
import tempfile
import time
from collections import Counter

from lsp_server.claims.arbitration.arbiter import Facts, arbitrate, judged_claim
from lsp_server.claims.arbitration.decisions import baseline_entry, verdict_on
from lsp_server.claims.arbitration.following import Files
from lsp_server.claims.inputs import Inputs
from lsp_server.claims.judging import judge
from lsp_server.claims.summary import fate
from lsp_server.contracts.claims import Location
from lsp_server.contracts.feedback import FeedbackEvent
from lsp_server.contracts.progress import SILENT
from lsp_server.contracts.submissions import OutsideClaim, Submission
from lsp_server.engine.api import EngineHandle
from lsp_server.engine.stack import with_deep_stack
from lsp_server.workspace.snapshot import Snapshot, SourceFile

HEADER = 'import os\nfrom flask import Flask, request\n\napp = Flask(__name__)\nFOLDER = "/srv"\n'
VIEW = """
@app.get("/{0}")
def view_{0}():
    name = request.args["name"]
    os.system("ls " + name)
    os.system("ls " + FOLDER)
    return "ok"
"""
VIEWS_PER_FILE = 20


def generated(claims):
    files, said = {}, []
    for first in range(0, -(-claims // 3), VIEWS_PER_FILE):
        path = f"views_{first}.py"
        files[path] = SourceFile.of(HEADER + "".join(map(VIEW.format, range(first, first + VIEWS_PER_FILE))))
        for number, line in enumerate(files[path].lines, 1):
            if "os.system" in line:
                place = Location(file_path=path, start_line=number, end_line=number, start_col=4, end_col=13)
                fields = {
                    "claimant": "ruff:S605",
                    "kind": "tool",
                    "type": "command_injection",
                    "message": "Shell",
                }
                said.append(OutsideClaim(location=place, **fields))
    return Snapshot(files), Inputs(submissions=[Submission(name="ruff", claims=said)])


def with_decisions(judgement):
    standing = [judgement.entrant(claim.id) for claim in judgement.standing]
    verdicts = []
    for entrant in standing[::10]:
        name = entrant.candidate.claim.id
        event = FeedbackEvent(
            event_id=name,
            feedback_type="reject",
            target_type="claim",
            target_id=name,
            reason="Safe.",
            timestamp="",
        )
        verdicts.append(verdict_on(entrant, judgement.ruling.schemes[0], [event]))
    baseline = [baseline_entry(entrant, judgement.ruling.schemes[0]) for entrant in standing[1::10]]
    return judgement.inputs.model_copy(update={"verdicts": verdicts, "baseline": baseline})


def timed(label, work):
    started, cpu = time.perf_counter(), time.process_time()
    result = work()
    print(f"{label:28}{time.perf_counter() - started:7.3f} s wall{time.process_time() - cpu:8.3f} s CPU")
    return result


def measure(claims):
    snapshot, inputs = generated(claims)
    handle = EngineHandle(inputs.options)
    with handle.analysed(snapshot, SILENT) as (engine, _):
        pass
    first = timed("judging, first time", lambda: judge(handle, snapshot, inputs, SILENT))
    inputs = with_decisions(first)
    judge(handle, snapshot, inputs, SILENT)
    judgement = timed("judging, nothing changed", lambda: judge(handle, snapshot, inputs, SILENT))
    candidates = list(judgement.ruling.entrant_of)
    # Under other digests, so that nothing is remembered about these files.
    unseen = {path: SourceFile(source.text, path) for path, source in snapshot.files.items()}
    facts = Facts(Files(unseen.get, lambda _: True), engine.examine, {"command_injection"})

    def rules():
        return [judged_claim(each) for each in arbitrate(candidates, facts, inputs).entrants]

    # On the engine's thread, with its garbage collector settings, as in the product.
    timed("rules alone", lambda: with_deep_stack(rules))
    print(f"{len(judgement.claims):,} claims: {dict(Counter(map(fate, judgement.claims)))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--claims", type=int, default=10_000)
    claims = parser.parse_args().claims
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CLAIMANT_HOME"] = folder
        measure(claims)


if __name__ == "__main__":
    main()
