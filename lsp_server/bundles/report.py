"""All that a report may say about a project: the contents of a verified bundle, and who signed it."""

from collections import Counter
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
        counts = Counter(claim.severity for claim in self.claims.claims)
        split = ", ".join(f"{counts[grade]:,} {severity_name(grade)}" for grade in Severity if counts[grade])
        return f"{counted(counts.total(), 'finding')} ({split})" if split else "no findings"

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


def severity_name(severity: Severity) -> str:
    return "informational" if severity is Severity.INFO else severity.value
