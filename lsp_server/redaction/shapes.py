"""Secrets that need no name: key blocks, credentials in URLs, headers and commands, and random text."""

import re
from collections.abc import Iterator

from lsp_server.redaction.names import (
    ISSUED_KEY,
    WORD_WITH_DIGITS,
    Hint,
    is_secret,
    looks_random,
    looks_secret,
)
from lsp_server.redaction.syntax import LOOK_BACK, Range, Text

_KEY_HEADER = re.compile(r"-----BEGIN [A-Z\d ]{0,40}PRIVATE KEY(?: BLOCK)?-----|Private-Lines: \d+")
_KEY_FOOTER = re.compile(r"-----(?:END|BEGIN) |Private-(?:MAC|Lines):")
_KEY_MATERIAL = re.compile(r"[A-Za-z\d+/]{32,}")
_REST_OF_KEY = re.compile(r".*(?:\n.*[A-Za-z\d+/]{32}.*)*(?:\n\W*[A-Za-z\d+/]+=*\W*$)?", re.MULTILINE)
_BARE_KEY_MATERIAL = re.compile(
    r"^[ \t]*+(?P<value>(?=.*[A-Z])(?=.*[a-z])[A-Za-z\d+/]{64,76}$(?:\n[ \t]*[A-Za-z\d+/=]{4,76}$)*)",
    re.MULTILINE,
)

_WORD = r"""(?P<quote>\\?["']?)(?P<value>(?<=["'])[^"'\\\n]+|[^\s"'\\;|-][^\s"'\\;|]*)"""
_NEXT = r"""(?:[ =]|["'],\s*(?=["']))"""
_SAME_COMMAND = r"""(?:[^\n|;&]|\\\n|(?<=,)\n){0,300}?["'\s]"""
# A word in lower case that the text must have, for speed; the shape; how sure it is.
# Most are never needed, so each is compiled on first use.
_SHAPES = [
    (
        "://",
        r"""://[^\s:/"'`]{0,128}:(?!\d+[/?])(?P<value>[^\s"'`]{1,256}?)@"""
        r"""(?=[\w\[{$%][^\s@/"'`]*(?:[\s/"'`]|$))""",
        Hint.STRONG,
    ),
    ("://", r"://(?P<value>[\w-]{16,256})@", Hint.WEAK),
    ("@tcp(", r"""\w:(?P<value>[^\s"':]{1,256})@tcp\(""", Hint.STRONG),
    ("oracle", r"""oracle:\w+:\w+/(?P<value>[^\s"'@]{1,256})@""", Hint.STRONG),
    (
        "hooks",
        r"(?:hooks\.slack\.com/services/\w+/\w+|/api/webhooks/\d+)/(?P<value>[\w-]{8,})",
        Hint.WEAK,
    ),
    (
        "",
        r"""["'](?P<value>(?:key|api|sk|pat|secret|token|tok)[-_](?:[a-z]{2,4}[-_])?[\da-f]{24,})["']""",
        Hint.WEAK,
    ),
    ("/bot", r"/bot\d+:(?P<value>[\w-]{20,})", Hint.WEAK),
    ("bearer ", r"[Bb]earer (?P<value>[\w.~+/-]{8,}=*)", Hint.WEAK),
    ("basic ", r"Basic (?P<value>(?=[\w+/]*(?:[\d=]|[a-z][A-Z]))[\w+/]{8,}=*)", Hint.STRONG),
    (
        "authorization",
        r"""(?i:authorization)["'\]]{0,2}\s?[:=,]\s*b?["']?[\w-]+ """
        r"""(?P<value>[\w.~+/:!-]{6,}=*)(?=["'\\\n]|$)""",
        Hint.STRONG,
    ),
    (
        "identified ",
        rf"""(?:IDENTIFIED BY (?!PASSWORD)|(?i:identified (?:with \w+ )?by (?:password )?)"""
        rf"""(?=\\?')){_WORD}""",
        Hint.STRONG,
    ),
    (
        "password '",
        r"(?i:(?:user|role|with|login|encrypted) (?:\S+ )?password) '(?P<value>[^'\n\"]+)'",
        Hint.STRONG,
    ),
    ("mysql", rf"mysql\w*{_SAME_COMMAND}-p{_WORD}", Hint.STRONG),
    (
        " -p",
        rf"(?:sshpass|(?:docker|podman|az|oc|registry) login|mongo\w*)(?:{_SAME_COMMAND}|\s)-p ?{_WORD}",
        Hint.STRONG,
    ),
    (" -p ", rf"""(?:-u|--user(?:name)?) [\w.@-]*[A-Za-z_] -p {_WORD}""", Hint.WEAK),
    ("twine", rf"twine{_SAME_COMMAND}-p{_NEXT}{_WORD}", Hint.STRONG),
    (
        "**",
        r"""\*\*(?i:(?:\w+ )?(?:password|secret|token|api key))(?::\*\*|\*\*:) +`?(?P<value>[^\s`]+)""",
        Hint.WEAK,
    ),
    (
        " / ",
        r"""(?i:creds|credentials|login)\b[^\n/]{1,60} / `?(?P<value>[^\s`"']*[^\s`"'.,)])""",
        Hint.WEAK,
    ),
    ("sshpass", rf"""sshpass["'],\s*["']-p{_NEXT}{_WORD}""", Hint.STRONG),
    ("redis-cli", rf"redis-cli{_SAME_COMMAND}-a{_NEXT}{_WORD}", Hint.STRONG),
    ("ldap", rf"ldap(?:search|add|modify|delete|whoami){_SAME_COMMAND}-w{_NEXT}{_WORD}", Hint.STRONG),
    ("zip", rf"zip{_SAME_COMMAND}-P{_NEXT}{_WORD}", Hint.STRONG),
    ("mosquitto", rf"mosquitto_\w+{_SAME_COMMAND}-P{_NEXT}{_WORD}", Hint.STRONG),
    ("sqlcmd", rf"sqlcmd{_SAME_COMMAND}-P{_NEXT}{_WORD}", Hint.STRONG),
    (
        "curl",
        rf"""curl{_SAME_COMMAND}(?:-u|--user){_NEXT}?["']?[^\s:"']*:(?P<value>[^\s"']+)""",
        Hint.STRONG,
    ),
    ("smbclient", rf"""smbclient{_SAME_COMMAND}-U ?["']?[^\s%]+%(?P<value>[^\s"']+)""", Hint.STRONG),
    ("://", r"""://\w*:["']\s*\+\s*["'](?P<value>[^"'\n]+)["']\s*\+\s*["']@""", Hint.STRONG),
    (":%s@", r"""://%s:%s@[^\n]{0,200}?["']\s*%\s*\([^,\n]+,\s*["'](?P<value>[^"'\n]+)""", Hint.STRONG),
    ("htpasswd", rf"htpasswd -\w*b\w* \S+ \S+ {_WORD}", Hint.STRONG),
    (" pass:", r""" pass:(?P<value>[^\s"']+)""", Hint.STRONG),
    ("chpasswd", r"""echo ["']?\w+:(?P<value>[^\s"']+)["']? *\| *(?:sudo )?chpasswd""", Hint.STRONG),
    ("echo ", rf"""echo (?:-n )?{_WORD}["']? *\|[^\n]{{0,200}}(?:sudo -S|-stdin)""", Hint.STRONG),
    ("-securestring", rf"ConvertTo-SecureString (?:-String )?{_WORD}", Hint.STRONG),
    ("$", r"\$(?:2[aby]|argon2id?|apr1|[156y])\$(?P<value>[\w$./+=,]{20,})", Hint.STRONG),
    ("eyj", r"(?P<value>eyJ(?<![\w-]eyJ)[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]*)", Hint.STRONG),
    ("ia", r"(?P<value>A(?:KIA|SIA|BIA|CCA)[A-Z\d]{16})(?![A-Za-z\d])", Hint.STRONG),
]
_ISSUERS = ("akia", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "xox", "k_live_", "aiza")
_LONG_LITERAL = re.compile(r"""["']([A-Za-z\d_-]{20,128}|[A-Za-z\d+/]{28,128}={0,2})["']""")
# What people choose when they must use a capital, a digit and perhaps a sign.
_HUMAN_PASSWORD = re.compile(
    r"""["']([A-Z][a-z]{3,}(?:[A-Z][a-z]{2,})?"""
    r"""(?:[@!#$]?(?:(?:19|20)\d\d|123\d*)[a-z!@#$]{0,2}|[@!#$]\d+|\d+[@!#$]+))["']"""
)
_NOT_SECRET_NAME = re.compile(
    r"(?i)hash|digest|sha\d|md5|sum\b|id\b|public|integrity|alphabet|chars|etag|cert"
)
_SECRET_OBJECT = re.compile(r"""^kind:[ \t"']*Secret\b""", re.MULTILINE)
_DATA = re.compile(r"^(?:data|stringData):.*((?:\n(?:[ \t].*)?)*)", re.MULTILINE)
_DATA_VALUE = re.compile(
    r"""^([ \t]+)[^\s:]+:[ \t]+(?:[|>].*((?:\n\1[ \t].*)+)|["']?(.*[^\s"']))""", re.MULTILINE
)


def shaped_secrets(text: Text) -> Iterator[Range]:
    for word, shape, hint in _SHAPES:
        if word in text.lowered:
            matches = re.finditer(shape, text.text, re.ASCII)
            yield from (found.span("value") for found in matches if is_secret("", found["value"], hint))
    if any(issuer in text.lowered for issuer in _ISSUERS):
        yield from (found.span() for found in ISSUED_KEY.finditer(text.text))
    if "private" in text.lowered:
        yield from find_private_keys(text.text)
    if "kind:" in text.lowered:
        yield from _kubernetes_secrets(text.text)
    yield from (found.span(1) for found in _HUMAN_PASSWORD.finditer(text.text) if looks_secret(found[1]))
    for found in _LONG_LITERAL.finditer(text.text):
        if _is_generated(found[1]) and not _NOT_SECRET_NAME.search(text.line_before(found.start())[-60:]):
            yield found.span(1)


def _is_generated(value: str) -> bool:
    """Hex is left alone, since it is far more often a digest than a key."""
    kinds = (sum(map(is_kind, value)) for is_kind in (str.isupper, str.islower, str.isdigit))
    is_mixed = all(count >= 2 for count in kinds) and not re.search("abcde|ABCDE|12345|AAAA", value)
    return is_mixed and looks_random(WORD_WITH_DIGITS.sub("", value))


def _kubernetes_secrets(text: str) -> Iterator[Range]:
    offset = 0
    for document in text.split("\n---"):
        for data in _DATA.finditer(document) if _SECRET_OBJECT.search(document) else ():
            for entry in _DATA_VALUE.finditer(document, *data.span(1)):
                start, end = entry.span(entry.lastindex or 0)
                if is_secret("", document[start:end].strip(), Hint.STRONG):
                    yield offset + start, offset + end
        offset += len(document) + len("\n---")


def find_private_keys(text: str) -> Iterator[Range]:
    """The bodies of key blocks. Header and footer stay, so that a reader sees what was there."""
    for header in _KEY_HEADER.finditer(text):
        footer = _KEY_FOOTER.search(text, header.end())
        end = footer.start() if footer else len(text)
        first = _KEY_MATERIAL.search(text, header.end(), min(end, header.end() + LOOK_BACK))
        if first is None:
            continue
        is_closed = footer and "BEGIN" not in footer[0]
        if not is_closed and (rest := _REST_OF_KEY.match(text, first.end(), end)):
            end = rest.end()
        yield first.start(), first.start() + len(text[first.start() : end].rstrip())


def find_bare_key_material(text: str) -> list[Range]:
    """Full lines of base64, for text that has lost the surroundings that would say what they are."""
    return [match.span("value") for match in _BARE_KEY_MATERIAL.finditer(text)]
