"""Runs each example of `docs/libraries.md`: a library file, and a program with its claims marked."""

import re
from pathlib import Path

import pytest

from lsp_server.engine.api import Engine, Options, TemplateFile
from lsp_server.engine.models.library_file import LibraryFile
from lsp_server.workspace.snapshot import Snapshot, SourceFile

PAGE = (Path(__file__).parents[3] / "docs/libraries.md").read_text(encoding="utf-8")
EXAMPLE = re.compile(
    r"^### ([^\n]+)\n.*?^```toml\n(.*?)^```\n\n```python\n(.*?)^```", re.MULTILINE | re.DOTALL
)
EXAMPLES = {title.lower().replace(" ", "_"): (rows, code) for title, rows, code in EXAMPLE.findall(PAGE)}


def claims(code, *files):
    engine = Engine(Options(templates=tuple(TemplateFile("rows.toml", rows) for rows in files)))
    findings = engine.analyse(Snapshot({"app.py": SourceFile.of(code)})).findings
    return {(one.span.start_line, one.type, one.basis == "heuristic") for one in findings}


def test_each_kind_of_row_has_an_example():
    assert set(EXAMPLES) == set(LibraryFile.__struct_fields__)


@pytest.mark.parametrize("kind", EXAMPLES)
def test_the_claims_are_as_marked_and_the_rows_make_the_difference(kind):
    rows, code = EXAMPLES[kind]
    marks = [(number, line.partition("# claim: ")[2]) for number, line in enumerate(code.split("\n"), 1)]
    marked = {(number, claim_type, False) for number, claim_type in marks if claim_type}
    assert claims(code, rows) == marked
    assert claims(code) != marked
