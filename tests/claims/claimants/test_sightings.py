import pytest

from lsp_server.anchors.sightings import find_quote, follow, sight, text_at
from lsp_server.contracts.spans import Span
from lsp_server.workspace.snapshot import SourceFile

TWINS = "def a():\n    q = x\n    run(q)\n\ndef b():\n    q = 1\n    run(q)\n"


def followed(before, line, after):
    span = Span("f", line, 4, line, 10)
    now = follow(span, sight(span, SourceFile.of(before)), SourceFile.of(after))
    assert now is None or text_at(now, SourceFile.of(after)) == "run(q)"
    return now and now.start_line


@pytest.mark.parametrize(
    ("after", "line"),
    [
        (TWINS, 3),
        ("import os\n\n" + TWINS, 5),
        (TWINS.replace("    ", "\t"), 3),
        ("def b():\n    q = 1\n    run(q)\n\ndef a():\n    q = x\n    run(q)\n", 7),
        ("def c():\n    run(q)\n" + TWINS, 5),
        (TWINS.replace("run(q)", "run(q, shell=True)", 1), None),
        (TWINS.partition("\n\n")[2], None),
        ("", None),
    ],
)
def test_a_span_is_followed_and_never_to_its_twin(after, line):
    assert followed(TWINS, 3, after) == line


def test_a_quote_is_found_across_lines_and_wide_characters():
    source = SourceFile.of('x = "😀"; run(\n\n    q,\u00a01)\n')
    assert find_quote("run(q, 1)", "f", source) == [Span("f", 1, 9, 3, 9)]
