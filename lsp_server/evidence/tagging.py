"""Suggesting tags and a type for a span."""

import re
from collections import Counter
from collections.abc import Iterable

from lsp_server.evidence.item import Item
from lsp_server.evidence.vocabulary import EvidenceType, clean_tags
from lsp_server.workspace.roles import is_test_file

_MOST_FROM_EACH = 3
_SAY_NOTHING = frozenset(
    {"src", "lib", "app", "init", "main", "index", "pkg", "internal", "utils", "evidence"}
)
_TOPICS = {
    "auth": r"auth(?!or\b)\w*|log_?in|log_?out|password|credential|permission",
    "security": r"auth(?!or\b)\w*|password|csrf|crypt|secret|saniti[sz]|escape|hmac|token",
    "database": r"select\s[^\n]{0,200}\sfrom|insert into|cursor|sql|queryset",
    "http": r"request|response|route|https?\b|endpoint",
    "concurrency": r"thread|mutex|semaphore|asyncio|\block\b|await\b",
    "errors": r"except\b|raise\b|catch\b|throw\b",
    "logging": r"logger|logging",
    "cache": r"cache",
    "todo": r"todo\b|fixme\b",
}
_CONFIGURATION_PATH = re.compile(
    r"(?i)\.(?:toml|ya?ml|ini|cfg|conf|json|env|properties)$|(?:^|/)settings\.py$"
)
_DOCUMENTATION_PATH = re.compile(r"(?i)\.(?:md|rst|txt|adoc)$")
_NAMES_A_FAULT = re.compile(
    r"(?i)\b(?:bugs?|bypass\w*|broken|crash\w*|fails?|inject\w*|leaks?|race|unescaped|unsafe|vulnerab\w+|wrong\w*)\b"
)


def suggested_tags(
    path: str, code: str, evidence_type: EvidenceType, related: Iterable[Item]
) -> tuple[str, ...]:
    """From the path, the type, the code and related items, in that order."""
    lowered = code[:50_000].lower()
    topics = [topic for topic, signs in _TOPICS.items() if re.search(rf"(?<![a-z])(?:{signs})", lowered)]
    theirs = Counter(tag for item in related for tag in item.tags)
    return clean_tags(
        [
            *path_tags(path),
            evidence_type.short_name,
            *topics[:_MOST_FROM_EACH],
            *(tag for tag, _ in theirs.most_common(_MOST_FROM_EACH)),
        ]
    )


def path_tags(path: str) -> tuple[str, ...]:
    """The words of the file's name, then of the folders nearest to it."""
    *folders, name = path.lower().split("/")
    words = re.findall(r"[^\W_]+", " ".join([name.rpartition(".")[0] or name, *reversed(folders)]))
    telling = ("test" if word == "tests" else word for word in words if word not in _SAY_NOTHING)
    return tuple(dict.fromkeys(word for word in telling if 1 < len(word) <= 30 and not word.isdigit()))[:4]


def likely_type(path: str, justification: str = "") -> EvidenceType:
    if _DOCUMENTATION_PATH.search(path):
        return EvidenceType.DOCUMENTATION
    if is_test_file(path):
        return EvidenceType.TEST_SPECIFICATION
    if _NAMES_A_FAULT.search(justification):
        return EvidenceType.BUG_INVESTIGATION
    return EvidenceType.CONFIGURATION if _CONFIGURATION_PATH.search(path) else EvidenceType.CONTEXT_DEFINITION
