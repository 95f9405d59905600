"""Gathering what an assembly needs from the workspace, and composing it. Writes and signs nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lsp_server.advice.adviser import Adviser
from lsp_server.bundle import assembly
from lsp_server.bundle.assembly import Composition, Findings
from lsp_server.bundle.material import Choice, Material, Pin, Task
from lsp_server.bundle.outputs import is_output
from lsp_server.bundle.quoting import GroundedClaim, claims_on
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.settings.bundles import BundleSettings
from lsp_server.redaction.forbidden import is_forbidden
from lsp_server.redaction.masker import Masker
from lsp_server.redaction.reported import Reported
from lsp_server.redaction.snapshots import public_id
from lsp_server.service.bundles.messages import AssembleRequest
from lsp_server.service.bundles.pins import pinned
from lsp_server.service.bundles.revision import revision_of
from lsp_server.service.claims.inputs import Inputs, gather_inputs, with_submissions
from lsp_server.service.claims.judging import judge
from lsp_server.service.claims.known_secrets import files_with_secrets, reported_secrets
from lsp_server.service.context import Context
from lsp_server.workspace.clock import timestamp
from lsp_server.workspace.snapshot import Snapshot


@dataclass(frozen=True)
class Gathered:
    """Every input of an assembly. Stored, they give the same bundle again."""

    material: Material
    snapshot: Snapshot
    inputs: Inputs
    other_texts: Mapping[str, str]
    """The pinned files that the snapshot does not hold."""

    @property
    def texts(self) -> dict[str, str]:
        analysed = {path: file.text for path, file in self.snapshot.files.items()}
        return {**self.inputs.other_files, **self.other_texts, **analysed}


def compose(
    context: Context,
    request: AssembleRequest,
    *,
    created_at: str | None = None,
    pins: Sequence[Pin] | None = None,
    task: Task | None = None,
) -> Composition:
    """`pins` and `task` stand in for the collection and its flow."""
    if pins is None:
        collection = pinned(context, request)
        pins, task = collection.pins, task or collection.task
    gathered, findings = gather(context, request, pins, task or Task(), created_at)
    return assembly.assemble(gathered.material, findings, gathered.texts)


def gather(
    context: Context, request: AssembleRequest, pins: Sequence[Pin], task: Task, created_at: str | None = None
) -> tuple[Gathered, Findings]:
    workspace = context.workspace
    material = Material(
        task=task,
        pins=list(pins),
        choice=_choice(request, workspace.settings),
        settings=_settings(context, request),
        reply_instructions=_reply_instructions() if request.ask_findings else "",
        created_at=created_at or timestamp(),
    )
    snapshot = workspace.snapshot()
    if outputs := [path for path, file in snapshot.files.items() if is_output(file.text)]:
        # An earlier bundle or report would otherwise make each assembly differ from the last.
        snapshot = snapshot.with_texts(dict.fromkeys(outputs))
    quoted = [pin for pin in pins if pin.is_found and not is_forbidden(pin.file_path, material.settings)]
    others = sorted({pin.file_path for pin in quoted} - snapshot.files.keys())
    gathered = Gathered(
        material,
        snapshot,
        _claim_inputs(context, request, snapshot),
        {path: workspace.read_text(path) for path in others},
    )
    findings = findings_of(context, gathered)
    shown = {pin.file_path for pin in quoted}
    for claims in claims_on(quoted, findings.standing).values():
        shown.update(span.file_path for grounded in claims for span in grounded.spans())
    texts = gathered.texts
    commit, modified = revision_of(workspace.root, {path: texts[path] for path in shown if path in texts})
    reported = _reported(context, material, {path: texts.get(path, "") for path in shown})
    material = material.model_copy(
        update={"commit": commit, "modified_files": modified, "reported": reported}
    )
    named = replace(findings, snapshot_id=public_id(snapshot, reported=reported))
    return replace(gathered, material=material), named


def _reported(context: Context, material: Material, shown: Mapping[str, str]) -> list[Reported]:
    """What was pointed out, and the secrets of other files that these files or the reasons repeat."""
    said = [f"{pin.title} {pin.justification} {pin.context_note} {pin.stored_text}" for pin in material.pins]
    masker = Masker()
    masker.learn_about(
        " ".join([material.task.title, material.task.request, *said, *shown.values()]),
        files_with_secrets(context.workspace),
    )
    return [
        *reported_secrets(context),
        *(secret for pin in material.pins for secret in pin.reported),
        *masker.known,
    ]


def findings_of(context: Context, gathered: Gathered) -> Findings:
    judgement = judge(context, gathered.snapshot, gathered.inputs)
    if judgement.failures:
        raise ClaimantError(
            f"{' '.join(judgement.failures)} Nothing was written.",
            "Mend that, or assemble without that claimant.",
            code=ErrorCode.UNAVAILABLE,
        )
    return Findings(
        snapshot_id=public_id(gathered.snapshot, context.workspace.cache_dir, gathered.material.reported),
        standing=[GroundedClaim(claim, judgement.paths(claim.id)) for claim in judgement.standing],
        coverage=judgement.conclusion.coverage,
        not_covered=judgement.conclusion.unknowns,
        advice_section=Adviser.of(gathered.inputs.policies).section,
        notes=[*judgement.notes, *[judgement.not_analysed] * bool(judgement.gaps)],
    )


def _claim_inputs(context: Context, request: AssembleRequest, snapshot: Snapshot) -> Inputs:
    inputs = gather_inputs(context)
    if not request.with_ and not request.import_:
        return inputs
    from lsp_server.service.claims.outside import read_imports, run_tools

    files = [context.workspace.root / name for name in request.import_]
    submissions = [*run_tools(context, snapshot, request.with_), *read_imports(context, snapshot, files)]
    return with_submissions(context, inputs, submissions)


def _choice(request: AssembleRequest, settings: BundleSettings) -> Choice:
    return Choice(
        types=[str(name) for name in request.type],
        tags=request.tags,
        exclude_tags=request.exclude_tags,
        min_relevance=request.min_relevance and str(request.min_relevance),
        max_evidence=request.max_evidence,
        smart=request.smart,
        budget=request.budget or settings.token_budget,
    )


def _settings(context: Context, request: AssembleRequest) -> BundleSettings:
    """Only those that shape the bundle."""
    settings = context.workspace.settings
    may_choose_mode = context.is_person or settings.evidence_mode == "full"
    return BundleSettings(
        evidence_mode=(request.evidence_mode if may_choose_mode else None) or settings.evidence_mode,
        forbidden_paths=settings.forbidden_paths,
        mask_secrets=settings.mask_secrets,
        mask_personal_data=request.mask_personal_data or settings.mask_personal_data,
        prompt_format=request.prompt_format or settings.prompt_format,
    )


def _reply_instructions() -> str:
    from lsp_server.claimants.models.findings import FINDINGS_INSTRUCTIONS

    return FINDINGS_INSTRUCTIONS
