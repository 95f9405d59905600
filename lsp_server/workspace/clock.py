"""The time that goes into stored files."""

import os
from datetime import UTC, datetime

from lsp_server.contracts.errors import ClaimantError

DAY = 86_400
"""In seconds."""


def now() -> datetime:
    """The present in UTC, or the moment that `SOURCE_DATE_EPOCH` fixes."""
    fixed = os.environ.get("SOURCE_DATE_EPOCH")
    if not fixed:
        return datetime.now(UTC)
    try:
        return datetime.fromtimestamp(int(fixed), UTC)
    except (ValueError, OverflowError, OSError):
        raise ClaimantError(
            f"SOURCE_DATE_EPOCH is {fixed!r}, which is not a time.",
            "Set it to whole seconds since 1970, or unset it.",
        ) from None


def timestamp(moment: datetime | None = None) -> str:
    return (moment or now()).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
