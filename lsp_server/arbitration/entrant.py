"""A claim on its way through arbitration."""

from dataclasses import dataclass

from lsp_server.analysis.facts import Step, Subject
from lsp_server.arbitration.following import Key
from lsp_server.claimants.candidate import Candidate
from lsp_server.contracts.feedback import Verdict
from lsp_server.contracts.grades import Severity


@dataclass(slots=True, eq=False)
class Entrant:
    candidate: Candidate
    sinks: tuple[Subject, ...]
    """What it competes for."""
    paths: tuple[tuple[Step, ...], ...]
    severity: Severity
    confidence: float
    void: str | None
    """The suppression reason of a claim that does not compete."""
    silence: str | None = None
    """The suppression reason that people gave its subject."""
    superseded_by: "Entrant | None" = None
    rivals: tuple["Entrant", ...] = ()
    """Those that it supersedes."""
    verdict: Verdict | None = None
    """A person's verdict that still holds."""
    is_new: bool | None = None
    assumptions: tuple[str, ...] = ()
    unknowns: tuple[str, ...] = ()

    @property
    def subject(self) -> Subject:
        """What a verdict or the baseline knows it by: its sink, unless it has several."""
        return self.sinks[0] if len(self.sinks) == 1 else self.candidate.subject

    @property
    def key(self) -> Key:
        return Key.of(self.candidate.claim.type, self.subject)

    @property
    def sink_keys(self) -> list[Key]:
        return [Key.of(self.candidate.claim.type, sink) for sink in self.sinks]

    @property
    def claimants(self) -> list[str]:
        own = self.candidate.claimant
        return [own, *sorted({rival.candidate.claimant for rival in self.rivals} - {own})]

    @property
    def suppression_reason(self) -> str | None:
        if self.superseded_by:
            return f"Superseded by {self.superseded_by.candidate.claim.id}"
        return self.void or self.silence
