"""Secrets that their place in a call gives away, as in `smtp.login(user, ...)`."""

import re
from collections.abc import Iterator
from functools import lru_cache

from lsp_server.redaction.names import Hint, hint_of
from lsp_server.redaction.syntax import Range, Text
from lsp_server.redaction.values import keyword_of, secrets_of

_ANY = range(8)
# The end of a callee's name, in lower case and without `_`; the places of its secrets; how sure that is.
_CALLEES: list[tuple[str, range | tuple[int, ...], Hint]] = [
    (r"log[io]n|signin|authenticate|authpassword|(?:basic|digest|ntlm|proxy)(?:auth\w*)", (1,), Hint.STRONG),
    (
        r"(?:plain|network|password|basic\w*)credentials?|passwordauthentication|simplebinds?|binds|usernamepwset",
        (1,),
        Hint.STRONG,
    ),
    (r"jwt\.(?:en|de)code|jwt\.(?:sign|verify)|checkpasswordhash|createhmac|pbkdf2hmac", (1,), Hint.STRONG),
    (r"oauthhandler|setaccesstoken|aws4auth|s3connection", (1,), Hint.STRONG),
    (r"\bftp(?:tls)?|create(?:super)?user|getconnection|mysqli?(?:connect)?|\bpdo", (2,), Hint.STRONG),
    (
        r"(?:mysql\w*|mssql|mariadb)\.connect|url\.create|keyring\.setpassword|clientsecretcredential|loadcertchain",
        (2,),
        Hint.STRONG,
    ),
    (r"addpassword|ssh\w*\.connect", (3,), Hint.STRONG),
    (r"oauth1(?:session)?", (1, 3), Hint.STRONG),
    (
        r"(?<!keyring\.)(?:set|check|make|hash|with)(?:password|pw)|generatepasswordhash|setpwd|\.pass",
        (0,),
        Hint.STRONG,
    ),
    (
        r"fernet|(?:hmac|aes|des3?|blowfish|arc4)\.new|aesgcm|urlsafe\w*serializer|signer|secretstr",
        (0,),
        Hint.STRONG,
    ),
    (
        r"(?:set|with)(?:apikey|secret\w*)|bestavailableencryption|totp|secretkeyspec|bcrypt\.hash",
        (0,),
        Hint.STRONG,
    ),
    (
        r"connect|connection|redis|github|sendline|sendkeys|client|auth|credentials?|log[io]n|comparedigest|timecompare|strcmp|password|token|(?:en|de)crypt|\bsign|bot",
        _ANY,
        Hint.WEAK,
    ),
]
_PATTERNS = [(re.compile(rf"(?:{names})$"), places, hint) for names, places, hint in _CALLEES]
# Read backwards, from the bracket of a call that has arguments.
_CALLEE_REVERSED = re.compile(r"\((?<!\)\()(\w{2,40}+(?:\.\w{0,40}+)?)(?! fed)")
_COMPARES = re.compile(r"compare_digest$|constant_time_compare$|safe_str_cmp$")
_DEFINITION = re.compile(r"def (\w+)\(")
_CLASS = re.compile(r"class (\w+)")


def secret_arguments(text: Text) -> Iterator[Range]:
    own = _own_callees(text)
    for found in _CALLEE_REVERSED.finditer(text.text[::-1]):
        callee = found[1][::-1]
        places = _places(callee) | own.get(callee.rpartition(".")[2], {}) if own else _places(callee)
        if not places:
            continue
        start = len(text.text) - found.start()
        quoted = text.quoted_around(start - 1)
        arguments = text.arguments_at(start, quoted[1] if quoted else None)
        if _COMPARES.search(callee) and any(hint_of(token.word) for each in arguments for token in each):
            places = dict.fromkeys((0, 1), Hint.STRONG)
        for index, (keyword, value) in enumerate(map(keyword_of, arguments)):
            if not keyword and index in places:
                yield from secrets_of(text.resolved(value), "", places[index])


@lru_cache(maxsize=1 << 14)
def _places(callee: str) -> dict[int, Hint]:
    name = callee.lower().replace("_", "")
    matching = [(places, hint) for pattern, places, hint in _PATTERNS if pattern.search(name)]
    # Where the secret's place is known, what comes before it is a user or a host.
    first = min((places[0] for places, hint in matching if hint is Hint.STRONG), default=0)
    return {place: hint for places, hint in reversed(matching) for place in places if place >= first}


def _own_callees(text: Text) -> dict[str, dict[int, Hint]]:
    """The functions and classes of this file that have a parameter named like a password."""
    own = {}
    for found in _DEFINITION.finditer(text.text):
        head = text.lowered[found.end() : found.end() + 300].partition(":\n")[0]
        if not any(stem in head for stem in ("pass", "pw", "secret", "_key", "_token")):
            continue
        names = [parameter[0].text for parameter in text.arguments_at(found.end())]
        names = [name for name in names if name not in ("self", "cls", "/")]
        names = names[: names.index("*")] if "*" in names else names
        if places := {at: Hint.STRONG for at, name in enumerate(names) if hint_of(name) is Hint.STRONG}:
            owner = _CLASS.match(text.text, max(text.text.rfind("class ", 0, found.start()), 0))
            own[owner[1] if owner and found[1] == "__init__" else found[1]] = places
    return own
