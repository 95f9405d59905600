"""A Markdown file with a metadata block. Edits touch only the lines that they are about."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from lsp_server.evidence.format import values
from lsp_server.workspace.text import Decoded, NotText, decode_lossily, decoded, with_newlines
from lsp_server.workspace.wording import one_line

FORMAT_VERSION = 1
MAX_DOCUMENT_BYTES = 4 * 1024 * 1024
PROSE_FIELDS = frozenset({"justification", "context_note"})

_KEY = re.compile(r"""(["']?)([A-Za-z_][\w.-]*)\1[ \t]*:(?:[ \t]+|$|(?<=justification:))(.*)""")
_FENCE = re.compile(r"(`{3,}+|~{3,}+)[ \t]*+([^`\s]*+)[^`]*+")
_HEADING = re.compile(r"#{1,6}[ \t\xa0]+(?:Evidence:[ \t]*)?(.*)")
_CONFLICT_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)
_AS_WE_SAVE = Decoded("")


class Malformed(ValueError):
    def __init__(self, line: int, message: str, fix: str) -> None:
        super().__init__(message)
        self.line, self.message, self.fix = line, message, fix


class FieldLines(NamedTuple):
    """One field, on the lines from `start` up to `end`, counted from 0."""

    start: int
    end: int
    first: str
    rest: list[str]


@dataclass(frozen=True)
class Encoding:
    """How a file was saved, so that it is written back the same way."""

    saved: Decoded = _AS_WE_SAVE
    newline: str = "\n"

    @classmethod
    def read(cls, data: bytes) -> tuple[Self, str]:
        try:
            saved = decoded(data)
        except NotText as error:
            good = decode_lossily(data).replace("\0", "\ufffd").partition("\ufffd")[0]
            raise Malformed(good.count("\n") + 1, f"It is not text: {error}.", "Save it as UTF-8.") from error
        text = saved.text
        return cls(saved, "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"), text

    def write(self, text: str) -> bytes:
        return self.saved.encode(text.replace("\n", self.newline))


class Document:
    """`kind` names its block: `<!--evidence` or `<!--flow`. YAML front matter serves as one too."""

    def __init__(self, text: str, kind: str) -> None:
        self.lines = with_newlines(text).split("\n")
        self._kind = kind
        self._margin = ""
        self._parse()

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def title(self) -> str:
        heading = None if self._title_line is None else _HEADING.fullmatch(self.lines[self._title_line])
        return heading[1].strip() if heading else ""

    @property
    def code(self) -> str | None:
        return "\n".join(self.lines[self.fence[0] + 1 : self.fence[1]]) if self.fence else None

    @property
    def language(self) -> str:
        opening = _FENCE.fullmatch(self.lines[self.fence[0]]) if self.fence else None
        return opening[2] if opening else ""

    @property
    def notes(self) -> str:
        """All that is neither the title, the block nor the code."""
        taken = [bounds for bounds in (self.block, self.fence) if bounds]
        taken += [] if self._title_line is None else [(self._title_line, self._title_line)]
        kept, position = [], 0
        for start, end in sorted(taken):
            kept += self.lines[position:start]
            position = end + 1
        return "\n".join([*kept, *self.lines[position:]]).strip()

    def line_of(self, key: str) -> int:
        """From 1: the field's line, or else the block's."""
        entry = self.entries.get(key)
        return (entry.start if entry else self.block[0] if self.block else 0) + 1

    def read_text(self, key: str) -> str:
        entry = self.entries.get(key)
        return values.parse_text(entry.first, entry.rest, prose=key in PROSE_FIELDS) if entry else ""

    def read_list(self, key: str) -> list[str]:
        entry = self.entries.get(key)
        return values.read_list(entry.first, entry.rest) if entry else []

    def check_version(self) -> None:
        entry = self.entries.get("format_version")
        version = entry.first.partition("#")[0].strip("\"' ") if entry else "1"
        if version not in (str(FORMAT_VERSION), f"{FORMAT_VERSION}.0"):
            raise Malformed(
                self.line_of("format_version"),
                f"Its format_version is {version[:20]!r}, and this Claimant reads {FORMAT_VERSION}.",
                "Upgrade Claimant.",
            )

    def set_fields(self, fields: Mapping[str, str | None]) -> None:
        """Values as `values.write_*` gives them; None removes a field. A new field follows the one before."""
        previous = None
        for key, value in fields.items():
            assert self.block
            entry, comments = self.entries.get(key), []
            if entry:
                start, end = entry.start, entry.end
                comments = values.comments_in(entry.first, entry.rest, prose=key in PROSE_FIELDS)
            elif value is None:
                continue
            else:
                start = end = (
                    self.entries[previous].end if previous and key.endswith("_uids") else self.block[1]
                )
            written = [] if value is None else f"{key}: {value}".split("\n")
            if written and comments and comments[0].startswith("# ") and value:
                written[0] += f"  {comments.pop(0)}"
            self.lines[start:end] = [line and self._margin + line for line in (*written, *comments)]
            self._parse()
            previous = key if value is not None else previous

    def set_title(self, title: str) -> None:
        heading = f"{'## Evidence:' if self._kind == 'evidence' else '#'} {one_line(title)}"
        if self._title_line is not None:
            self.lines[self._title_line] = heading
        else:
            at = self.block[1] + 1 if self.block and self.lines[0].rstrip() == "---" else 0
            self.lines[at:at] = [heading, ""]
        self._parse()

    def set_code(self, code: str, language: str) -> None:
        assert self.block
        ticks = "`" * max(3, max(map(len, re.findall("`+", code)), default=0) + 1)
        fenced = [ticks + language, *code.split("\n"), ticks]
        if self.fence:
            self.lines[self.fence[0] : self.fence[1] + 1] = fenced
        else:
            self.lines[self.block[1] + 1 : self.block[1] + 1] = ["", *fenced]
        self._parse()

    def _parse(self) -> None:
        self.block = self._find_block()
        self.entries = self._read_entries() if self.block else {}
        self.fence = self._find_fence()
        self._title_line = self._find_title()

    def _find_block(self) -> tuple[int, int] | None:
        lines, opening = self.lines, re.compile(rf"(?i)\s*<!--\s*{self._kind}\s*")
        if lines[0].rstrip() == "---":
            start, closing = 0, "---"
        else:
            ends = (n for n, line in enumerate(lines) if opening.fullmatch(line) or line.startswith("```"))
            start, closing = next(ends, -1), "-->"
            if start < 0 or lines[start].startswith("```"):
                return None
        indented = None
        for number in range(start + 1, len(lines)):
            if lines[number].rstrip() == closing:
                return start, number
            if lines[number].strip() == closing:
                indented = number
            if lines[number].startswith("```"):
                break
        if indented:
            return start, indented
        raise Malformed(
            start + 1, "Its metadata block is never closed.", f"End it with {closing} on its own line."
        )

    def _read_entries(self) -> dict[str, FieldLines]:
        assert self.block
        numbers = range(self.block[0] + 1, self.block[1])
        first = next((self.lines[n] for n in numbers if self.lines[n].strip()[:1] not in ("", "#")), "")
        self._margin = first[: len(first) - len(first.lstrip())]
        entries: dict[str, FieldLines] = {}
        key, waiting = "", list[str]()
        for number in numbers:
            line = self.lines[number].removeprefix(self._margin)
            if not line.strip() or line[0] == "#":
                waiting.append(line)
                continue
            if field := _KEY.fullmatch(line):
                key = field[2].lower()
                if key in entries:
                    raise Malformed(number + 1, f"{key} is given twice.", "Keep one of the two.")
                entries[key] = FieldLines(number, number + 1, field[3].strip(), [])
            elif key and (line[0] in " \t-]" or key in PROSE_FIELDS):
                entries[key].rest.extend([*waiting, line])
                entries[key] = entries[key]._replace(end=number + 1)
            else:
                raise Malformed(number + 1, "This line is not a field.", "Write it as `name: value`.")
            waiting = []
        return entries

    def _find_fence(self) -> tuple[int, int] | None:
        if self._kind != "evidence":
            return None
        for start in range(self.block[1] + 1 if self.block else 0, len(self.lines)):
            line = self.lines[start]
            if self.block and line.startswith("###"):
                return None
            if opening := _FENCE.fullmatch(line):
                for end in range(start + 1, len(self.lines)):
                    closing = self.lines[end].rstrip()
                    if closing.startswith(opening[1]) and not closing.strip(opening[1][0]):
                        return start, end
                raise Malformed(
                    start + 1, "Its code is never closed.", f"End it with a line {opening[1][:20]}."
                )
        return None

    def _find_title(self) -> int | None:
        start, end = 0, self.fence[0] if self.fence else len(self.lines)
        if self.block and self.lines[0].rstrip() == "---":
            start = self.block[1] + 1
        elif self.block:
            end = self.block[0]
        headings = (n for n in range(start, end) if _HEADING.fullmatch(self.lines[n]))
        return next((n for n in headings if not self.lines[n].startswith("###")), None)


def conflict_lines(text: str) -> list[int]:
    """From 1: the lines on which git has opened or closed a merge conflict."""
    if not _CONFLICT_MARKER.search(text):
        return []
    return [n for n, line in enumerate(with_newlines(text).split("\n"), 1) if _CONFLICT_MARKER.match(line)]


def conflict_at(line: int) -> Malformed:
    return Malformed(line, "It has a merge conflict.", "Keep one side and remove the markers.")
