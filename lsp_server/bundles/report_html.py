"""A report as one HTML page, which runs no script and fetches nothing."""

import html
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from lsp_server.bundles import report_blocks as blocks
from lsp_server.bundles.outputs import REPORT_START
from lsp_server.bundles.report import BundleReport
from lsp_server.bundles.report_sections.document import document
from lsp_server.workspace.wording import neutralise

_CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"


class _Markup(str):
    """Text that is already HTML. Any other string is escaped on its way into a tag."""


_Child = str | Iterable["_Child"]


def render_html(report: BundleReport) -> str:
    style = Path(__file__).with_name("report.css").read_text("utf-8")
    return (
        f'{REPORT_START}\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_CONTENT_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"{_tag('title', report.title)}\n<style>\n{style}</style>\n</head>\n"
        f"<body>\n{_tag('main', _blocks(document(report)))}\n</body>\n</html>\n"
    )


def _html(child: _Child) -> str:
    if isinstance(child, _Markup):
        return child
    return html.escape(neutralise(child)) if isinstance(child, str) else "".join(map(_html, child))


def _tag(name: str, /, *children: _Child, **attributes: str) -> _Markup:
    """Leaves out the attributes that are empty. `class_` is `class`, and `data_line` is `data-line`."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_html(value)}"' for key, value in attributes.items() if value
    )
    return _Markup(f"<{name}{written}>{_html(children)}</{name}>")


def _blocks(listed: Sequence[blocks.Block]) -> _Child:
    return [(_block(block), "\n") for block in listed]


def _block(block: blocks.Block) -> _Child:
    match block:
        case blocks.Heading(level, text, anchor):
            return _tag(f"h{level}", _text(text), id=anchor)
        case blocks.Paragraph(text, style):
            return _tag("p", _text(text), class_=style)
        case blocks.Quote(words):
            return _tag("blockquote", words.strip())
        case blocks.Listing():
            return _listing(block)
        case blocks.Items(items, is_numbered):
            return _tag("ol" if is_numbered else "ul", (_tag("li", _blocks(item)) for item in items))
        case blocks.Facts(rows):
            pairs = [_tag("div", _tag("dt", label), " ", _tag("dd", _blocks(value))) for label, value in rows]
            return _tag("dl", pairs) if pairs else ""
        case blocks.Table():
            return _table(block)
        case blocks.Contents(links):
            return _tag("nav", ((_text(link), " ") for link in links), aria_label="Contents")
        case blocks.Box(kind, inner, style):
            return _tag(kind, _blocks(inner), class_=style)


def _text(text: blocks.Text) -> _Child:
    match text:
        case str():
            return text
        case blocks.Code(code):
            return _tag("code", _breakable(code)) if code else ""
        case blocks.Strong(words):
            return _tag("strong", words)
        case blocks.Badge(words, tone):
            return _tag("span", words, class_=f"badge {tone}")
        case blocks.Link(words, anchor):
            return _tag("a", words, href=f"#{anchor}")
    return map(_text, text)


def _breakable(code: str) -> _Markup:
    """A long path then wraps between its folders, and not inside a name."""
    return _Markup("<wbr>".join(map(_html, re.split(r"(?<=\w/)", code))))


def _table(table: blocks.Table) -> _Markup:
    def row(cells: Sequence[blocks.Text]) -> _Child:
        if len(cells) == 1:
            return _tag("tr", _tag("th", _text(cells[0]), colspan=str(len(table.columns))), class_="divider")
        return _tag("tr", (_tag("td", _text(cell)) for cell in cells)), "\n"

    head = _tag("thead", _tag("tr", (_tag("th", title, scope="col") for title in table.columns)))
    return _tag(
        "div", _tag("table", head, _tag("tbody", map(row, table.rows)), class_=table.style), class_="table"
    )


def _listing(listing: blocks.Listing) -> _Markup:
    if listing.start_line is None:
        return _tag("pre", _tag("code", listing.code), class_="plain")

    def marked(number: int, line: str) -> _Child:
        start, end = listing.marks.get(number, (0, 0))
        return (line[:start], _tag("mark", line[start:end]), line[end:]) if line[start:end] else line

    lines = enumerate(listing.code.split("\n"), listing.start_line)
    rows = (_tag("span", marked(number, line), "\n", data_line=str(number)) for number, line in lines)
    return _tag("pre", _tag("code", rows))
