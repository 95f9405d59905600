"""Selectors and queries."""

import random
from pathlib import Path

import pytest

from lsp_server.anchors.anchor import Anchor
from lsp_server.anchors.source import Source
from lsp_server.contracts.errors import ClaimantError
from lsp_server.evidence.format.reading import read_item
from lsp_server.evidence.format.writing import Description, new_document
from lsp_server.evidence.query import parse_query
from lsp_server.evidence.selectors import parse_selector, selected_lines

SOURCE = Source(
    "a.py", "x = 1\nclass A:\n    @cached\n    def run(self):\n        pass\nclass B:\n    def run(s): pass\n"
)
FILES = {"a.py", "C:\\code\\a.py", "c#/a.py", "log:12"}


def select(text):
    selector = parse_selector(text, FILES.__contains__)
    return selector.path, *selected_lines(selector, SOURCE), *selector.tags


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a.py", ("a.py", 1, 7)),
        ("a.py::2,4", ("a.py", 2, 4)),
        ("a.py::3", ("a.py", 3, 7)),
        ("a.py:2-4", ("a.py", 2, 4)),
        ("a.py:2", ("a.py", 2, 2)),
        ("a.py::A.run", ("a.py", 3, 5)),
        ("a.py::A::run#x", ("a.py", 3, 5, "x")),
        ("a.py#auth,bug", ("a.py", 1, 7, "auth", "bug")),
        ("a.py::2,4 #auth #bug", ("a.py", 2, 4, "auth", "bug")),
        ("C:\\code\\a.py:2-3", ("C:\\code\\a.py", 2, 3)),
        ("c#/a.py::2,3#x", ("c#/a.py", 2, 3, "x")),
        ("log:12", ("log:12", 1, 7)),
    ],
)
def test_selectors(text, expected):
    assert select(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.py::4,2", "backwards"),
        ("a.py::0,2", "lines 1 to 7"),
        ("a.py::2,99", "lines 1 to 7"),
        ("", "empty"),
        ("a.py::run", "2 times"),
        ("a.py::A.ran", "Did you mean A.run"),
        ("a.py::1,x", "neither lines nor a name"),
    ],
)
def test_bad_selectors(text, message):
    with pytest.raises(ClaimantError, match=message):
        select(text)


def item(evidence_id, *about, **more):
    text = new_document(
        evidence_id, "u1", Anchor(f"f{evidence_id}.py", 1, 1, "x"), Description(*about, **more), []
    ).text
    return read_item("x.evidence.md", text, Path()).item


ITEMS = [
    item("1", "Token\nvalidation is skipped", "bug_investigation", "high", tags=["auth", "bug"]),
    item("2", "Shows a token", "example", "low", tags=["Auth", "c++"]),
    item("3", "Other", tags=["security"], context_note="a+b matters"),
]


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("auth", "12"),
        ("auth+bug", "1"),
        ("bug|security", "13"),
        ("auth+high", "1"),
        ("auth+bug|security", "13"),
        ("auth + (low | security)", "2"),
        ("type:bug_investigation", "1"),
        ("relevance:med", "3"),
        ("token", ""),
        ('"token validation"', "1"),
        ("token validation", "1"),
        ('"token"+low', "2"),
        ('tag:"c++"', "2"),
        ('"a+b"', "3"),
        ("file:f2 #auth", "2"),
        ("state:active", "123"),
        ("auth bug", "1"),
    ],
)
def test_queries(query, ids):
    assert "".join(found.evidence_id for found in filter(parse_query(query), ITEMS)) == ids


@pytest.mark.parametrize(
    "query", ["", "a+", "|a", '"open', "(a", "a)", "kind:x", "type:x", "(" * 99, "a" * 3000]
)
def test_bad_queries(query):
    with pytest.raises(ClaimantError, match="query"):
        parse_query(query)


@pytest.mark.parametrize("parse", [select, lambda text: list(filter(parse_query(text), ITEMS))])
def test_random_text_is_read_or_refused(parse):
    rng, refused = random.Random(3), 0
    pieces = ["a.py", "::", *':,-#+|()" \n\0', "2", "9" * 12, "٣", "A", "run", "type:", "auth", "é"]
    for _ in range(3000):
        try:
            parse("".join(rng.choices(pieces, k=rng.randint(1, 6))))
        except ClaimantError:
            refused += 1
    assert 100 < refused < 2900
