"""Gathering what an assembly needs from the workspace. Writes and signs nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lsp_server.bundles import assembly
from lsp_server.bundles.assembly import Composition, Findings
from lsp_server.bundles.material import AssemblyInputs, Choice, Pin, Task
from lsp_server.bundles.outputs import is_output
from lsp_server.bundles.quoting import GroundedClaim, claims_on
from lsp_server.bundles.revision import revision_of
from lsp_server.claims.advice.adviser import Adviser
from lsp_server.claims.checker import Checker
from lsp_server.claims.inputs import Inputs, Query
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.known_secrets import files_with_secrets
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.settings import BundleSettings
from lsp_server.redaction.forbidden import is_forbidden
from lsp_server.redaction.masker import Masker
from lsp_server.redaction.reported import Reported
from lsp_server.redaction.snapshots import public_id
from lsp_server.workspace.clock import timestamp
from lsp_server.workspace.snapshot import Snapshot


@dataclass(frozen=True)
class AssemblyOptions:
    choice: Choice
    settings: BundleSettings
    ask_findings: bool = False
    tools: Sequence[str] = ()
    imports: Sequence[Path] = ()


@dataclass(frozen=True)
class Gathered:
    """Every input of an assembly. Stored, they give the same bundle again."""

    material: AssemblyInputs
    snapshot: Snapshot
    inputs: Inputs
    other_texts: Mapping[str, str]
    """The pinned files that the snapshot does not hold."""

    @property
    def texts(self) -> dict[str, str]:
        analysed = {path: file.text for path, file in self.snapshot.files.items()}
        return {**self.inputs.other_files, **self.other_texts, **analysed}


def shaping_settings(settings: BundleSettings) -> BundleSettings:
    """Only those that shape a bundle."""
    shaping = ("evidence_mode", "forbidden_paths", "mask_secrets", "mask_personal_data", "prompt_format")
    return BundleSettings(**{name: getattr(settings, name) for name in shaping})


def compose(
    checker: Checker, options: AssemblyOptions, pins: Sequence[Pin], task: Task, reporter: Reporter
) -> Composition:
    gathered, findings = gather(checker, options, pins, task, reporter)
    return assembly.assemble(gathered.material, findings, gathered.texts)


def gather(
    checker: Checker, options: AssemblyOptions, pins: Sequence[Pin], task: Task, reporter: Reporter
) -> tuple[Gathered, Findings]:
    workspace = checker.workspace
    material = AssemblyInputs(
        task=task,
        pins=list(pins),
        choice=options.choice,
        settings=options.settings,
        reply_instructions=_reply_instructions() if options.ask_findings else "",
        created_at=timestamp(),
    )
    snapshot = workspace.snapshot()
    if outputs := [path for path, file in snapshot.files.items() if is_output(file.text)]:
        # An earlier bundle or report would otherwise make each assembly differ from the last.
        snapshot = snapshot.with_texts(dict.fromkeys(outputs))
    quoted = [pin for pin in pins if pin.is_found and not is_forbidden(pin.file_path, material.settings)]
    others = sorted({pin.file_path for pin in quoted} - snapshot.files.keys())
    other_texts = {path: workspace.read_text(path) for path in others}
    judgement = checker.check(
        Query(tools=options.tools, imports=options.imports, snapshot=snapshot), reporter
    )
    gathered = Gathered(material, snapshot, judgement.inputs, other_texts)
    findings = findings_of(judgement, material, workspace.cache_dir)
    shown = {pin.file_path for pin in quoted}
    for claims in claims_on(quoted, findings.standing).values():
        shown.update(span.file_path for grounded in claims for span in grounded.quoted_spans())
    texts = gathered.texts
    commit, modified = revision_of(workspace.root, {path: texts[path] for path in shown if path in texts})
    repeated = [
        *(texts.get(path, "") for path in sorted(shown)),
        *(route.path or "" for route in findings.routes),
    ]
    reported = _reported(checker, material, repeated)
    material = material.model_copy(
        update={"commit": commit, "modified_files": modified, "reported": reported}
    )
    named = replace(findings, snapshot_id=public_id(snapshot, reported=reported))
    return replace(gathered, material=material), named


def _reported(checker: Checker, material: AssemblyInputs, shown: Sequence[str]) -> list[Reported]:
    """What was pointed out, and the secrets of other files that these texts or the reasons repeat."""
    said = [f"{pin.title} {pin.justification} {pin.context_note} {pin.stored_text}" for pin in material.pins]
    masker = Masker()
    masker.learn_about(
        " ".join([material.task.title, material.task.request, *said, *shown]),
        files_with_secrets(checker.workspace),
    )
    return [
        *checker.secrets.reported(),
        *(secret for pin in material.pins for secret in pin.reported),
        *masker.known,
    ]


def findings_of(judgement: Judgement, material: AssemblyInputs, cache_dir: Path) -> Findings:
    if judgement.failures:
        raise ClaimantError(
            f"{' '.join(judgement.failures)} Nothing was written.",
            "Mend that, or assemble without that claimant.",
            code=ErrorCode.UNAVAILABLE,
        )
    return Findings(
        snapshot_id=public_id(judgement.snapshot, cache_dir, material.reported),
        standing=[
            GroundedClaim(claim, judgement.paths(claim.id), judgement.grounds(claim.id))
            for claim in judgement.standing
        ],
        groups=judgement.groups.all(),
        routes=judgement.routes,
        coverage=judgement.conclusion.coverage,
        not_covered=judgement.conclusion.unknowns,
        advice_section=Adviser.of(judgement.inputs.policies).section,
        notes=[*judgement.notes, *[judgement.not_analysed] * bool(judgement.gaps)],
    )


def _reply_instructions() -> str:
    from lsp_server.claims.claimants.models.findings import FINDINGS_INSTRUCTIONS

    return FINDINGS_INSTRUCTIONS
