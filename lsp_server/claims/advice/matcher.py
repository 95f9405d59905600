"""The one matcher. It knows no domain: a context is any JSON object."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from unicodedata import normalize

from lsp_server.claims.advice.policy import Condition, Policy, Rule

_ABSENT = object()


class Match(NamedTuple):
    policy: Policy
    rule: Rule


def matches(policies: Sequence[Policy], context: Mapping[str, Any]) -> Iterator[Match]:
    """Every rule whose conditions all hold, from top to bottom. The first one wins."""
    for policy in policies:
        for rule in policy.advice_table:
            if all(holds(condition, _read(policy, key, context)) for key, condition in rule.when.items()):
                yield Match(policy, rule)


def holds(condition: Condition, value: Any) -> bool:
    """A table means "all equal". A list means "all present" in a list, and otherwise "one of"."""
    if isinstance(condition, dict):
        return isinstance(value, Mapping) and all(
            equal(wanted, value.get(key, _ABSENT)) for key, wanted in condition.items()
        )
    if isinstance(value, list | tuple):
        return all(is_among(wanted, value) for wanted in as_list(condition))
    return is_among(value, as_list(condition))


def ranked(found: Sequence[Match], context: Mapping[str, Any]) -> list[tuple[Match, float]]:
    """The matches by severity, then closeness, then their order, each with its closeness."""
    scored = [(match, closeness(match, context)) for match in found]
    return sorted(scored, key=lambda pair: (-pair[0].rule.severity.rank, -pair[1]))


def closeness(match: Match, context: Mapping[str, Any]) -> float:
    """The share that a rule pins down of the facts that its policy reads. One of n pins 1/n of a fact."""
    policy, rule = match
    paths = {policy.path_of(key): key for other in policy.advice_table for key in other.when}
    facts = sum(_facts_in(_read(policy, key, context)) for key in paths.values())
    pinned = 0.0
    for key, condition in rule.when.items():
        wanted = condition if isinstance(condition, dict) else set(as_list(condition))
        is_single = not isinstance(_read(policy, key, context), Mapping | list | tuple)
        pinned += 1 / len(wanted) if is_single else len(wanted)
    return round(min(1.0, pinned / facts), 4) if facts else 0.0


def near_misses(policy: Policy, context: Mapping[str, Any]) -> dict[str, str]:
    """Each text of the context that a condition would accept but for case, spaces or a full stop."""
    misses: dict[str, str] = {}
    for rule in policy.advice_table:
        for key, condition in rule.when.items():
            wanted = _texts_in(condition)
            for text in _texts_in(_read(policy, key, context)):
                if not is_among(text, wanted):
                    misses.update((text, near) for near in wanted if gist(near) == gist(text))
    return misses


def gist(text: str) -> str:
    """The text without case, spacing or final punctuation."""
    return "".join(normalize("NFKC", text).casefold().split()).rstrip(".!。")


def equal(one: Any, other: Any) -> bool:
    """Equality as JSON has it, where true is not 1; but an accent is the same however it was typed."""
    if isinstance(one, str) and isinstance(other, str):
        return normalize("NFC", one) == normalize("NFC", other)
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def is_among(value: Any, values: Sequence[Any]) -> bool:
    return any(equal(value, other) for other in values)


def as_list(condition: Condition) -> list[Any]:
    return condition if isinstance(condition, list) else [condition]


def _texts_in(value: Any) -> list[str]:
    return [
        item
        for item in as_list(list(value.values()) if isinstance(value, dict) else value)
        if isinstance(item, str)
    ]


def _facts_in(value: Any) -> int:
    return len(value) if isinstance(value, Mapping | list | tuple) else int(value is not _ABSENT)


def _read(policy: Policy, key: str, context: Mapping[str, Any]) -> Any:
    value: Any = context
    for name in policy.path_of(key).split("."):
        if not isinstance(value, Mapping) or name not in value:
            return [] if policy.reads_list(key) else _ABSENT
        value = value[name]
    return value
