"""Secrets that their surroundings give away: key blocks, passwords and credentials in URLs.

Scanners look for the formats of known providers and miss these. Code that only handles a password,
such as the query of an SQL injection, must stay readable.
"""

import re
from collections.abc import Iterator

Range = tuple[int, int]
"""Code point offsets: the first, and one past the last."""

_NAMES = (
    r"pass(?:word|wd|phrase)|pwd|(?<=_)pass|secret|token|credentials?"
    r"|(?:secret|api|access|private|signing|encryption|auth|account|master)[_-]?key(?:_base)?"
)
SECRET_NAME = re.compile(rf"(?=[acemps_t])(?P<word>{_NAMES})\d*(?![a-z\d_-])", re.IGNORECASE | re.ASCII)
# Every name has one of these, and they are many times faster to look for.
_STEMS = re.compile(rb"pass|pwd|secret|token|credential|key")
_LONGEST_NAME = 24

_ASSIGNS = re.compile(
    r"""["']?\]?[ \t]*(?::[ \t]*[\w.\[\]| ]{1,40}?[ \t]*=|[=!]==?|=>|:=|[=:])[ \t]*(?:\(\s*|\\\n\s*)?"""
)
_SECOND_ARGUMENT = re.compile(r"""["'],\s*(?:default[ \t]*=[ \t]*)?|["']\)[ \t]+or[ \t]+""")
_LOOKS_UP = re.compile(r"""(?:get|getenv|setdefault|env|config|define)\(\s*["'][\w.-]*$""")
_SETS_PASSWORD = re.compile(r"(?:set|check|make)_?$", re.IGNORECASE)
LITERAL = re.compile(
    r"""(?i:[bru]{0,2})(?:(?P<long>\"{3}|'{3})(?P<text>[\s\S]{0,8192}?)(?P=long)"""
    r"""|(?P<quote>["'`])(?P<line>(?:\\.|(?!(?P=quote))[^\\\n]){0,8192}+)(?P=quote))"""
)
_NEXT_LITERAL = re.compile(r"[ \t]*(?:\\?\n[ \t]+)?")
_PLACEHOLDER = re.compile(
    r"\s*|\{.*\}|%(?:\(\w+\))?[sdr]|\$\{?[A-Za-z_]\w*\}?|\$\{.*\}|\$\(.*|<.*>|[?*.]+|[:@]\w+|\$\d"
    r"|(?i:true|false|null|none|yes|no|~)|[!&]\w+.*"
)
_BARE_VALUE = re.compile(r"""=(?P<value>(?:[^\s"'`&;,(){}\\=]++=*+){1,4})(?![^\s"'`&;\\])""")
_ENVIRONMENT_LINE = re.compile(r"(?:^|\s)(?:[A-Z][A-Z\d_]*|--[a-z-]+)$")
_CONFIG_VALUE = re.compile(r"""[ \t]*[:=][ \t]*(?P<value>[^\s"'#\[](?:[^\n#]|(?<!\s)#)*)""")
_BLOCK_SCALAR = re.compile(r":[ \t]*[|>][-+]?[ \t]*\n(?P<indent>[ \t]+)(?P<value>.*(?:\n(?P=indent).*)*)")
_ELEMENT_TEXT = re.compile(r""">(?P<value>[^<>\n]+)</|["'] value=["'](?P<attribute>[^"'\n]+)["']\s*/>""")

_KEY_HEADER = re.compile(r"-----BEGIN [A-Z\d ]{0,40}PRIVATE KEY(?: BLOCK)?-----|Private-Lines: \d+")
_KEY_FOOTER = re.compile(r"-----(?:END|BEGIN) |Private-(?:MAC|Lines):")
_KEY_MATERIAL = re.compile(r"[A-Za-z\d+/]{32,}")
_REST_OF_KEY = re.compile(r".*(?:\n.*[A-Za-z\d+/]{32}.*)*(?:\n\W*[A-Za-z\d+/]+=*\W*$)?", re.MULTILINE)
_BARE_KEY_MATERIAL = re.compile(
    r"^[ \t]*+(?P<value>(?=.*[A-Z])(?=.*[a-z])[A-Za-z\d+/]{64,76}$(?:\n[ \t]*[A-Za-z\d+/=]{4,76}$)*)",
    re.MULTILINE,
)
_FIXED_SHAPES = (
    re.compile(r"""://[^\s:/@"'`]{0,128}:(?P<value>[^\s/"'`]{1,256})@(?=[\w\[{$%])"""),
    re.compile(r"(?P<value>A(?:KIA|SIA|BIA|CCA)[A-Z\d]{16})(?![A-Za-z\d])"),
    re.compile(r"B(?:earer|asic) (?P<value>(?=[\w.~+/-]*[\d=])[\w.~+/-]{8,}=*)", re.ASCII),
)
_LOOK_BACK = 400


def find_credentials(text: str, *, is_config: bool = False) -> list[Range]:
    """`is_config` says that values may stand without quotes, as in YAML or INI."""
    found = [
        match.span("value")
        for shape in _FIXED_SHAPES
        for match in shape.finditer(text)
        if not _PLACEHOLDER.fullmatch(match["value"])
    ]
    position = 0
    for stem in _STEMS.finditer(text.encode("ascii", "replace").lower()):
        reach = max(position, stem.start() - _LONGEST_NAME), stem.start() + _LONGEST_NAME
        name = SECRET_NAME.search(text, *reach) if position <= stem.start() else None
        # One that ends where the search did is cut short, and is found again from its own stem.
        if name is None or name.end() == reach[1] or name.start() > stem.start():
            continue
        position = name.end()
        for start, end in _values_of(name, is_config):
            is_secret = _is_secret(name["word"].lower(), text[start:end])
            found += [(start, end)] * is_secret
            # A short value that is no secret may still hold one. Searching a long one again is quadratic.
            if is_secret or end - start > _LOOK_BACK:
                position = end
    return [*found, *find_private_keys(text)]


def find_private_keys(text: str) -> Iterator[Range]:
    """The bodies of key blocks. Header and footer stay, so that a reader sees what was there."""
    for header in _KEY_HEADER.finditer(text):
        footer = _KEY_FOOTER.search(text, header.end())
        end = footer.start() if footer else len(text)
        first = _KEY_MATERIAL.search(text, header.end(), min(end, header.end() + _LOOK_BACK))
        if first is None:
            continue
        is_closed = footer and "BEGIN" not in footer[0]
        if not is_closed and (rest := _REST_OF_KEY.match(text, first.end(), end)):
            end = rest.end()
        yield first.start(), first.start() + len(text[first.start() : end].rstrip())


def find_bare_key_material(text: str) -> list[Range]:
    """Full lines of base64, for text that has lost the surroundings that would say what they are."""
    return [match.span("value") for match in _BARE_KEY_MATERIAL.finditer(text)]


def content_of(literal: re.Match[str]) -> Range:
    return literal.span("text" if literal["long"] else "line")


def _values_of(name: re.Match[str], is_config: bool) -> Iterator[Range]:
    text, after = name.string, name.end()
    before = text[max(0, name.start() - _LOOK_BACK) : name.start()].rpartition("\n")[2]
    link = _ASSIGNS.match(text, after)
    if not link and _LOOKS_UP.search(before):
        link = _SECOND_ARGUMENT.match(text, after)
    start = link.end() if link else after + 1 if text[after : after + 1] == "(" else None
    if not link and not _SETS_PASSWORD.search(before):
        start = None
    if start is not None and (literal := LITERAL.match(text, start)):
        if not _ends_a_string(literal, before + text[name.start() : start]):
            yield from _adjacent_literals(literal)
    elif is_config and (value := _BLOCK_SCALAR.match(text, after) or _CONFIG_VALUE.match(text, after)):
        yield value.start("value"), value.start("value") + len(value["value"].rstrip())
    elif bare := _BARE_VALUE.match(text, after):
        if before.count('"') % 2 or before.count("'") % 2 or _ENVIRONMENT_LINE.search(before + name[0]):
            yield bare.span("value")
    elif "<" in before and (element := _ELEMENT_TEXT.match(text, after)):
        yield element.span("value" if element["value"] else "attribute")


def _ends_a_string(literal: re.Match[str], line_before: str) -> bool:
    """Whether the quote closes the string that the name is in, as in `"... password='" + given`."""
    content = literal["line"] or ""
    if content[:1] in ("'", '"') and line_before.count(content[0]) % 2:
        return True
    is_open = bool(literal["quote"]) and line_before.count(literal["quote"]) % 2 == 1
    return is_open and content[:1] in " +,)%.]};"


def _adjacent_literals(first: re.Match[str]) -> Iterator[Range]:
    literal: re.Match[str] | None = first
    while literal:
        yield content_of(literal)
        gap = _NEXT_LITERAL.match(first.string, literal.end())
        literal = LITERAL.match(first.string, gap.end()) if gap else None


def _is_secret(word: str, value: str) -> bool:
    if _PLACEHOLDER.fullmatch(value):
        return False
    if " " in value and word in value.lower():
        return False  # A label or a message, such as "Enter your password".
    if word in ("token", "pwd", "credential", "credentials"):
        # Parsers have tokens, shells a working directory, and `fetch` a credentials mode.
        is_path = word == "pwd" and value.startswith("/")
        return not is_path and " " not in value and len(value) >= 6 and bool(re.search(r"\d|\w{16}", value))
    return True
