"""`policy stats`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from lsp_server.advice.adviser import Adviser
from lsp_server.advice.consulting import consult, violations_in
from lsp_server.advice.guards import guards
from lsp_server.advice.policy import Policy
from lsp_server.advice.subjects import context_of
from lsp_server.contracts.claims import Advice, Claim
from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.errors import ClaimantError
from lsp_server.service.context import Context
from lsp_server.service.messages import Cli, Metavar, Request, Result
from lsp_server.service.policy.naming import named_policy

_Consultation = tuple[Mapping[str, Any], Advice]


class StatsRequest(Request):
    """Counts the advice on the workspace's standing claims, or on saved results, or on any contexts."""

    with_: Annotated[list[str], Metavar("TOOL")] = Field(
        default=[], alias="with", description="Include this tool's findings."
    )
    import_: Annotated[list[str], Cli.PATH, Metavar("FILE")] = Field(
        default=[], alias="import", description="Include the findings of this SARIF or envelope file."
    )
    results: Annotated[ResultEnvelope | None, Cli.JSON_FILE] = Field(
        default=None, description="What `check --format json` printed, in place of a new run."
    )
    contexts: Annotated[list[dict[str, Any]] | None, Cli.JSON_FILE] = Field(
        default=None, description="A list of contexts, in place of claims."
    )
    policy: Annotated[str | None, Cli.PATH, Metavar("FILE")] = Field(
        default=None, description="The policy to put `--contexts` to, in place of the workspace's."
    )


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


def stats(context: Context, request: StatsRequest) -> Stats:
    sources = (request.contexts is not None, request.results is not None, request.with_ or request.import_)
    if sum(map(bool, sources)) > 1:
        raise ClaimantError("There is more than one thing to count.", "Give --contexts, --results or tools.")
    if request.policy and request.contexts is None:
        raise ClaimantError(
            "--policy needs contexts to count.", "Pass --contexts FILE too.", field="contexts"
        )
    adviser = Adviser.load(context.workspace)
    for note in () if request.policy else adviser.notes:
        context.reporter.say(note)
    policies = [named_policy(context, request.policy)] if request.policy else adviser.policies
    if request.contexts is not None:
        return _tally(policies, [(facts, consult(policies, facts)) for facts in request.contexts], True)
    claims, is_complete = (request.results.claims, True) if request.results else _claims(context, request)
    standing = [claim for claim in claims if not claim.suppressed]
    return _tally(policies, [(context_of(c), c.advice or adviser.advise(c)) for c in standing], is_complete)


def _claims(context: Context, request: StatsRequest) -> tuple[list[Claim], bool]:
    checked = context.run("check", {"with": request.with_, "import": request.import_, "fail_on": "never"})
    assert isinstance(checked, ResultEnvelope)
    if checked.exit_status():
        context.reporter.say(checked.summary)
    return checked.claims, checked.exit_status() == 0


def _tally(policies: Sequence[Policy], consultations: list[_Consultation], is_complete: bool) -> Stats:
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
