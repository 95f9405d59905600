"""Each folder of `cases/` is a small program with its claims marked in place (model-labelled)."""

import re
from pathlib import Path

import pytest

from lsp_server.contracts.grades import Mode
from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.engine.models.catalogue import library_for
from lsp_server.workspace.snapshot import Snapshot, SourceFile

CASES = Path(__file__).with_name("cases")
MARK = re.compile(r"# (claim|heuristic): (\w+)")
TEMPLATES = [kind.template for kind in library_for(Options()).kinds.values()]


@pytest.mark.parametrize("mode", [Mode.REALTIME, Mode.DEEP])
@pytest.mark.parametrize("folder", sorted(CASES.iterdir()), ids=lambda path: path.name)
def test_claims_are_as_marked(folder, mode):
    paths = [path for path in folder.rglob("*.*") if path.suffix != ".pyc"]
    files = {p.relative_to(folder).as_posix(): SourceFile.of(p.read_text(encoding="utf-8")) for p in paths}
    marked = {
        (path, number, *mark.groups())
        for path, file in files.items()
        for number, line in enumerate(file.lines, 1)
        if (mark := MARK.search(line))
    }
    report = Engine(Options(mode=mode)).analyse(Snapshot(files))
    found = {
        (f.span.file_path, f.span.start_line, "heuristic" if f.basis == "heuristic" else "claim", f.type)
        for f in report.findings
    }
    assert not report.gaps
    assert {"missed": sorted(marked - found), "unexpected": sorted(found - marked)} == {
        "missed": [],
        "unexpected": [],
    }


# The examples of `guard_removed` need a merge base, and are tested with `--since`.
@pytest.mark.parametrize("template", [t for t in TEMPLATES if t.id != "guard_removed"], ids=lambda t: t.id)
def test_a_template_catches_its_bad_example_and_not_its_good_one(template):
    engine = Engine(Options(only=(template.id,)))
    bad, good = (
        engine.analyse(Snapshot({"app.py": SourceFile.of(text)})).findings
        for text in (template.bad, template.good)
    )
    assert {finding.type for finding in bad} == {template.id}
    assert not good
