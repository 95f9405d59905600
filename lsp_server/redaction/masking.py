"""The masking that a run applied, kept with it so that a replay masks alike."""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar, cast

from lsp_server.contracts.base import Contract
from lsp_server.contracts.claims import Evidence
from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.settings import BundleSettings, EvidenceMode
from lsp_server.redaction.envelopes import mask_envelope
from lsp_server.redaction.reported import Reported
from lsp_server.redaction.snapshots import public_id
from lsp_server.workspace.patterns import added_up
from lsp_server.workspace.snapshot import Snapshot

_Envelope = TypeVar("_Envelope", bound=ResultEnvelope)


class Masking(Contract):
    evidence_mode: EvidenceMode
    forbidden_paths: list[str]
    mask_secrets: bool
    mask_personal_data: bool
    reported: list[Reported] = []

    @classmethod
    def of(cls, *every: BundleSettings, reported: Iterable[Reported] = ()) -> Self:
        """The strictest of these settings."""
        return cls(
            reported=list(reported),
            evidence_mode="ref_only" if any(one.evidence_mode == "ref_only" for one in every) else "full",
            forbidden_paths=added_up(*(one.forbidden_paths for one in every)),
            mask_secrets=any(one.mask_secrets for one in every),
            mask_personal_data=any(one.mask_personal_data for one in every),
        )

    @cached_property
    def settings(self) -> BundleSettings:
        return BundleSettings.model_validate(self.model_dump(exclude={"reported"}))

    def apply(
        self,
        envelope: _Envelope,
        snapshot: Snapshot,
        other_text: Callable[[str], str | None] = lambda _: None,
        evidence_mode: EvidenceMode | None = None,
    ) -> _Envelope:
        def text_of(path: str) -> str | None:
            return snapshot.files[path].text if path in snapshot.files else other_text(path)

        files = ((path, source.text) for path, source in snapshot.files.items())
        masked = mask_envelope(
            envelope, self.settings, text_of, evidence_mode=evidence_mode, reported=self.reported, files=files
        )
        return cast(_Envelope, self._with_safe_ids(masked, snapshot))

    def snapshot_id(self, snapshot: Snapshot, cache_dir: Path | None = None) -> str:
        return public_id(snapshot, cache_dir, self.reported)

    def _with_safe_ids(self, envelope: ResultEnvelope, snapshot: Snapshot) -> ResultEnvelope:
        """Its makers named the snapshot without knowing the secrets that were only reported."""
        if not any(secret.file_path in snapshot.files for secret in self.reported):
            return envelope
        safe = {public_id(snapshot): self.snapshot_id(snapshot)}

        def renamed(evidence: Evidence) -> Evidence:
            name = {"snapshot_id": safe.get(evidence.provenance.snapshot_id or "")}
            return evidence.model_copy(update={"provenance": evidence.provenance.model_copy(update=name)})

        metrics = (
            envelope.metrics | {"snapshot_id": self.snapshot_id(snapshot)}
            if "snapshot_id" in envelope.metrics
            else envelope.metrics
        )
        return envelope.model_copy(
            update={"evidences": list(map(renamed, envelope.evidences)), "metrics": metrics}
        )
