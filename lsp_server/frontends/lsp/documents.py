"""The text that the editor holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from lsprotocol import types

from lsp_server.frontends.lsp.mapper import Mapper
from lsp_server.workspace.positions import ColumnUnit, to_code_points, to_units
from lsp_server.workspace.text import BYTE_ORDER_MARK, line_starts, split_lines

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, eq=False)
class Document:
    """One version of an open file. An edit makes another, so identity tells whether it has changed."""

    uri: str
    path: Path
    version: int
    as_sent: str
    """With the byte order mark that some editors leave in the text, and count in their positions."""
    unit: ColumnUnit

    @cached_property
    def text(self) -> str:
        return self.as_sent.removeprefix(BYTE_ORDER_MARK)

    @cached_property
    def mapper(self) -> Mapper:
        mark_width = to_units(self.as_sent[:1], len(self.as_sent) - len(self.text), self.unit)
        return Mapper(split_lines(self.text), self.unit, mark_width)

    def edited(self, version: int, changes: Sequence[types.TextDocumentContentChangeEvent]) -> Self:
        text = self.as_sent
        for change in changes:
            inserted = storable(change.text)
            if isinstance(change, types.TextDocumentContentChangePartial):
                starts = line_starts(text)
                ends = (change.range.start, change.range.end)
                start, end = sorted(self._offset(text, starts, position) for position in ends)
                text = text[:start] + inserted + text[end:]
            else:
                text = inserted
        return replace(self, version=version, as_sent=text)

    def _offset(self, text: str, starts: list[int], position: types.Position) -> int:
        if position.line >= len(starts):
            return len(text)
        start = starts[position.line]
        end = starts[position.line + 1] if position.line + 1 < len(starts) else len(text)
        return start + to_code_points(text[start:end].rstrip("\r\n"), position.character, self.unit)


def storable(text: str) -> str:
    """JSON can carry half a character, which no file can. Its stand-in is as wide in every unit."""
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)
