"""Secrets that the heading of their column gives away, in CSV and Markdown."""

import re
from collections.abc import Iterator

from lsp_server.redaction.names import Hint, Name
from lsp_server.redaction.syntax import LOOK_BACK, Range, Text

_HEADING = re.compile(r"""[\w "*.-]*([,;|\t])[\w "*.,;|\t-]*""")
_RULE = re.compile(r"[ |:-]+")
_LINE = re.compile(r"\n(.+)")
_CELLS = {sign: re.compile(rf'(?:^|(?<=[{sign}]))(?: *"(?>[^"]|"")*+" *|[^{sign}]*)') for sign in ",;|\t"}
_PADDING = ' "`'


def under_heading(text: Text, name: Name) -> Iterator[Range]:
    """The heading is a file's first line, or stands over the rule of a Markdown table."""
    start, end = name.start - len(name.before), text.text.find("\n", name.end, name.end + LOOK_BACK)
    heading = _HEADING.fullmatch(text.text, start, end) if name.hint is Hint.STRONG and end > 0 else None
    first = heading and _LINE.match(text.text, end)
    if not (heading and first):
        return
    is_markdown = heading[1] == "|" and _RULE.fullmatch(first[1])
    if start and not is_markdown:
        return
    cells, column = _CELLS[heading[1]], name.before.count(heading[1])
    titles = cells.findall(heading[0])
    if column >= len(titles) or len(titles[column].split()) > 2:
        return
    position = first.end() if is_markdown else end
    while row := _LINE.match(text.text, position):
        position, found = row.end(), list(cells.finditer(row[1]))
        if len(found) != len(titles):
            continue
        cell = found[column]
        value = cell[0].strip(_PADDING)
        offset = row.start(1) + cell.start() + cell[0].index(value)
        yield from name.secret_at(text.text, (offset, offset + len(value)))
