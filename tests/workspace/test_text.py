import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lsp_server.workspace.positions import to_code_points, to_units
from lsp_server.workspace.text import NotText, decode, decoded, line_starts, split_lines


@pytest.mark.parametrize(
    ("mark", "codec"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")],
)
def test_a_byte_order_mark_names_the_encoding_and_is_written_back(mark, codec):
    saved = decoded(f"{mark}é😀\r\n".encode(codec), "notes.md")
    assert saved.text == "é😀\r\n"
    assert saved.encode("ü") == f"{mark}ü".encode(codec)


@pytest.mark.parametrize(
    ("head", "codec"),
    [
        ("# coding: latin-1\n", "latin-1"),
        ("#!/bin/python\r\n# -*- coding: cp1252 -*-\r\n", "cp1252"),
        ("# José\n# coding: latin-1 (José)\n", "latin-1"),
        ("# -*- coding: utf-8-unix -*-\n", "utf-8"),
        ("# -*- coding: iso-latin-1-dos -*-\n", "latin-1"),
        (f"# {'long ' * 300} coding: latin-1\n", "latin-1"),
        ("# one\rx = 1\r# coding: latin-1\r", "utf-8"),
        ("", "utf-8-sig"),
    ],
    ids=lambda value: value[:30],
)
def test_python_source_is_read_as_python_reads_it(head, codec):
    text = f"{head}name = 'é'"
    data, names = text.encode(codec), {}
    exec(data, names)
    assert names["name"] == "é"
    saved = decoded(data, "app.py")
    assert (saved.text, saved.encode(text)) == (text, data)


@pytest.mark.parametrize("path", ["claimant.toml", "NOTES.md", "api.yml", "page.html", ""])
@pytest.mark.parametrize("head", ["# Output encoding: latin-1", "# Secure coding: rules"])
def test_only_python_has_a_coding_line(path, head):
    assert decode(f"{head}\nZoë".encode(), path) == f"{head}\nZoë"


@pytest.mark.parametrize(
    ("path", "data", "cause"),
    [
        ("a.md", b"a\0b", "binary"),
        ("a.md", b"\x89PNG\r\n\x1a\n\0\0", "binary"),
        ("a.md", "a".encode("utf-32"), "binary"),
        ("a.md", b"caf\xe9", "not valid utf-8"),
        ("a.md", b"\xff\xfea", "not valid utf-16"),
        ("a.py", b"a\0b", "binary"),
        ("a.py", b"x = 1\n# coding: latin-1\n\xe9", "not valid utf-8"),
        ("a.py", b"# coding: klingon\n", "unknown encoding: klingon"),
        ("a.py", b"# coding: punycode\n-", "punycode is not an encoding for files"),
        ("a.py", b"# coding: zlib\n", "'zlib' is not a text encoding"),
        ("a.py", b"# coding: unicode_escape\n\\ud800", "not valid"),
    ],
)
def test_what_is_not_text_says_why(path, data, cause):
    with pytest.raises(NotText, match=cause):
        decode(data, path)


def test_only_cr_and_lf_end_a_line():
    text = "a\fb\u2028c\r\nd\re\n"
    assert split_lines(text) == ["a\fb\u2028c", "d", "e"]
    assert line_starts(text) == [0, 7, 9, 11]


def test_columns_in_each_unit():
    assert [to_units("é😀x", 2, unit) for unit in ("utf-8", "utf-16", "utf-32")] == [6, 3, 2]
    assert [to_code_points("é😀x", units, "utf-16") for units in (1, 2, 3, 99)] == [1, 1, 2, 3]


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(max_size=8), st.sampled_from(["utf-8", "utf-16", "utf-32"]))
def test_columns_survive_a_round_trip(line, unit):
    columns = range(len(line) + 1)
    assert [to_code_points(line, to_units(line, column, unit), unit) for column in columns] == list(columns)
