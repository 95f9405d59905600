"""The guardrails. A person can lift cost, blast radius and breaking change; nobody a forbidden path."""

from collections.abc import Collection, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Literal, Self

from pathspec import GitIgnoreSpec

from lsp_server.agents.specs.repositories import Repository
from lsp_server.contracts.base import Contract
from lsp_server.contracts.envelope import Escalation, ResultEnvelope
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.specs import AnalyzeSpec, EditConstraints, RetrieveSpec, Spec
from lsp_server.redaction.forbidden import is_forbidden
from lsp_server.redaction.masking import Masking
from lsp_server.workspace.patterns import usable_patterns
from lsp_server.workspace.typed_paths import as_pattern

Option = Literal["approve", "lower", "decline"]


class Guard(StrEnum):
    COST = "cost"
    BLAST_RADIUS = "blast_radius"
    BREAKING_CHANGE = "breaking_change"


class Escalated(Exception):
    """Unwinds an execution that a person must decide on."""

    def __init__(self, guard: Guard, reason: str, decision: str, preview: ResultEnvelope | None) -> None:
        super().__init__(reason)
        self.guard = guard
        self.preview = preview
        options = ["approve", "lower", "decline"] if guard is Guard.COST else ["approve", "decline"]
        self.escalation = Escalation(required=True, reason=reason, decision_needed=decision, options=options)


class Guards(Contract):
    """The rules that one execution runs under."""

    ceiling_timeout_ms: int
    ceiling_results: int
    ceiling_files: int
    masking: Masking
    approved: list[Guard] = []

    @classmethod
    def of(cls, caller: Repository, repository: Repository, approved: Sequence[Guard] = ()) -> Self:
        own = caller.workspace.settings
        return cls(
            ceiling_timeout_ms=own.ceiling_timeout_ms,
            ceiling_results=own.ceiling_results,
            ceiling_files=own.ceiling_files,
            masking=Masking.of(
                own, repository.workspace.settings, reported=repository.checker.secrets.reported()
            ),
            approved=list(approved),
        )

    def escalate(
        self, guard: Guard, reason: str, decision: str, preview: ResultEnvelope | None = None
    ) -> None:
        """Returns only if a person has lifted this guard. `preview` is shown to them with the question."""
        if guard not in self.approved:
            raise Escalated(guard, reason, decision, preview)

    def check_cost(self, spec: Spec) -> None:
        if excess := [
            f"{name} is {asked}, over {most}" for name, asked, most in self._costs(spec) if asked > most
        ]:
            decision = "Run it as it is (approve), run it within the ceilings (lower), or drop it (decline)?"
            self.escalate(
                Guard.COST, f"The spec costs more than the settings allow: {'; '.join(excess)}.", decision
            )

    def within_ceilings(self, spec: Spec) -> Spec:
        lowered = {name.rpartition(".")[2]: min(asked, most) for name, asked, most in self._costs(spec)}
        if isinstance(spec, AnalyzeSpec):
            return spec.model_copy(update={"limits": spec.limits.model_copy(update=lowered)})
        return spec.model_copy(update=lowered)

    def check_changed_files(
        self,
        root: Path,
        paths: Collection[str],
        constraints: EditConstraints,
        preview: ResultEnvelope | None = None,
    ) -> None:
        """For an edit, before anything is written."""
        patterns = forbidden_by(constraints, root)
        forbidden = [
            path
            for path in sorted(paths)
            if patterns.match_file(path.lower()) or is_forbidden(path, self.masking.settings)
        ]
        if forbidden:
            raise ClaimantError(
                f"The edit would change a forbidden path: {', '.join(forbidden[:10])}.",
                "Choose an edit that leaves those files alone. Nobody can approve this one.",
                code=ErrorCode.FORBIDDEN,
                field="constraints.forbidden_paths",
            )
        most = min(constraints.max_files, self.ceiling_files)
        if len(paths) > most:
            limit = (
                "constraints.max_files" if most == constraints.max_files else "the `ceiling_files` setting"
            )
            reason = f"The edit changes {len(paths)} files, and {limit} allows {most}."
            self.escalate(Guard.BLAST_RADIUS, reason, "Go ahead with all of them?", preview)

    def _costs(self, spec: Spec) -> list[tuple[str, int, int]]:
        if isinstance(spec, RetrieveSpec):
            return [("k", spec.k, self.ceiling_results)]
        if isinstance(spec, AnalyzeSpec):
            return [
                ("limits.timeout_ms", spec.limits.timeout_ms, self.ceiling_timeout_ms),
                ("limits.max_paths", spec.limits.max_paths, self.ceiling_results),
            ]
        return []


def forbidden_by(constraints: EditConstraints, root: Path) -> GitIgnoreSpec:
    """Matches lower-case paths, since case does not protect a file on Windows or macOS."""
    try:
        patterns = [as_pattern(typed, root, may_be_absolute=True) for typed in constraints.forbidden_paths]
    except ClaimantError as error:
        raise ClaimantError(
            f"constraints.forbidden_paths is not valid: {error}",
            'Write each entry as a .gitignore pattern, such as "migrations/".',
            field="constraints.forbidden_paths",
        ) from error
    return usable_patterns(map(str.lower, patterns))
