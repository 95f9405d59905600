"""Providers' keys and tokens, found by Kingfisher's rules. Its online validation is never used."""

import os
import re
import threading
from contextlib import suppress
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.redaction.scans import scanned
from lsp_server.redaction.shapes import find_private_keys
from lsp_server.redaction.syntax import Range
from lsp_server.workspace.resources import user_folder

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_RUN = re.compile(r"[A-Za-z\d+/=_~-]{12,}", re.ASCII)
_WORD_WITH_DIGITS = re.compile(r"(?i:base64|b64|sha\d{1,3}|md5|utf-?\d\d?|i18n|l10n|oauth2|pbkdf2|ipv[46])")
_TO_BETWEEN_WORDS = re.compile(r"(?<![A-Za-z\d])([a-z]{3,9})2(?=[a-z]{3,9}(?![A-Za-z\d]))")
_OUR_ID = re.compile(r"(?:c|e|g|req)_[\da-f]{16}")
_LONG_NAME = re.compile(r"[A-Za-z\d]{18,}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_DIGIT_BESIDE_LETTER = re.compile(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)")
# The rules that go by a secret's surroundings, however plain it looks.
_TELLING_CONTEXT = re.compile(r"curl\s[^\n]{0,300}(?:-u|-H|--user|--header|\\\n)|kind:[ \t\"']*[Ss]ecret")
_LOADING = threading.Lock()


def may_hold_token(shown: str, whole: str) -> bool:
    """Whether `shown` has anything like a token. Most code has not, and is spared the scanner's load time."""
    return any(map(_looks_random, _RUN.findall(shown))) or _has_telling_context(whole)


@lru_cache(maxsize=64)
def _has_telling_context(text: str) -> bool:
    return ("curl" in text or "kind:" in text) and bool(_TELLING_CONTEXT.search(text))


@lru_cache(maxsize=4096)
def _looks_random(run: str) -> bool:
    if _OUR_ID.fullmatch(run):
        return False
    run = _TO_BETWEEN_WORDS.sub(r"\1_", _WORD_WITH_DIGITS.sub("_", run))
    if len(_DIGIT_BESIDE_LETTER.findall(run)) >= 2 or sum(map(str.isdigit, run)) >= 10:
        return True
    lengths = [len(piece) for piece in _PIECE.findall(run)]
    if max(lengths, default=0) >= 18 or sum(a + b <= 4 for a, b in pairwise(lengths)) >= 2:
        return True
    return not all(map(_reads_like_a_name, _LONG_NAME.findall(run)))


def _reads_like_a_name(name: str) -> bool:
    """Words are longer than the pieces of random text, and have more vowels."""
    vowels = sum(map(name.lower().count, "aeiou"))
    return 4 * len(_PIECE.findall(name)) <= len(name) <= min(4 * vowels, 36)


def find_tokens(text: str) -> list[Range]:
    return scanned("tokens", text, lambda: _search(text))


def load_scanner() -> None:
    """Ahead of its use, which reports a failure."""
    with _LOADING, suppress(ClaimantError):
        _scanner()


def _search(text: str) -> list[Range]:
    data = text.encode("utf-8", "replace")
    with _LOADING:
        scanner = _scanner()
    findings = [finding for finding in scanner.scan(data) if finding.visible]
    if findings and any(find_private_keys(text)):
        # That rule would take the header too.
        findings = [finding for finding in findings if not finding.rule_id.endswith(".private-key")]
    spans = [(finding.location["start_offset"], finding.location["end_offset"]) for finding in findings]
    code_points = {0: 0}
    for before, offset in pairwise([0, *sorted({offset for span in spans for offset in span})]):
        code_points[offset] = code_points[before] + len(data[before:offset].decode("utf-8", "ignore"))
    return [(code_points[start], code_points[end]) for start, end in spans]


@cache
def _scanner() -> "Scanner":
    try:
        from kingfisher_sdk import Rules, Scanner

        # Compiling the rules takes ten times as long as loading them. The variable is Kingfisher's own.
        folder = os.environ.get("KF_RULE_CACHE_DIR") or user_folder("cache") / "secret-rules"
        return Scanner(Rules(cache_dir=folder))
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        raise ClaimantError(
            f"The secret scanner did not load, so nothing can be exported safely: {error}.",
            "Reinstall kingfisher-secret-scanner.",
            code=ErrorCode.UNAVAILABLE,
        ) from error
