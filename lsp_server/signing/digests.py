"""SHA-256 digests of JSON values in their RFC 8785 form."""

import hashlib
import json
from typing import Any, Literal

import rfc8785

from lsp_server.contracts.errors import ClaimantError

DigestForm = Literal["rfc8785", "sorted_keys"]


class NotCanonical(ClaimantError, ValueError):
    """The value has no RFC 8785 form."""


def canonical(value: Any) -> bytes:
    try:
        return rfc8785.dumps(value)
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise NotCanonical(
            f"This cannot be written as canonical JSON: {cause}.",
            "Use only text, finite numbers below 2**53, booleans, null, lists and objects with text keys.",
        ) from error


def digest_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(value: Any) -> str:
    return digest_bytes(canonical(value))


def digest_form(value: Any, expected: str) -> DigestForm | None:
    """Which form of `value` has the digest `expected`, if any.

    Other writers hash Python's sorted-keys JSON, which differs from RFC 8785 on numbers such as
    `1.0` and on the order of keys beyond U+FFFF.
    """
    forms: tuple[DigestForm, ...] = ("rfc8785", "sorted_keys")
    return next((form for form in forms if _digest_in(form, value) == expected), None)


def _digest_in(form: DigestForm, value: Any) -> str | None:
    try:
        if form == "rfc8785":
            return digest(value)
        text = json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"), allow_nan=False)
        return digest_bytes(text.encode())
    except (ValueError, TypeError):
        return None
