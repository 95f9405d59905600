"""Names an output of a page template in a way that survives reformatting and edits elsewhere."""

import re
from bisect import bisect_left

from lsp_server.contracts.spans import Span
from lsp_server.engine.facts import Subject
from lsp_server.engine.languages.jinja.tags import find_tags
from lsp_server.workspace.text import line_starts, with_newlines

_STRING_OR_LAYOUT = re.compile(r"""('[^']*'|"[^"]*"|(?<=\w) (?=\w))| """)


class Subjects:
    def __init__(self, text: str) -> None:
        self._text = with_newlines(text)
        self._line_starts = line_starts(self._text)
        self._offsets: dict[str, list[int]] = {}
        for tag in find_tags(self._text):
            self._offsets.setdefault(self._plain(tag.start, tag.end), []).append(tag.start)

    def at(self, span: Span) -> Subject:
        start, end = self._offset(span.start_line, span.start_col), self._offset(span.end_line, span.end_col)
        text = self._plain(start, end)
        return Subject(span, "", text, bisect_left(self._offsets.get(text, []), start))

    def _offset(self, line: int, column: int) -> int:
        return self._line_starts[max(min(line, len(self._line_starts)), 1) - 1] + column

    def _plain(self, start: int, end: int) -> str:
        return _STRING_OR_LAYOUT.sub(r"\1", " ".join(self._text[start:end].split()))
