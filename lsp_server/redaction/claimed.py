"""What exactly a claim of a hard-coded secret is about. Tools mark a value, an assignment or a whole line."""

import re
from collections.abc import Iterator

from lsp_server.contracts.claims import Claim, Location
from lsp_server.contracts.submissions import OutsideClaim
from lsp_server.redaction.files import File
from lsp_server.redaction.names import hint_of, is_placeholder, looks_secret
from lsp_server.redaction.syntax import LITERAL, Range, Syntax, content_of
from lsp_server.workspace.masks import MASK

_CWES = frozenset({259, 260, 321, 798, 1392, 1393})
_IS_KEY = re.compile(r"\s*(?::|=>|\]\s*=)")
_NAME_FIRST = re.compile(
    r"""[\s#-]*(?:(?:export|ENV|ARG) +)?["']?[\w.-]+["']?[ \t]*(?:=(?!=*\s*$)|:(?=\s))\s*|\s*<[^<>]*>"""
)
_BARE_VALUE = re.compile(r"\S(?:.*?\S)??(?=\s+#|</|\s*$)")
_WORD = re.compile(r"""[^\s"'`<>]*""")
_QUOTED = re.compile(r"""(?<!\w)(["'`])(.+?)\1(?!\w)""", re.DOTALL)
_PROSE_WORD = re.compile(r"""[^\s"'`]*[^\s"'`.,;:)]""")


def is_about_a_secret(claim: Claim | OutsideClaim) -> bool:
    return is_secret_type(claim.type, claim.cwe)


def is_secret_type(claim_type: str, cwe: int | None) -> bool:
    return claim_type == "hardcoded_secret" or cwe in _CWES


def claimed_secrets(file: File, place: Location) -> list[Range]:
    """The claim is taken at its word, however harmless the value looks."""
    if not place.start_line:
        return []
    low, high = file.span(place.start_line, max(place.end_line, place.start_line))
    start = min(file.offset(place.start_line, place.start_col), high)
    end = min(file.offset(place.end_line, place.end_col), high) if place.end_col else high
    literals = [
        content_of(literal)
        for literal in LITERAL.finditer(file.text, low, high)
        if literal.start() < end and literal.end() > start and not _is_a_name(literal)
    ]
    if known := file.credentials_between(start, end):
        apart = [span for span in literals if not file.credentials_between(*span)]
        return known + [span for span in apart if looks_secret(file.text[slice(*span)])]
    if not literals and file.syntax is Syntax.CODE:
        return [span for span in bare_values(file.text, start, end) if _holds_secret_word(file.text, span)]
    spans = literals or bare_values(file.text, start, end)
    return [span for span in spans if not is_placeholder(file.text[slice(*span)])]


def without_quoted_secret(message: str, names: str = "") -> str:
    """A message about a secret may quote it, and the code may be gone that would tell which word it is.

    The words of `names`, such as the rule and the file, are no secret.
    """

    def quoted(found: re.Match[str]) -> str:
        is_name = re.fullmatch(r"[A-Za-z_]+", found[2]) and hint_of(found[2]) and _names_one(found)
        return found[0] if is_name else f"{found[1]}{MASK}{found[1]}"

    def word(found: re.Match[str]) -> str:
        return MASK if looks_secret(found[0]) and found[0] not in names else found[0]

    return _PROSE_WORD.sub(word, _QUOTED.sub(quoted, message))


def _names_one(quoted: re.Match[str]) -> bool:
    """Bandit's `password: 'my_password'` quotes the value, and Ruff's `assigned to: "password"` the name."""
    return not quoted.string[: quoted.start()].rstrip().endswith(("password:", "secret:", "="))


def _is_a_name(literal: re.Match[str]) -> bool:
    content = literal.string[slice(*content_of(literal))]
    is_variable = bool(
        re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", content)
        or (content.isalpha() and content.isupper() and hint_of(content))
    )
    before = literal.string[max(literal.start() - 80, 0) : literal.start()].rstrip(" \t")
    is_key = before[-1:] in ("", "\n", "{", ",", "(", "[") and _IS_KEY.match(literal.string, literal.end())
    return is_variable or (bool(is_key) and not looks_secret(content))


def _holds_secret_word(text: str, span: Range) -> bool:
    return any(map(looks_secret, re.findall(r"[^\s()\[\],]+", text[slice(*span)])))


def bare_values(text: str, start: int, end: int) -> Iterator[Range]:
    # Tools disagree on whether a column counts from 0 or 1, so a word that is cut is taken whole.
    line_start = text.rfind("\n", 0, start) + 1
    before, after = _WORD.match(text[line_start:start][::-1]), _WORD.match(text, end)
    start, end = start - len(before[0]) if before else start, after.end() if after else end
    for line in text[start:end].split("\n"):
        name = _NAME_FIRST.match(line)
        if value := _BARE_VALUE.search(line, name.end() if name else 0):
            yield start + value.start(), start + value.end()
        start += len(line) + 1
