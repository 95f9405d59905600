"""What a name says about the value beside it, and what a value's own shape says."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from lsp_server.redaction.syntax import Range


class Hint(IntEnum):
    NONE = 0
    WEAK = 1
    """Often a secret, as a `key` is: the value must look like one too."""
    STRONG = 2
    """A secret, as a `password` is, unless the value is a placeholder or a label."""


class Name(NamedTuple):
    """One that gives a hint, where it stands in a text."""

    text: str
    start: int
    end: int
    hint: Hint
    before: str
    """Its line, up to it."""

    def if_sure(self, is_sure: bool) -> "Name":
        return self if is_sure else self._replace(hint=Hint.WEAK)

    def secret_at(self, text: str, span: Range) -> Iterator[Range]:
        if is_secret(self.text, text[slice(*span)], self.hint):
            yield span


STEMS = (
    *("pass", "pw", "psw", "psk", "secret", "token", "key", "cred", "auth", "salt", "pepper", "pin", "otp"),
    *("cookie", "sig", "bearer", "jwt", "pat", "dsn", "appid", "app_id", "api_hash", "session", "mnemonic"),
    *("seed", "users", "login"),
)
"""Every name that gives a hint has one of these, and they are many times faster to look for."""

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[^A-Za-z]+")
_KEY_KINDS = (
    "secret|api|access|private|priv|signing|sign|encryption|encrypt|enc|crypto|cipher|auth|account|master|jwt"
    "|app|application|license|licence|client|consumer|hmac|aes|fernet|shared|preshared|subscription|webhook"
    "|deploy|admin|service|activation|recovery|unseal"
)
_OWNERS = "db|root|bind|admin|user|require|store|key|ssh|smtp|mail|ftp|ldap|sql|mysql|pg|redis|proxy"
_STRONG = re.compile(
    r"_(?:[a-z]*(?:password|passwd|passphrase|secret)s?|passcode|passwort|pass_(?:word|phrase|code)|pswd|psw"
    rf"|pword|psk|(?:{_OWNERS})?(?:pass|pw|pwd)|(?:{_KEY_KINDS})_?keys?|masterauth|mnemonic|seed_phrase"
    r"|(?:api|auth|access|refresh|bearer|bot|oauth|session|secret|private|admin)_?token)(?=_)"
)
_WEAK = re.compile(
    r"_(?:[a-z]*tokens?|keys?|credentials?|creds?|auth|authorization|salt|pepper|pin|t?otp|cookies?|sig"
    r"|signature|bearer|jwt|pat|dsn|app_?id|api_hash|session|session_?id|users|logins?)(?=_)"
)
# After the secret's word these still name the secret itself, as in `PASSWORD_PROD`.
_VARIANTS = re.compile(
    r"(?:_(?:prod|production|live|dev|development|test|testing|stag(?:e|ing)|qa|uat|local|old|new|default"
    r"|admin|root|db|value|val|str|string|text|plain|plaintext|raw|bytes|hex|b|base|data|key|confirm"
    r"|confirmation|primary|secondary|backup|fallbacks?|v|ro|rw|eu|us))*_"
)
# And these name something about it, as in `password_field`.
_ATTRIBUTES = re.compile(
    r"_(?:field|name|label|title|prompt|help|hint|message|msg|error|description|url|uri|endpoint|path|file"
    r"|filename|dir|env|var|header|param|attr|column|type|kind|class|format|regex|re|pattern|template|length"
    r"|len|size|min|max|count|timeout|ttl|expiry|expires|lifetime|algorithm|alg|method|mode|policy|backend"
    r"|hasher|validator|prefix|suffix|char|arn|ref|version|command|id|host|user|username|model)s?_$"
)

_PLACEHOLDER = re.compile(
    r"\s*|\{[\w.\[\]!:()'\"]*\}|\{[{%].*[}%]\}|%(?:\(\w+\))?[sdr]|%\w+%|\$[A-Z_][A-Z\d_]*|[$#]\{.*\}|\$\(.*"
    r"|<.*>|[?*.•-]+|[xX]{3,}|\$\d|(?i:true|false|null|none|nil|yes|no|on|off|undefined|\[?redacted\]?)|[\W_]{1,3}",
    re.DOTALL,
)
_PROSE = re.compile(
    r"(?i:(?:^|\s)(?:pass(?:word|phrase)s?|secrets?|tokens?|keys?|credentials?|the|to|of|for|not|be|your|must"
    r"|please|required|invalid)\b)|[a-z][.:?]\s*$|^\s"
)
_VARIABLE = re.compile(r"[A-Z]+(?:_[A-Z]+)+")
_NO_SECRET = re.compile(
    r"\s|^\.{0,2}/[\w.-]+(?:/|$)|^~/|://|\{.*\}|%[s(]|\\[dwsbx]|\(\?|a-z|0-9|^#[\da-fA-F]{3,8}$|^[\w.+-]+@[\w-]+\.[a-z.]+$"
    r"|^[A-Za-z_]\w*(?:\.[A-Za-z_]\w{0,23})+$|^[\w./-]+\.[a-z]{2,4}$|^v?\d+(?:\.\d+)+|^\d{4}-\d\d-\d\d|^[<-]"
)
_NUMBERED_NAME = re.compile(
    r"[A-Za-z]+\d?|_*(?:[A-Za-z]+\d?)?(?:[_:./|-]+(?:[A-Za-z]+(?:\d{1,2}|2[a-z]+)?|\d{1,2}[A-Z]?))+_*"
)
WORD_WITH_DIGITS = re.compile(
    r"(?i:base(?:16|32|64|85)|b64|sha-?\d{1,3}|md5|utf-?\d\d?|i18n|l10n|oauth2|pbkdf2|ipv[46]|x509|pkcs\d+"
    r"|(?:aes|rsa|u?int|float|secp|nistp|curve|cp|iso|rfc|crc)-?\d{2,5})"
    # These also end ordinary words, as in `Roses123`.
    r"|(?<![A-Za-z](?=[a-z]))(?i:[hre]s|ed|win)-?\d{2,5}"
)
_CHOSEN = re.compile(r"(?=.*[a-z])(?:(?=.*[A-Z])|(?=.*\d\d))[A-Za-z][A-Za-z_-]{5,}\d+")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")

ISSUED_KEY = re.compile(
    r"\b(?:AKIA[0-9A-Z]{16}|gh[pousr]_\w{36}|github_pat_\w{40,}|xox[baprs]-[\w-]{20,}|[sr]k_live_\w{16,}"
    r"|AIza[\w-]{35})"
)
_NOT_CLAIMED = re.compile(
    r"\s\w+\s|^\W*$|^[<{$%/]|[{}]|%[s(]|^(.)\1*$|^\w+://|^_|^[A-Z]+(_[A-Z]+)+$|^[a-z_]+(\.\w+){2,}$"
)
_CLAIMED_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[-. ]")
SHORTEST_CLAIMED = 4


def is_claimed(name: str, value: str, endings: tuple[str, ...]) -> bool:
    """The rule behind `hardcoded_secret` claims. `endings` are secrets' names, each after a `_`."""
    word = f"_{_CLAIMED_WORD_BREAK.sub('_', name).lower()}"
    if len(value) < SHORTEST_CLAIMED or not word.endswith(endings):
        return False
    is_label = f"_{value.lower().replace('-', '_')}".endswith((*endings, word)) or value.lower() in word
    return not is_label and not _NOT_CLAIMED.search(value)


@lru_cache(maxsize=1 << 14)
def hint_of(name: str) -> Hint:
    words = words_of(name)
    if any(_VARIANTS.fullmatch(words, found.end()) for found in _STRONG.finditer(words)):
        return Hint.STRONG
    if _ATTRIBUTES.search(words) and not words.endswith(
        ("_session_id_", "_secret_id_", "_app_id_", "_private_key_id_", "_users_")
    ):
        return Hint.NONE
    if _STRONG.search(words):
        return Hint.WEAK
    last = [found.end() for found in _WEAK.finditer(words)][-1:]
    return Hint.WEAK if last and words.count("_", last[0]) <= 2 else Hint.NONE


def is_secret(name: str, value: str, hint: Hint) -> bool:
    """Whether `value` must be hidden, given the hint of its name or its place."""
    if hint is Hint.STRONG and not (is_placeholder(value) or _is_label(name, value)):
        return True
    return bool(hint) and (
        looks_secret(value) or _is_surely_chosen(value) or _suits_its_name(words_of(name), value)
    )


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(value))


def looks_secret(value: str) -> bool:
    """Whether it reads like a password or a key, and not like a word, a name, a path or a pattern."""
    if len(value) < 6 or _NO_SECRET.search(value) or is_placeholder(value):
        return False
    rest = WORD_WITH_DIGITS.sub("x", value)
    if looks_random(rest) or (rest.isdigit() and len(rest) >= 10):
        return True
    has_more = re.search(r"\d|[A-Za-z](?:[!@#$^&]+[A-Za-z]|[!$]$)", rest)
    return bool(has_more and re.search(r"[^\W\d_]", rest)) and not _NUMBERED_NAME.fullmatch(rest)


def looks_chosen(value: str) -> bool:
    """Whether it is words and a number, as people make passwords. Some names are too."""
    rest = WORD_WITH_DIGITS.sub("x", value)
    return bool(_CHOSEN.fullmatch(rest)) and not hint_of(value)


def looks_random(value: str) -> bool:
    """Words are longer than the pieces of random text, and have more vowels."""
    lengths = [len(piece) for piece in _PIECE.findall(value)]
    if sum(lengths) < 12:
        return False
    if len(lengths) == 1:
        return 4 * sum(map(value.lower().count, "aeiou")) < len(value) >= 16 and len(set(value)) > 8
    return sum(a + b <= 5 for a, b in pairwise(lengths)) * 2 >= len(lengths) >= 5


def _is_surely_chosen(value: str) -> bool:
    """With a user before it, perhaps. Few names have a capital inside and a number that stands apart."""
    password = re.sub(r"^\w+:", "", value)
    is_unlike_a_name = re.search(r"[a-z][_-]?[A-Z][a-z].*(?:[_-]\d|\d\d)$", password)
    return bool(is_unlike_a_name) and looks_chosen(password)


def words_of(name: str) -> str:
    """In lower case, each between two `_`."""
    return "_" + "".join(f"{word.lower()}_" for word in _WORD_BREAK.split(name) if word)


def _is_label(name: str, value: str) -> bool:
    words = words_of(name)
    if words_of(value) == words and not re.search(r"[^A-Za-z_ -]", value):
        return True
    if _VARIABLE.fullmatch(value) or (
        words.endswith(("_pwd_", "_key_")) and value.startswith(("/", "~/", "./"))
    ):
        return bool(hint_of(value)) if value.isupper() else not looks_random(value)
    return (
        " " in value and bool(_PROSE.search(value.strip("\n"))) and not any(map(looks_secret, value.split()))
    )


def _suits_its_name(words: str, value: str) -> bool:
    if words.endswith(("_pin_", "_pin_code_", "_otp_")):
        return value.isdigit() and len(value) >= 4
    # A passphrase of plain words.
    is_phrase = bool(re.fullmatch(r"[a-z]{2,}(?:-[a-z]+){2,}-(?:[a-z]+|\d{2,})", value)) and words.count(
        "_"
    ) in (3, 4)
    return is_phrase and words.endswith(("_key_", "_token_", "_salt_", "_pepper_"))
