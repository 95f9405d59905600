"""E-mail addresses, phone numbers and payment card numbers."""

import re

from lsp_server.redaction.syntax import Range

_EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}(?![\w(])")
# A bare run of digits is more often an id or a time, so a number needs a `+` or its usual grouping.
_PHONE = re.compile(
    r"(?<![\w.+-])(?:\+[1-9]\d{0,2}(?:[ .-]?\(\d{1,4}\))?(?:[ .-]?\d){6,12}"
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
    r"|0\d{1,3}[ -]\d{3,4}[ -]\d{4})(?![\w-]|\.\d)"
)
_CARD = re.compile(r"(?<![\w.-])[2-6]\d{3}(?:[ -]?\d{3,6}){2,4}(?![\w-]|\.\d)")


def find_personal_data(text: str) -> list[Range]:
    found = [match.span() for pattern in (_EMAIL, _PHONE) for match in pattern.finditer(text)]
    return found + [match.span() for match in _CARD.finditer(text) if _is_card_number(match[0])]


def _is_card_number(text: str) -> bool:
    """The Luhn check of ISO/IEC 7812-1."""
    digits = [int(character) for character in reversed(text) if character.isdigit()]
    total = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return 13 <= len(digits) <= 19 and total % 10 == 0
