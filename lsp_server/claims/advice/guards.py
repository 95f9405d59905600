"""Guards on advice. Which exist, how grave each is and its limits are rows of `advice_guards.json`."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from lsp_server.claims.advice.matcher import Match, as_list, gist
from lsp_server.claims.advice.overlap import ShapeOf, implies
from lsp_server.claims.advice.policy import Rule, Strategy
from lsp_server.contracts.base import Contract
from lsp_server.contracts.grades import Severity
from lsp_server.workspace.resources import shipped

_BREAKS = re.compile(r"\s*[\x00-\x1f\x7f-\x9f\u2028\u2029]+\s*")


class Guard(Contract):
    id: str
    check: str
    description: str
    severity: Severity
    action: Literal["revise"]
    parameters: dict[str, Any] = {}


class GuardFile(Contract):
    format_version: Literal[1]
    guards: list[Guard]


class Violation(Contract):
    guard_id: str
    severity: Severity
    action: Literal["revise"]
    rule_id: str | None
    message: str


@dataclass(frozen=True)
class Case:
    """One piece of advice, with all that it is judged against."""

    advice: str
    rule_id: str | None
    fallbacks: Sequence[str]
    match: Match | None = None
    rivals: Sequence[Rule] = ()
    """Other rules that match too."""
    strategies: Sequence[Strategy] = ()
    shape_of: ShapeOf = field(default=lambda _: "unknown")


@cache
def guards() -> Sequence[Guard]:
    return GuardFile.model_validate_json((shipped("policy") / "advice_guards.json").read_bytes()).guards


def violations(case: Case) -> list[Violation]:
    return [
        Violation(
            guard_id=guard.id,
            severity=guard.severity,
            action=guard.action,
            rule_id=case.rule_id or None,
            message=message,
        )
        for guard in guards()
        for message in _CHECKS[guard.check](case, **guard.parameters)
    ]


def revised(advice: str) -> str:
    """The advice as one line within the limit. The other guards need its author."""
    limit = min(guard.parameters["limit"] for guard in guards() if guard.check == "short")
    line = _BREAKS.sub(" ", advice).strip()
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def _names_its_rule(case: Case) -> Iterator[str]:
    is_fallback = case.match is None and revised(case.advice) in map(revised, case.fallbacks)
    if not (case.rule_id or "").strip() and not is_fallback:
        yield "The advice names no rule, and is not the policy's fallback."


def _one_line(case: Case) -> Iterator[str]:
    if _BREAKS.search(case.advice):
        yield "The advice has a line break or another control character."


def _short(case: Case, limit: int) -> Iterator[str]:
    if len(case.advice) > limit:
        yield f"The advice has {len(case.advice)} characters; the limit is {limit}."


def _severity_agrees(case: Case, graded_key: str, calm_values: list[str], calm_limit: str) -> Iterator[str]:
    if case.match is None:
        return
    policy, rule = case.match
    asked = [str(value) for value in as_list(rule.when.get(graded_key, []))]
    if asked and set(asked) <= set(Severity) and rule.severity not in asked:
        yield f"The severity is {rule.severity}, but the rule is for {' or '.join(asked)}."
    levels = [level for table in rule.when.values() if isinstance(table, dict) for level in table.values()]
    is_calm = levels and all(level in calm_values for level in levels)
    has_flags = any(case.shape_of(key) == "list" and wanted for key, wanted in rule.when.items())
    if is_calm and not has_flags and rule.severity.rank > Severity(calm_limit).rank:
        yield f"The severity is {rule.severity}, but every level that the rule asks for is {levels[0]}."
    for limit in policy.severity_limits:
        is_within = limit.at_least.rank <= rule.severity.rank <= limit.at_most.rank
        if not is_within and implies(rule.when, limit.when, case.shape_of):
            allowed = f"{limit.at_least} to {limit.at_most}"
            yield f"The severity is {rule.severity}, but `severity_limits` allows {allowed} here."


def _follows_strategy(case: Case) -> Iterator[str]:
    effects = case.match.rule.effects if case.match else {}
    for strategy in case.strategies:
        for thing, ours, theirs in _clashes(effects, strategy.effects):
            yield f"The advice would {ours} {thing}, but the strategy says {theirs}."
        for phrase in strategy.avoid:
            if phrase and phrase.casefold() in case.advice.casefold():
                yield f"The advice says {phrase!r}, which the strategy avoids."


def _agrees_with_rivals(case: Case) -> Iterator[str]:
    effects = case.match.rule.effects if case.match else {}
    for rival in case.rivals:
        if gist(rival.advice) == gist(case.advice):
            yield f"{rival.id} matches too, with the same advice."
        for thing, ours, theirs in _clashes(effects, rival.effects):
            yield f"The advice would {ours} {thing}, but {rival.id} matches too and says {theirs}."


def _clashes(ours: Mapping[str, str], theirs: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    return ((thing, what, theirs[thing]) for thing, what in ours.items() if theirs.get(thing, what) != what)


_CHECKS: Mapping[str, Callable[..., Iterator[str]]] = {
    "names_its_rule": _names_its_rule,
    "one_line": _one_line,
    "short": _short,
    "severity_agrees": _severity_agrees,
    "follows_strategy": _follows_strategy,
    "agrees_with_rivals": _agrees_with_rivals,
}
