"""A claim on its way through arbitration."""

from dataclasses import dataclass, field

from lsp_server.claims.arbitration.following import Key
from lsp_server.claims.claimants.candidate import Candidate, Origin
from lsp_server.contracts.baseline import BaselineEntry
from lsp_server.contracts.feedback import Verdict
from lsp_server.contracts.grades import Exposure, Severity
from lsp_server.contracts.spans import PathStep
from lsp_server.engine.api import Access, Subject


@dataclass(slots=True, eq=False)
class Entrant:
    candidate: Candidate
    paths: tuple[tuple[PathStep, ...], ...]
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
    overruled: Verdict | None = None
    """A verdict on this finding that still fits, and gives way to the one on its duplicate."""
    duplicate: "Entrant | None" = None
    """The other linter's finding of the same rule on the same place. The two have one key."""
    aliases: tuple["Entrant", ...] = ()
    """The same claim under each other key that a stored decision may know it by."""
    old_aliases: tuple["Entrant", ...] = ()
    """Those that only format version 1 used."""
    alone: "Entrant | None" = None
    """The alias for a decision that is about this finding, and not about the other claims on its subject."""
    is_retyped: bool = False
    """Whether its type is newer than some decisions. Those hold for the engine's claim on its subject too."""
    former_claimants: tuple[str, ...] = ()
    """The engine's names for the types under which it may have made this claim before."""
    inherited: tuple[Verdict | BaselineEntry, ...] = ()
    """The decisions that were found under an alias, and still hold."""
    borrowed: tuple[Verdict | BaselineEntry, ...] = ()
    """The decisions that are another subject's, which this finding shared under its former type."""
    is_new: bool | None = None
    assumptions: tuple[str, ...] | None = None
    """Those of the proof that refutes it."""
    unknowns: tuple[str, ...] = ()
    plain_id: str | None = None
    """For a variant, the id that it has without its wording."""
    depends_on_caller: bool = False
    """Whether its harm depends on who can reach it."""
    exposure_before: Exposure | None = None
    """What the baseline or the merge base had, where that is narrower."""
    is_lowered: bool = False
    """Whether it lost a step of severity because only privileged routes reach it."""
    has_chosen_severity: bool = field(init=False)
    """Whether a person or the settings gave it."""
    sinks: tuple[Subject, ...] = field(init=False)
    """What it competes for."""
    sink_keys: tuple[Key, ...] = field(init=False)
    subject: Subject = field(init=False)
    """What a verdict or the baseline knows it by: its sink, unless it has several."""
    key: Key = field(init=False)
    access: Access = field(init=False)

    def __post_init__(self) -> None:
        self.access = self.candidate.access
        self.has_chosen_severity = self.candidate.origin is Origin.PERSON
        self.subject = self.candidate.subject
        self.key = Key.of(self.candidate.claim.type, self.subject)
        self.sinks, self.sink_keys = (self.subject,), (self.key,)

    def join(self, sinks: tuple[Subject, ...]) -> None:
        claim_type = self.candidate.claim.type
        self.sinks, self.sink_keys = sinks, tuple(Key.of(claim_type, sink) for sink in sinks)
        if len(sinks) == 1:
            self.subject, self.key = sinks[0], self.sink_keys[0]._replace(variant=self.key.variant)

    @property
    def own_verdict(self) -> Verdict | None:
        """One that may be rewritten for it."""
        return None if self.verdict in self.borrowed else self.verdict

    @property
    def claimants(self) -> list[str]:
        own = self.candidate.claimant
        return [own, *sorted({rival.candidate.claimant for rival in self.rivals} - {own})]

    @property
    def suppression_reason(self) -> str | None:
        if self.superseded_by:
            return f"Superseded by {self.superseded_by.candidate.claim.id}"
        return self.void or self.silence
