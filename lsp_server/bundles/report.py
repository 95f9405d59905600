"""All that a report may say about a project: the contents of a verified bundle, and who signed it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from lsp_server.bundles.payloads import (
    ClaimsPayload,
    EvidencePayload,
    TaskPayload,
    WorkspacePayload,
    read_payload,
)
from lsp_server.bundles.report_findings import Finding, findings_in
from lsp_server.bundles.section_types import section_types
from lsp_server.bundles.verification import Verdict
from lsp_server.contracts.grades import Severity
from lsp_server.workspace.wording import counted


@dataclass(frozen=True)
class BundleReport:
    task: TaskPayload
    evidence: EvidencePayload
    claims: ClaimsPayload
    workspace: WorkspacePayload
    other_sections: dict[str, dict[str, Any]]
    digest: str
    created_at: str
    signer: str | None
    fingerprint: str | None
    public_key: str | None

    @classmethod
    def of(cls, verdict: Verdict) -> Self:
        bundle = verdict.verified()
        foreign = [section for section in bundle.sections if not section_types()[section.type].is_ours]
        return cls(
            task=read_payload(bundle, "task", TaskPayload),
            evidence=read_payload(bundle, "evidence", EvidencePayload),
            claims=read_payload(bundle, "claims", ClaimsPayload),
            workspace=read_payload(bundle, "workspace", WorkspacePayload),
            other_sections={section.type: section.payload for section in foreign},
            digest=bundle.evidence_signature,
            created_at=bundle.sections[0].created_at,
            signer=verdict.signer,
            fingerprint=verdict.fingerprint,
            public_key=verdict.public_key,
        )

    @property
    def title(self) -> str:
        project = self.workspace.project
        return f"Security review of {project}" if project else self.task.title or "Security review"

    @property
    def is_whole_workspace(self) -> bool:
        return self.workspace.scope == "workspace"

    @property
    def headline(self) -> str:
        """Such as `3 findings (1 critical, 2 low)`."""
        if self.claims.claims:
            return _by_severity(Counter(claim.severity for claim in self.claims.claims))
        if self.claims.withheld:
            return "no findings that may be shown"
        return "no new findings" if self._known_before else "no findings"

    @property
    def not_in_headline(self) -> list[str]:
        """Sentences on the findings without which the project would look better than it is."""
        sentences = []
        if withheld := self.claims.withheld:
            sentences.append(
                f"The report leaves out {_by_severity(withheld)} in files that may not be quoted."
            )
        if known := self._known_before:
            sentences.append(
                f"{counted(known, 'further finding was', 'further findings were')} known before and "
                f"{'remain' if known > 1 else 'remains'} unfixed, outside these numbers."
            )
        return sentences

    @property
    def _known_before(self) -> int:
        return self.workspace.suppressed.get("baseline", 0) * self.is_whole_workspace

    @cached_property
    def findings(self) -> list[Finding]:
        return findings_in(self.claims)

    @cached_property
    def _by_id(self) -> dict[str, Finding]:
        return {finding.claim.id: finding for finding in self.findings}

    def findings_among(self, claim_ids: list[str]) -> list[Finding]:
        found = (self._by_id[name] for name in set(claim_ids) if name in self._by_id)
        return sorted(found, key=lambda finding: finding.number)

    @cached_property
    def evidence_numbers(self) -> dict[str, int]:
        """By evidence id. A reader gets 1, 2, 3, since ids have gaps."""
        return {item.evidence_id: number for number, item in enumerate(self.evidence.items, 1)}


def _by_severity(counts: Mapping[Severity, int]) -> str:
    split = ", ".join(f"{counts[grade]:,} {severity_name(grade)}" for grade in Severity if counts.get(grade))
    return f"{counted(sum(counts.values()), 'finding')} ({split})"


def severity_name(severity: Severity) -> str:
    return "informational" if severity is Severity.INFO else severity.value
