"""Putting one context to a chain of policies."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from lsp_server.claims.advice.guards import Case, Violation, revised, violations
from lsp_server.claims.advice.matcher import Match, matches
from lsp_server.claims.advice.policy import Policy, Strategy
from lsp_server.contracts.claims import Advice
from lsp_server.contracts.errors import ClaimantError


def consult(policies: Sequence[Policy], context: Mapping[str, Any]) -> Advice:
    """The first match, or else the first policy's fallback."""
    return advice_of(policies, next(matches(policies, context), None))


def advice_of(policies: Sequence[Policy], match: Match | None) -> Advice:
    policy, rule = match or (policies[0], None)
    return Advice(
        advice=revised(rule.advice if rule else policy.output.fallback),
        matched_policy_id=rule.id if rule else None,
        evidence_ref=policy.reference(rule),
    )


def violations_in(
    policies: Sequence[Policy], context: Mapping[str, Any], given: Advice | None = None
) -> list[Violation]:
    """What the guards say about the advice that was given for this context, or else would be."""
    given = given or consult(policies, context)
    match = next(
        (Match(p, r) for p in policies for r in p.advice_table if p.reference(r) == given.evidence_ref), None
    )
    policy = match.policy if match else policies[0]
    # The guards judge the author's wording, which was cut to size on its way out.
    worded = match.rule.advice if match else policy.output.fallback
    case = Case(
        advice=worded if revised(worded) == given.advice else given.advice,
        rule_id=given.matched_policy_id,
        fallbacks=[each.output.fallback for each in policies],
        match=match,
        # A policy that stands in front is meant to overrule those behind it, so they are no rivals.
        rivals=[rule for _, rule in matches([policy], context) if match and rule is not match.rule],
        strategies=[*(each.strategy for each in policies if each.strategy), *_stated_strategy(context)],
        shape_of=lambda key: "list" if policy.reads_list(key) else "single",
    )
    return violations(case)


def _stated_strategy(context: Mapping[str, Any]) -> list[Strategy]:
    if not isinstance(context.get("strategy"), Mapping):
        return []
    try:
        return [Strategy.model_validate(context["strategy"])]
    except ValidationError as error:
        raise ClaimantError(
            "The context's `strategy` is not valid.",
            'Write it as {"effects": {"thing": "what to do"}, "avoid": ["phrase"]}.',
        ) from error
