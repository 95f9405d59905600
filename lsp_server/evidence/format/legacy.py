"""Reading the two older formats: one line of metadata, and none at all."""

import re
from dataclasses import dataclass

from lsp_server.evidence.format.document import Document

_ONE_LINE = re.compile(r"\s*<!--\s*((?:source_uri|cid|span|tags)\s*=.*?)-->\s*")
_SOURCE_LINE = re.compile(r"(?i)[\W_]{0,4}(?:source|file|path)[\W_]{0,2}:[\W_]{0,2}?\s+`?([^`\s]+)`?\s*")


@dataclass(frozen=True)
class OldFile:
    document: Document
    fields: dict[str, str]
    line: int | None
    """From 0: where the one line of metadata is."""

    @property
    def source_hints(self) -> list[str]:
        """What might name the source of a file that has no metadata."""
        prose = self.document.notes.split("\n")[:20]
        return [
            *(found[1] for found in map(_SOURCE_LINE.fullmatch, prose) if found),
            self.document.title.strip("`"),
        ]


def read_old_file(document: Document) -> OldFile:
    above_code = document.lines[: document.fence[0]] if document.fence else document.lines
    for number, line in enumerate(above_code):
        if len(line) < 4096 and (found := _ONE_LINE.fullmatch(line)):
            pairs = (part.partition("=") for part in re.split(r";(?=\s*(?:[\w-]+\s*=|$))", found[1]))
            return OldFile(document, {k.strip().lower(): v.strip() for k, _, v in pairs if k.strip()}, number)
    return OldFile(document, {}, None)


def with_block(old: OldFile, block: list[str]) -> str:
    """The file with a metadata block in place of its one line, or else above its code. All else stays."""
    lines = list(old.document.lines)
    if old.line is not None:
        del lines[old.line]
    if old.document.fence:
        at = old.document.fence[0] - (old.line is not None)
    else:
        at = old.line if old.line is not None else int(lines[0].startswith("#"))
    above = lines[:at]
    while above and not above[-1].strip():
        above.pop()
    return "\n".join([*above, *[""] * bool(above), *block, "", *lines[at:]]).rstrip("\n") + "\n"
