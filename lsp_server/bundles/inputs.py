"""Reading what an assembly needs from the workspace. Writes and signs nothing."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lsp_server.bundles import assembly
from lsp_server.bundles.assembly import Composition, Findings
from lsp_server.bundles.material import AssemblyInputs, Choice, Pin, Scope, Task
from lsp_server.bundles.outputs import is_output
from lsp_server.bundles.payloads import QuotedType
from lsp_server.bundles.pins import Pinned
from lsp_server.bundles.project_name import declared_name
from lsp_server.bundles.quoting import GroundedClaim, claims_on
from lsp_server.bundles.revision import revision_of
from lsp_server.claims.advice.adviser import Adviser
from lsp_server.claims.checker import Checker
from lsp_server.claims.inputs import Inputs, Query
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.known_secrets import files_with_secrets
from lsp_server.claims.naming import claim_types, type_title
from lsp_server.claims.sinks.statuses import count_sinks, list_sinks
from lsp_server.claims.summary import fate
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.settings import BundleSettings
from lsp_server.contracts.sinks import SinkCounts, SinkStatus
from lsp_server.contracts.submissions import Submission
from lsp_server.redaction.forbidden import is_forbidden
from lsp_server.redaction.masker import Masker
from lsp_server.redaction.reported import Reported
from lsp_server.redaction.snapshots import public_id
from lsp_server.workspace.clock import timestamp
from lsp_server.workspace.snapshot import Snapshot
from lsp_server.workspace.wording import one_line


@dataclass(frozen=True)
class AssemblyOptions:
    choice: Choice
    settings: BundleSettings
    ask_findings: bool = False
    tools: Sequence[str] = ()
    imports: Sequence[Path] = ()
    submissions: Sequence[Submission] = ()
    """Findings that are at hand already."""
    about_a_change: Sequence[str] = ()
    """The ids of pinned claims that only a comparison with a revision makes."""
    counts_sinks: bool = True
    scope: Scope = "flow"
    default_project: str = ""
    """The project's name if it declares none. A folder's name differs from clone to clone."""
    configured: bool = False
    """Whether to run the tools, and read the reports, that the settings name."""


@dataclass(frozen=True)
class Collected:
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


def with_kept_claims(options: AssemblyOptions, collection: Pinned) -> AssemblyOptions:
    kept = [Submission(name="ctx/evidence", claims=collection.statements)] if collection.statements else []
    return replace(
        options, submissions=[*options.submissions, *kept], about_a_change=collection.about_a_change
    )


def compose(
    checker: Checker, options: AssemblyOptions, pins: Sequence[Pin], task: Task, reporter: Reporter
) -> Composition:
    collected, findings = collect(checker, options, pins, task, reporter)
    return assembly.assemble(collected.material, findings, collected.texts)


def collect(
    checker: Checker, options: AssemblyOptions, pins: Sequence[Pin], task: Task, reporter: Reporter
) -> tuple[Collected, Findings]:
    workspace = checker.workspace
    if options.scope == "workspace":
        # Whichever flow is current, it has no say in this bundle.
        task, pins = Task(), [pin.model_copy(update={"has_one_subject": False}) for pin in pins]
    material = AssemblyInputs(
        scope=options.scope,
        project=declared_name(workspace) or options.default_project,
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
    query = Query(
        configured=options.configured,
        tools=options.tools,
        imports=options.imports,
        submissions=options.submissions,
        snapshot=snapshot,
    )
    judgement = checker.check(query, reporter)
    if run := next(filter(None, checker.recent.that_showed(options.about_a_change).values()), None):
        compared = judgement.inputs.model_copy(update={"earlier_routes": run.earlier_routes})
        judgement = checker.judge(snapshot, compared, reporter)
    collected = Collected(material, snapshot, judgement.inputs, other_texts)
    findings = findings_of(judgement, material, reporter, counts_sinks=options.counts_sinks)
    shown = {pin.file_path for pin in quoted}
    claims = [*findings.standing, *findings.suppressed]
    if options.scope == "flow":
        claims = [grounded for on_pin in claims_on(quoted, claims).values() for grounded in on_pin]
    shown.update(span.file_path for grounded in claims for span in grounded.quoted_spans())
    texts = collected.texts
    commit, modified = revision_of(workspace.root, {path: texts[path] for path in shown if path in texts})
    repeated = [
        *(texts.get(path, "") for path in sorted(shown)),
        *(route.path or "" for route in findings.routes),
        *(grounded.verdict.reason for grounded in claims if grounded.verdict),
        *(grounded.claim.suppression_reason or "" for grounded in claims),
    ]
    reported = _reported(checker, material, snapshot, repeated)
    material = material.model_copy(
        update={"commit": commit, "modified_files": modified, "reported": reported}
    )
    named = replace(findings, snapshot_id=public_id(snapshot, reported=reported))
    return replace(collected, material=material), named


def _reported(
    checker: Checker, material: AssemblyInputs, snapshot: Snapshot, shown: Sequence[str]
) -> list[Reported]:
    """What was pointed out, and the secrets of other files that these texts or the reasons repeat."""
    said = [f"{pin.title} {pin.justification} {pin.context_note} {pin.stored_text}" for pin in material.pins]
    masker = Masker()
    masker.learn_about(
        " ".join([material.task.title, material.task.request, *said, *shown]),
        files_with_secrets(checker.workspace, snapshot),
    )
    return [
        *checker.secrets.reported(),
        *(secret for pin in material.pins for secret in pin.reported),
        *masker.known,
    ]


def findings_of(
    judgement: Judgement, material: AssemblyInputs, reporter: Reporter, *, counts_sinks: bool = True
) -> Findings:
    if judgement.failures:
        raise ClaimantError(
            f"{' '.join(judgement.failures)} Nothing was written.",
            "Mend that, or do without that tool or import.",
            code=ErrorCode.UNAVAILABLE,
        )
    named = {
        name: pin for pin in material.pins if pin.status and not pin.passed_over for name in pin.claim_ids
    }

    def grounded(claim: Claim) -> GroundedClaim:
        rivals = [rival.id for rival in judgement.rivals(claim.id)]
        verdict = judgement.verdict(claim.id)
        event = verdict.event if verdict else None
        return GroundedClaim(claim, judgement.paths(claim.id), judgement.grounds(claim.id), rivals, event)

    is_whole, options = material.scope == "workspace", judgement.inputs.options
    suppressed = [
        claim
        for claim in judgement.claims
        if fate(claim) not in ("stands", "superseded", "outdated", "ungrounded")
    ]
    gone = [
        f"The claim that was pinned at {one_line(pin.file_path)}:{pin.start_line} "
        f"(E{pin.evidence_id}, {name}) is not made on the code as it is now."
        for name, pin in named.items()
        if not judgement.claim(name)
    ]
    return Findings(
        snapshot_id=public_id(judgement.snapshot, judgement.engine.cache_dir, material.reported),
        standing=list(map(grounded, judgement.standing)),
        suppressed=[one for one in map(grounded, suppressed) if is_whole or one.is_among(named)],
        sinks=count_sinks(judgement, reporter) if counts_sinks else None,
        sinks_by_type=_sinks_by_type(judgement, reporter) if is_whole else {},
        types={
            name: QuotedType(title=type_title(name, options), impact=template.impact)
            for name, template in claim_types(options).items()
        },
        fates=Counter(map(fate, suppressed)),
        files=judgement.report.files,
        tools=sorted(
            {
                said.claimant.partition(":")[0]
                for submission in judgement.inputs.submissions
                for said in submission.claims
                if said.kind == "tool"
            }
        ),
        groups=judgement.groups.all(),
        routes=judgement.routes,
        coverage=judgement.conclusion.coverage,
        not_covered=judgement.conclusion.unknowns,
        advice_section=Adviser.of(judgement.inputs.policies).section,
        notes=[*gone, *judgement.notes, *[judgement.not_analysed] * bool(judgement.gaps)],
    )


def _sinks_by_type(judgement: Judgement, reporter: Reporter) -> dict[str, SinkCounts]:
    statuses: dict[str, list[SinkStatus]] = defaultdict(list)
    for sink in list_sinks(judgement, reporter):
        statuses[sink.type].append(sink.status)
    return {name: SinkCounts.of(listed) for name, listed in statuses.items()}


def _reply_instructions() -> str:
    from lsp_server.claims.claimants.models.findings import FINDINGS_INSTRUCTIONS

    return FINDINGS_INSTRUCTIONS
