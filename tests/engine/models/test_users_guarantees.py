"""A user's sanitizer or validator can state a guarantee, and then counts only where that is enough."""

import pytest

from lsp_server.contracts.errors import ClaimantError
from lsp_server.engine.api import Engine, Options, TemplateFile
from lsp_server.workspace.snapshot import Snapshot, SourceFile

APP = """import text
from flask import make_response, request
def view():
    a = request.args["a"]
    make_response("<p>" + text.strip_tags(a))
    make_response('<p id="' + text.strip_tags(a))
    if text.is_slug(a):
        make_response('<p id="' + a)
"""
ROWS = """id = "xss"
[[sanitizer]]
call = "text.strip_tags"
{}
[[condition]]
call = "text.is_slug"
{}
"""


def claims(sanitizer, condition):
    template = TemplateFile("own.toml", ROWS.format(sanitizer, condition))
    report = Engine(Options(templates=(template,))).analyse(Snapshot({"app.py": SourceFile.of(APP)}))
    return {finding.span.start_line: finding.basis.value for finding in report.findings}


@pytest.mark.parametrize(
    ("sanitizer", "condition", "expected"),
    [
        ("", "", {}),
        ('without = "<>"', 'only = "a-z0-9_"', {6: "proven"}),
        ("partial = true", 'without = "<"', {5: "heuristic", 6: "heuristic", 8: "proven"}),
    ],
)
def test_a_guarantee_clears_the_places_that_it_fits(sanitizer, condition, expected):
    assert claims(sanitizer, condition) == expected


def test_a_wrong_class_of_characters_is_refused_with_its_line():
    with pytest.raises(ClaimantError, match=r"own\.toml:7: it is not the inside of one"):
        claims("", 'only = "z-a"')
