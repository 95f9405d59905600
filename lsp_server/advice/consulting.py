"""Putting one context to a chain of policies."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from lsp_server.advice.guards import Case, Violation, revised, violations
from lsp_server.advice.matcher import Match, matches
from lsp_server.advice.policy import Policy, Strategy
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


def violations_in(policies: Sequence[Policy], context: Mapping[str, Any]) -> list[Violation]:
    """What the guards say about the advice for this context, as its policy words it."""
    first, *others = [*matches(policies, context)] or [None]
    policy = first.policy if first else policies[0]
    case = Case(
        advice=first.rule.advice if first else policy.output.fallback,
        rule_id=first.rule.id if first else None,
        fallbacks=[policy.output.fallback],
        match=first,
        # A policy that stands in front is meant to overrule those behind it.
        rivals=[other.rule for other in others if other and other.policy is policy],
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
