"""The values of a metadata block: written as YAML, and read as their author meant them.

Every value is read as text, so `no` stays a tag and `0100` an id. A YAML library is asked only about
quoting that JSON does not cover. It would take a hundred times as long over each file, and would refuse
the colons and hashes that people type into a justification.
"""

import json
import re
import textwrap
from collections.abc import Sequence
from datetime import UTC, datetime

_BLOCK_START = re.compile(r"([|>])(?:[+-]?[1-9]?|[1-9][+-])(?:\s+#.*)?")
_QUOTED = r"""(?:"(?>[^"\\]|\\.)*+"|'(?>[^']|'')*+')"""
_WHOLLY_QUOTED = re.compile(rf"({_QUOTED})(\s+#[^\n]*)?", re.DOTALL)
_COMMENT = re.compile(r"(?:^|(?<=\s))#")
# In prose and among tags, `#42` and `#auth` are meant as text.
_SPACED_COMMENT = re.compile(r"(?:^|(?<=\s))#(?=\s|$)")
_LIST_PART = re.compile(rf"""\s*+(?:#(?=\s|$)[^\n]*|({_QUOTED})|((?>(?!\s#\s)[^,\[\]\n])++)|([\[\]])|,)""")
_PLAIN = re.compile(r"[^\W\d_](?:[^\s:#]|:(?=\S)|(?<=\S)#| (?=[^\s#]))*")
_PLAIN_IN_LIST = re.compile(r"[^\W\d_][\w./+-]*|[1-9][0-9]*(?:=\w+)?")
_YAML_WORDS = frozenset({"null", "true", "false", "yes", "no", "on", "off", "y", "n"})
_NOTHING = frozenset({"", "~", "null", "Null", "NULL"})
# What ends an HTML comment, and what YAML or an editor would not keep as it is.
_FRAGILE = re.compile(
    "(?<=--)>|(?<=--!)>|[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]"
)
_DATE_FORMATS = ("%Y/%m/%d %H:%M:%S", "%Y/%m/%d %H:%M", "%Y/%m/%d", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d",
                 "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%b %d %Y %H:%M", "%B %d %Y %H:%M",
                 "%d.%m.%Y", "%a %b %d %H:%M:%S %Y %z", "%a %b %d %H:%M:%S %Y")  # fmt: skip


def parse_text(first: str, rest: Sequence[str], *, prose: bool = False) -> str:
    """`first` follows the key's colon, and `rest` are the lines that continue it."""
    if block := _BLOCK_START.fullmatch(first):
        text = textwrap.dedent("\n".join(line for line in rest if not line.startswith("#"))).strip("\n")
        return text if block[1] == "|" else _folded(text)
    rest = [line for line in rest if not _SPACED_COMMENT.match(line.lstrip())]
    if quoted := _WHOLLY_QUOTED.fullmatch("\n".join([first, *rest]).strip()):
        try:
            return _unquoted(quoted[1])
        except ValueError:
            if prose:
                return quoted[1][1:-1]
            raise
    if first.startswith(("'", '"')) and not prose:
        raise ValueError("its quote is not closed")
    comment = (_SPACED_COMMENT if prose else _COMMENT).search(first)
    text = (first[: comment.start()] if comment else first).strip()
    if rest:
        # A line that is not indented was typed as a line of its own.
        joined = "\n".join([text, *(line.strip() for line in rest)]).strip()
        text = _folded(joined) if all(line[:1] in " \t" for line in rest) else joined
    return "" if text in _NOTHING else text


def read_list(first: str, rest: Sequence[str]) -> list[str]:
    """`[a, b]`, `a, b`, or one `- a` to a line."""
    lines = [first, *(re.sub(r"^\s*-(?:\s+|$)", "", line) for line in rest)]
    text = "\n".join(line for line in lines if not _is_comment_line(line)).strip()
    members, brackets = [], ""
    for quoted, plain, bracket in _LIST_PART.findall(text):
        if brackets == "[]" and plain.startswith("#"):
            break
        brackets += bracket
        if plain.startswith(("'", '"')):
            raise ValueError("a quote in it is not closed")
        if quoted or (plain.strip() and (brackets or plain.strip() not in _NOTHING)):
            members.append(_unquoted(quoted) if quoted else plain.strip())
    if brackets not in ("", "[]"):
        raise ValueError("its brackets do not match: write it as [a, b]")
    return members


def read_time(text: str) -> datetime:
    """A time without a zone is in UTC."""
    text = re.sub(r"(?i)\s*\b(?:UTC|GMT)\b", "", text[:80]).replace(",", "").strip()
    try:
        moment = _parsed_time(text)
        return moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment.astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise ValueError(f"{text[:40]!r} is not a time: write it as 2025-01-16T14:30:00Z") from None


def comments_in(first: str, rest: Sequence[str], *, prose: bool) -> list[str]:
    """The comments among a value's lines, which must outlive the value."""
    if _BLOCK_START.fullmatch(first):
        rest = [line for line in rest if line.startswith("#")]
    found = []
    for line in (first, *rest):
        bare = re.sub(rf"(?<![^\s\[,]){_QUOTED}", lambda quoted: "x" * len(quoted[0]), line)
        closed = 0 if prose else bare.rfind("]") + 1
        pattern = _SPACED_COMMENT if prose or ("[" in bare and not closed) else _COMMENT
        if comment := pattern.search(bare, closed):
            found.append(line[comment.start() :].rstrip())
    return found


def write_text(text: str) -> str:
    if _FRAGILE.search(text):
        return write_json(text)
    if _PLAIN.fullmatch(text) and text.lower() not in _YAML_WORDS:
        return text
    lines = text.split("\n")
    if len(lines) > 1 and text == text.strip() and all(line == line.rstrip() for line in lines):
        return "\n".join(["|-", *(f"  {line}" if line else "" for line in lines)])
    return write_json(text)


def write_list(members: Sequence[str]) -> str:
    def is_plain(member: str) -> bool:
        return bool(_PLAIN_IN_LIST.fullmatch(member)) and member.lower() not in _YAML_WORDS

    return f"[{', '.join(member if is_plain(member) else write_json(member) for member in members)}]"


def write_json(value: object) -> str:
    return _FRAGILE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def _is_comment_line(line: str) -> bool:
    return bool(_SPACED_COMMENT.match(line.lstrip()))


def _folded(text: str) -> str:
    return "\n".join(paragraph.replace("\n", " ") for paragraph in text.split("\n\n"))


def _unquoted(quoted: str) -> str:
    if quoted[0] == "'" and "\n" not in quoted:
        return quoted[1:-1].replace("''", "'")
    try:
        text = json.loads(quoted)
    except ValueError:
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        try:
            text = YAML(typ="safe", pure=True).load(quoted)
        except (YAMLError, ValueError, OverflowError):
            raise ValueError("it has an escape that YAML does not know: use single quotes") from None
    return str(text).encode("utf-8", "replace").decode()


def _parsed_time(text: str) -> datetime:
    if re.fullmatch(r"[0-9]{9,11}(?:\.[0-9]+)?", text):
        return datetime.fromtimestamp(float(text), UTC)
    try:
        return datetime.fromisoformat(re.sub(r" (?=[+-]\d|Z$)", "", text.upper()))
    except ValueError:
        for spelling in _DATE_FORMATS:
            try:
                return datetime.strptime(text, spelling)
            except ValueError:
                continue
    from email.utils import parsedate_to_datetime

    return parsedate_to_datetime(text)
