"""Counting the matches of each rule, the fallbacks and the guard violations."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from lsp_server.claims.advice.consulting import violations_in
from lsp_server.claims.advice.guards import guards
from lsp_server.claims.advice.policy import Policy
from lsp_server.contracts.base import Result
from lsp_server.contracts.claims import Advice

_Consultation = tuple[Mapping[str, Any], Advice]


class RuleCount(Result):
    evidence_ref: str
    matched_policy_id: str
    matches: int


class GuardCount(Result):
    guard_id: str
    description: str
    violations: int


class Stats(Result):
    total: int
    rules: list[RuleCount] = Field(description="Every rule, the most matched first.")
    fallbacks: int
    fallback_rate: float
    fallback_types: dict[str, int] = Field(description="The claim types that got the fallback.")
    guards: list[GuardCount]
    guard_violations: int = Field(description="How many pieces of advice broke at least one guard.")
    guard_violation_rate: float
    is_complete: bool = Field(description="False if a tool or an import that was asked for did not run.")

    def exit_status(self) -> int:
        return 0 if self.is_complete else 2


def count_advice(policies: Sequence[Policy], consultations: list[_Consultation], is_complete: bool) -> Stats:
    counts = {(policy.reference(rule), rule.id): 0 for policy in policies for rule in policy.advice_table}
    fallen: list[Mapping[str, Any]] = []
    broken: list[set[str]] = []
    for facts, advice in consultations:
        if advice.matched_policy_id is None:
            fallen.append(facts)
        else:
            key = (advice.evidence_ref, advice.matched_policy_id)
            counts[key] = counts.get(key, 0) + 1
        if violations := violations_in(policies, facts, advice):
            broken.append({violation.guard_id for violation in violations})
    by_guard = Counter(guard_id for ids in broken for guard_id in ids)
    total = len(consultations)
    return Stats(
        total=total,
        rules=[
            RuleCount(evidence_ref=reference, matched_policy_id=rule_id, matches=count)
            for (reference, rule_id), count in sorted(counts.items(), key=lambda row: -row[1])
        ],
        fallbacks=len(fallen),
        fallback_rate=round(len(fallen) / total, 4) if total else 0.0,
        fallback_types=dict(Counter(str(facts["type"]) for facts in fallen if "type" in facts).most_common()),
        guards=[
            GuardCount(guard_id=g.id, description=g.description, violations=by_guard[g.id]) for g in guards()
        ],
        guard_violations=len(broken),
        guard_violation_rate=round(len(broken) / total, 4) if total else 0.0,
        is_complete=is_complete,
    )
