"""A report as Markdown. Nothing from the bundle can become markup, a tag or a link."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from lsp_server.bundles import report_blocks as blocks
from lsp_server.bundles.phrases import numbered
from lsp_server.bundles.report import BundleReport
from lsp_server.bundles.report_sections.document import document
from lsp_server.workspace.wording import code_block, code_span, escape_markdown


def render_markdown(report: BundleReport) -> str:
    return _blocks(document(report)) + "\n"


def _blocks(listed: Sequence[blocks.Block]) -> str:
    return "\n\n".join(filter(None, map(_block, listed)))


def _block(block: blocks.Block) -> str:
    match block:
        case blocks.Heading(level, text):
            return f"{'#' * level} {_line(text)}"
        case blocks.Paragraph(text):
            return _line(text)
        case blocks.Quote(words):
            lines = [escape_markdown(line) for line in words.strip().split("\n")]
            return "  \n".join(f"> {line}" for line in lines)
        case blocks.Listing(code, start_line, language):
            return code_block(code if start_line is None else numbered(code, start_line), language)
        case blocks.Items(items, is_numbered):
            markers = (f"{number}. " if is_numbered else "- " for number in range(1, len(items) + 1))
            return _list([_item(marker, _blocks(item)) for marker, item in zip(markers, items, strict=True)])
        case blocks.Facts(rows):
            return _list([_item("- ", _fact(label, value)) for label, value in rows])
        case blocks.Table(columns, rows):
            padded = ([*cells, *[""] * (len(columns) - len(cells))] for cells in rows)
            return "\n".join([_row(columns), f"|{' --- |' * len(columns)}", *map(_row, padded)])
        case blocks.Contents():
            # Markdown has no anchors that every renderer agrees on.
            return ""
        case blocks.Box(_, inner):
            return _blocks(inner)


def _fact(label: str, value: Sequence[blocks.Block]) -> str:
    gap = " " if isinstance(value[0], blocks.Paragraph) else "\n\n"
    return f"**{escape_markdown(label)}:**{gap}{_blocks(value)}"


def _item(marker: str, body: str) -> str:
    return marker + textwrap.indent(body, " " * len(marker)).lstrip()


def _list(items: Sequence[str]) -> str:
    return ("\n\n" if any("\n" in item for item in items) else "\n").join(items)


def _row(cells: Sequence[blocks.Text]) -> str:
    return f"| {' | '.join(_line(cell, is_cell=True) for cell in cells)} |"


def _line(text: blocks.Text, *, is_cell: bool = False) -> str:
    """Neighbouring strings are escaped as one, since two harmless halves can make a link."""
    line, plain = "", ""
    for part in _flattened(text):
        # A code span cannot keep a `|` from ending its cell.
        if isinstance(part, blocks.Code) and part.text and not (is_cell and "|" in part.text):
            line, plain = line + _escaped(plain) + code_span(part.text), ""
        elif isinstance(part, blocks.Strong | blocks.Badge):
            line, plain = f"{line}{_escaped(plain)}**{escape_markdown(part.text)}**", ""
        else:
            plain += part if isinstance(part, str) else part.text
    return (line + _escaped(plain)).strip()


def _escaped(text: str) -> str:
    """With the spaces that part it from its neighbours."""
    return re.sub(" +", " ", f"{' ' * text[:1].isspace()}{escape_markdown(text)}{' ' * text[-1:].isspace()}")


def _flattened(text: blocks.Text) -> Iterator[str | blocks.Code | blocks.Strong | blocks.Badge | blocks.Link]:
    if isinstance(text, str | blocks.Code | blocks.Strong | blocks.Badge | blocks.Link):
        yield text
    else:
        for part in text:
            yield from _flattened(part)
