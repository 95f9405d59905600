"""A bundle for each open sink and each doubtful claim, best first, within one budget."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from functools import partial

from lsp_server.agents.review.bundling import MOST_BUNDLES, review_options
from lsp_server.bundles.assembly import Composition
from lsp_server.bundles.inputs import compose
from lsp_server.bundles.material import Pin, Task
from lsp_server.bundles.selection import OverBudget
from lsp_server.claims.checker import Checker
from lsp_server.claims.claimants.models.findings import FINDINGS_INSTRUCTIONS
from lsp_server.claims.inputs import Query
from lsp_server.claims.sinks.statuses import list_sinks
from lsp_server.claims.triage import exposure_rank
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.grades import Basis, Exposure, Severity
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.sinks import Sink, SinkStatus
from lsp_server.evidence.format.writing import language_of
from lsp_server.evidence.gathering import subjects
from lsp_server.evidence.gathering.finding import plan_for_sink
from lsp_server.evidence.gathering.plan import Plan, Role
from lsp_server.redaction.forbidden import is_forbidden
from lsp_server.workspace.tokens import count_tokens
from lsp_server.workspace.wording import counted

DEFAULT_TOTAL = 60_000
_FOR_ONE_SUBJECT = 4_000
_LEAST_USEFUL = 100
_MOST_MISFITS = 5
"""Each try is an assembly, so the search for a bundle that fits the rest of the budget is short."""


class _Unsent(StrEnum):
    """Why a subject was not sent, in the words that follow their count."""

    BUDGET = "left for lack of budget: raise the token budget, or name paths"
    LIMIT = "left at the limit of bundles in one review: name paths"
    TOO_LARGE = "too large for the setting `token_budget`"
    FORBIDDEN = "withheld because of a forbidden path"
    STOPPED = "left when the review stopped"


class OpenBundles:
    """Nothing is stored: the flows stay the user's own. Whoever sends a bundle calls `spend`."""

    def __init__(
        self, checker: Checker, paths: Sequence[str], budget: int | None, reporter: Reporter
    ) -> None:
        self._checker, self._reporter = checker, reporter
        self._budget = self._left = budget or DEFAULT_TOTAL
        self._judgement = checker.check(Query(checker.resident_mode, paths=paths, configured=True), reporter)
        self.problems = list(self._judgement.failures)
        self._subjects = self._ranked()
        self.total, self.sent = len(self._subjects), 0
        self._unsent: Counter[_Unsent] = Counter()
        self._instructions = count_tokens(FINDINGS_INSTRUCTIONS)

    @property
    def note(self) -> str:
        if not self.total:
            return "No sink is open and no claim is doubtful, so nothing was sent."
        subjects = counted(self.total, "open sink or doubtful claim", "open sinks and doubtful claims")
        spent = f"{self._budget - self._left:,} of {self._budget:,} tokens"
        unsent = self._unsent + Counter({_Unsent.STOPPED: self.total - self.sent - self._unsent.total()})
        rest = (f"{unsent[why]:,} {why}." for why in _Unsent if unsent[why])
        return " ".join([f"Reviewed {self.sent:,} of {subjects}, in {spent}.", *rest])

    def spend(self, tokens: int) -> bool:
        """False, and nothing is spent, where they would exceed the budget."""
        if tokens > self._left:
            return False
        self._left -= tokens
        return True

    def __iter__(self) -> Iterator[Composition]:
        for planned in self._subjects:
            self._reporter.checkpoint()
            if self._room < _LEAST_USEFUL or self._unsent[_Unsent.BUDGET] >= _MOST_MISFITS:
                self._unsent[_Unsent.BUDGET] += 1
            elif self.sent == MOST_BUNDLES:
                self._unsent[_Unsent.LIMIT] += 1
            elif isinstance(bundle := self._bundle(planned()), _Unsent):
                self._unsent[bundle] += 1
            else:
                yield bundle
                self.sent += 1
        if not self.sent and self._unsent[_Unsent.BUDGET]:
            cause = f"No bundle fits the budget of {counted(self._budget, 'token')}, so nothing was sent."
            fix = f"Raise the token budget. One bundle takes up to about {_FOR_ONE_SUBJECT:,} tokens."
            raise ClaimantError(cause, fix, code=ErrorCode.LIMIT, field="budget")

    @property
    def _room(self) -> int:
        """For the next bundle, which is sent with the instructions."""
        return self._left - self._instructions

    def _ranked(self) -> list[Callable[[], Plan]]:
        """The sinks keep their order, and a claim goes before the first sink that is no worse."""
        judgement, reporter = self._judgement, self._reporter
        sinks = [one for one in list_sinks(judgement, reporter) if one.status is SinkStatus.OPEN]
        taken = {sink.id for sink in sinks}
        claims = [
            claim
            for claim in judgement.standing
            if claim.confidence_basis.rank < Basis.INFERRED.rank
            and claim.severity.rank > Severity.INFO.rank
            and claim.id not in taken
            and not any(_is_on(claim, sink) for sink in sinks)
            and judgement.entrant(claim.id).candidate.is_placed
            and not judgement.verdict(claim.id)
        ]
        ranked, worst = [], _gravity(Severity.CRITICAL, Exposure.ANONYMOUS)
        for sink in sinks:
            worst = max(worst, _gravity(sink.severity, sink.exposure))
            ranked.append(((worst, 1), partial(plan_for_sink, judgement, sink, reporter)))
        ranked += [
            (
                (_gravity(one.severity, one.exposure), 0),
                partial(subjects.for_claim, judgement, one, reporter),
            )
            for one in claims
        ]
        ranked.sort(key=lambda entry: entry[0])
        return [planned for _, planned in ranked]

    def _bundle(self, plan: Plan) -> Composition | _Unsent:
        settings, pins = self._checker.workspace.settings, _pins(plan)
        # The task and the reasons describe all of the path, and the rest of it would not settle the question.
        if any(pin.role is Role.PATH and is_forbidden(pin.place.file_path, settings) for pin in plan.pins()):
            return _Unsent.FORBIDDEN
        usual = settings.token_budget or _FOR_ONE_SUBJECT
        try:
            bundle = self._composed(plan, pins, min(self._room, usual))
        except OverBudget as error:
            if settings.token_budget and error.needed > usual:
                return _Unsent.TOO_LARGE
            return _Unsent.BUDGET if error.needed > self._room else self._composed(plan, pins, error.needed)
        except ClaimantError as error:
            if error.code is not ErrorCode.NOT_FOUND:
                raise
            return _Unsent.FORBIDDEN  # All of its code depends on a forbidden path.
        # Without its guards and validators, which the end of the budget would cut, safe code looks unsafe.
        whole = {item.evidence_id for item in bundle.included if not item.shortened}
        is_partial = any(pin.relevance != "low" and pin.evidence_id not in whole for pin in pins)
        if is_partial and self._room < usual:
            bundle = self._composed(plan, pins, usual)
        return bundle if bundle.tokens <= self._room else _Unsent.BUDGET

    def _composed(self, plan: Plan, pins: Sequence[Pin], budget: int) -> Composition:
        options = review_options(self._checker.workspace.settings, budget, self._judgement.inputs.submissions)
        task = Task(title=plan.title, request=plan.request)
        return compose(self._checker, options, pins, task, self._reporter)


def _is_on(claim: Claim, sink: Sink) -> bool:
    """Another tool's finding on an open sink is in the sink's bundle."""
    return claim.type == sink.type and claim.location.span[:2] == sink.location.span[:2]


def _gravity(severity: Severity, exposure: Exposure | None) -> tuple[int, int]:
    return -severity.rank, exposure_rank(exposure)


def _pins(plan: Plan) -> list[Pin]:
    names = {pin: str(number) for number, pin in enumerate(plan.pins(), 1)}
    return [
        Pin.model_validate(
            {
                **pin.place._asdict(),
                "evidence_id": name,
                "title": pin.place.file_path if ":" in pin.name else pin.name,
                "justification": pin.reason,
                "evidence_type": pin.role.evidence_type,
                "relevance": pin.relevance.value,
                "language": language_of(pin.place.file_path),
                "focus": sorted(pin.focus),
                "claim_ids": pin.claim_ids,
                "has_one_subject": True,
                "relations": {
                    relation: [names[one] for one in others]
                    for relation, others in (("depends_on", pin.after), ("relates_to", pin.beside))
                    if others
                },
            }
        )
        for pin, name in names.items()
    ]
