"""Each folder of `cases/` is an application with its answers marked in place (model-labelled).

A handler's `def` line has `# route: EXPOSURE`, and a claim's line `# claim: TYPE` or `# heuristic: TYPE`.
"""

import re
from pathlib import Path

import pytest

from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import ACCESS_TYPES, Options
from lsp_server.workspace.snapshot import Snapshot, SourceFile

CASES = Path(__file__).with_name("cases")
MARK = re.compile(r"# (route|claim|heuristic): (\w+)")


def files_in(folder):
    paths = folder.rglob("*.py")
    return {p.relative_to(folder).as_posix(): SourceFile.of(p.read_text(encoding="utf-8")) for p in paths}


@pytest.mark.parametrize("folder", sorted(CASES.iterdir()), ids=lambda path: path.name)
def test_exposures_and_claims_are_as_marked(folder):
    files = files_in(folder)
    marked = {
        (path, number, *mark)
        for path, file in files.items()
        for number, line in enumerate(file.lines, 1)
        for mark in MARK.findall(line)
    }
    report = Engine(Options()).analyse(Snapshot(files))
    found = {(*route.span[:2], "route", route.exposure.value) for route in report.routes}
    found |= {
        (*one.span[:2], "heuristic" if one.basis == "heuristic" else "claim", one.type)
        for one in report.findings
        if one.type in ACCESS_TYPES
    }
    assert not report.gaps
    assert found == marked
