import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lsp_server.workspace.positions import to_code_points, to_units
from lsp_server.workspace.text import NotText, decode, line_starts, split_lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_byte_order_mark_names_the_encoding(encoding):
    assert decode("é😀\r\n".encode(encoding)) == "é😀\r\n"


@pytest.mark.parametrize("head", ["# coding: latin-1\n", "#!/bin/python\r\n# -*- coding: cp1252 -*-\r\n"])
def test_a_coding_line_names_the_encoding(head):
    assert decode(f"{head}é".encode("latin-1")) == f"{head}é"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"a\0b", "binary"),
        (b"caf\xe9", "not valid utf-8"),
        (b"x = 1\n# coding: latin-1\n\xe9", "not valid utf-8"),
        (b"# coding: klingon\n", "unknown encoding klingon"),
        (b"# coding: punycode\n-", "unknown encoding punycode"),
        (b"# coding: zlib\n", "unknown encoding zlib"),
        (b"# coding: unicode_escape\n\\ud800", "not valid unicode_escape"),
    ],
)
def test_what_is_not_text_says_why(data, cause):
    with pytest.raises(NotText, match=cause):
        decode(data)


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
