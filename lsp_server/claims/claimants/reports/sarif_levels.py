"""How severe a SARIF result is."""

import re
from collections.abc import Mapping
from typing import Any

from lsp_server.contracts.grades import Severity

# The standard's four levels come first. The rest are what tools write in their place.
_WORDS = {
    "error": Severity.HIGH,
    "warning": Severity.MEDIUM,
    "note": Severity.LOW,
    "none": Severity.INFO,
    **{severity.value: severity for severity in Severity},
    **dict.fromkeys(("blocker", "fatal"), Severity.CRITICAL),
    **dict.fromkeys(("warn", "moderate"), Severity.MEDIUM),
    **dict.fromkeys(("notice", "recommendation"), Severity.LOW),
    **dict.fromkeys(("information", "informational", "hint"), Severity.INFO),
}
_SCORES = ((9.0, Severity.CRITICAL), (7.0, Severity.HIGH), (4.0, Severity.MEDIUM), (0.1, Severity.LOW))


def severity_of_level(level: str) -> Severity | None:
    return _WORDS.get(level.strip().lower())


def stated_severity(properties: Mapping[str, Any] | None) -> Severity | None:
    """What a result's or a rule's properties say. A score of 0 says nothing, as GitHub reads it."""
    for key in ("severity", "security-severity"):
        stated = str((properties or {}).get(key)).strip().lower()
        if stated in list(Severity):
            return Severity(stated)
        if re.fullmatch(r"[0-9]{1,2}(\.[0-9]+)?", stated) and float(stated):
            return next((grade for floor, grade in _SCORES if float(stated) >= floor), Severity.INFO)
    return None
