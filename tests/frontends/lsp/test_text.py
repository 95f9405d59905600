"""Frames, URIs and edits, which need no server."""

import io
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lsprotocol import types

from lsp_server.frontends.lsp import framing
from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.mapper import selected_lines
from lsp_server.frontends.lsp.uris import spelled_path

TEXT = st.lists(st.sampled_from(["a", "é", "😀", "\t", "\f", "\u2028", "\n", "\r\n"])).map(tuple)
WIDTHS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@settings(derandomize=True, deadline=None, database=None)
@given(before=TEXT, replaced=TEXT, after=TEXT, inserted=TEXT, unit=st.sampled_from(sorted(WIDTHS)))
def test_an_edit_lands_where_the_editor_means(before, replaced, after, inserted, unit):
    def position_after(pieces):
        lines = "".join(pieces).split("\n")
        encoding, size = WIDTHS[unit]
        return types.Position(len(lines) - 1, len(lines[-1].encode(encoding)) // size)

    place = types.Range(position_after(before), position_after(before + replaced))
    document = Document("", Path(), 1, "".join(before + replaced + after), unit)
    change = types.TextDocumentContentChangePartial(range=place, text="".join(inserted))
    assert document.edited(2, [change]).text == "".join(before + inserted + after)


def test_a_position_past_the_end_means_the_end():
    place = types.Range(types.Position(0, 99), types.Position(99, 0))
    change = types.TextDocumentContentChangePartial(range=place, text="!")
    assert Document("", Path(), 1, "ab\r\ncd", "utf-16").edited(2, [change]).text == "ab!"


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [((1, 0), (3, 0), (2, 3)), ((1, 0), (3, 1), (2, 4)), ((1, 0), (1, 0), (2, 2)), ((3, 0), (1, 4), (2, 3))],
)
def test_selected_lines(start, end, expected):
    assert selected_lines(types.Range(types.Position(*start), types.Position(*end))) == expected


def test_a_message_past_the_limit_is_skipped_whole(monkeypatch):
    monkeypatch.setattr(framing, "MAX_MESSAGE_BYTES", 10)
    inner = b"Content-Length: 1\r\n\r\nx"
    stream = b"Content-Length: %d\r\n\r\n%scontent-length:2\nContent-Type: x\n\nok" % (len(inner), inner)
    assert list(framing.message_bodies(io.BytesIO(stream))) == [None, b"ok"]


@pytest.mark.parametrize(
    "uri", ["untitled:Untitled-1", "git:/a.py?ref", "file://", "file:///a%00", "file://[x"]
)
def test_what_is_no_file_has_no_path(uri):
    assert spelled_path(uri) is None


def test_a_uri_is_decoded_once(tmp_path):
    path = tmp_path / "100%25 é;#?.py"
    assert spelled_path(path.as_uri()) == path
