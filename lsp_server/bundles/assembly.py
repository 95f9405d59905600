"""From pins and claims to a sealed bundle. Reads no file and no clock, so equal inputs give equal bytes."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from lsp_server import VERSION
from lsp_server.bundles.builder import build_evidence
from lsp_server.bundles.composing import related_within
from lsp_server.bundles.draft import Draft
from lsp_server.bundles.filling import filled
from lsp_server.bundles.material import AssemblyInputs
from lsp_server.bundles.payloads import (
    ClaimsPayload,
    EvidencePayload,
    LeftOut,
    QuotedClaim,
    QuotedItem,
    QuotedType,
    WorkspacePayload,
)
from lsp_server.bundles.quoting import GroundedClaim, Quoter
from lsp_server.bundles.selection import Selection, obstacles, select
from lsp_server.claims.triage import entries
from lsp_server.contracts.claims import Advice, ClaimGroup
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.routes import Route
from lsp_server.contracts.sinks import SinkCounts
from lsp_server.signing.digests import canonical
from lsp_server.signing.strict_json import MAX_BYTES
from lsp_server.workspace.tokens import TOKENIZER, count_tokens


@dataclass(frozen=True)
class Findings:
    """What arbitration says about the workspace."""

    snapshot_id: str
    standing: Sequence[GroundedClaim] = ()
    suppressed: Sequence[GroundedClaim] = ()
    """Those that are pinned, or all for a bundle of the whole workspace."""
    sinks: SinkCounts | None = None
    coverage: float | None = None
    not_covered: Sequence[str] = ()
    advice_section: Callable[[list[Advice]], dict[str, Any]] | None = None
    notes: Sequence[str] = ()
    """For the user, not for the bundle."""
    groups: Sequence[ClaimGroup] = ()
    routes: Sequence[Route] = ()
    types: Mapping[str, QuotedType] = field(default_factory=dict)
    sinks_by_type: Mapping[str, SinkCounts] = field(default_factory=dict)
    fates: Mapping[str, int] = field(default_factory=dict)
    """How many claims are suppressed, for each reason."""
    files: int = 0
    tools: Sequence[str] = ()


@dataclass(frozen=True)
class Composition:
    flow: str | None
    """As the bundle names it."""
    prompt: str
    tokens: int
    bundle_bytes: bytes
    digest: str
    created_at: str
    snapshot_id: str
    included: list[QuotedItem]
    left_out: dict[str, str]
    quoted: Mapping[str, QuotedItem]
    """The items that were laid out and did not go in, each with what it would cost whole."""
    claims: list[QuotedClaim]
    claims_shown: int
    """How many of those the prompt had room for."""
    masked: int


class Fitted(NamedTuple):
    """What goes into the prompt."""

    draft: Draft
    selection: Selection
    prompt: str
    items: list[QuotedItem]
    """In the prompt's order, each with what it costs there."""
    claims: list[QuotedClaim]
    """All that touch the items, worst first."""
    claims_shown: int


def fit(material: AssemblyInputs, findings: Findings, texts: Mapping[str, str]) -> Fitted:
    """`texts` has the whole text of each file that is pinned or lies on a claim's path."""
    draft = Draft(material, Quoter(material.settings, texts, material.reported))
    draft.quote([*findings.standing, *findings.suppressed])
    if material.scope == "workspace":
        return _without_prompt(draft)
    # Where all fits, nothing is priced.
    selection = select(
        draft.pins, material.choice.model_copy(update={"budget": None}), draft.costs(is_free=True)
    )
    composer, contents = draft.whole(selection)
    budget, has_masks = material.choice.budget, draft.masks_with(list(selection.included)) > 0
    if budget is not None and composer.size(contents, has_masks=has_masks) > budget:
        selection = select(draft.pins, material.choice, draft.costs())
        composer, most = draft.whole(selection)
        has_masks = draft.masks_with(list(selection.included)) > 0
        least = draft.least(list(selection.included))
        contents = filled(
            least, selection.priority, most.claims, budget, partial(composer.size, has_masks=has_masks)
        )
    sizes = composer.item_sizes(contents)
    items = [
        related_within(draft.items[name], contents.items).model_copy(
            update={"reason": reason, "tokens": sizes[name], "shortened": contents.items[name] > 0}
        )
        for name, reason in selection.included.items()
    ]
    prompt = composer.prompt(contents, has_masks=has_masks)
    return Fitted(draft, selection, prompt, items, list(composer.claims.values()), len(contents.claims))


def _without_prompt(draft: Draft) -> Fitted:
    """No model reads a whole workspace's bundle, so it has no budget, and it needs no evidence."""
    barred = obstacles(draft.pins)
    selection = (
        select(draft.pins, draft.material.choice, draft.costs(is_free=True))
        if draft.items
        else Selection(
            {}, {name: barred.get(name, pin.passed_over or "") for name, pin in draft.pins.items()}, []
        )
    )
    items = [related_within(draft.items[name], selection.included) for name in selection.included]
    return Fitted(draft, selection, "", items, draft.all_claims(), len(draft.claims))


def assemble(material: AssemblyInputs, findings: Findings, texts: Mapping[str, str]) -> Composition:
    fitted = fit(material, findings, texts)
    prompt, tokens = fitted.prompt, count_tokens(fitted.prompt) if fitted.prompt else 0
    sections = _sections(fitted, findings)
    if prompt:
        sections["prompt"] = {
            "text": prompt,
            "tokens": tokens,
            "tokenizer": TOKENIZER,
            "format": material.settings.prompt_format,
        }
    bundle = build_evidence(sections, created_at=material.created_at)
    bundle_bytes = canonical(bundle)
    if len(bundle_bytes) > MAX_BYTES:
        raise ClaimantError(
            f"The bundle would be larger than the limit of {MAX_BYTES >> 20} MiB. Nothing was written.",
            "Pin fewer lines, or set a token budget." if prompt else "Exclude some folders in the settings.",
            code=ErrorCode.LIMIT,
        )
    return Composition(
        flow=fitted.draft.task.flow,
        prompt=prompt,
        tokens=tokens,
        bundle_bytes=bundle_bytes,
        digest=bundle["evidence_signature"],
        created_at=material.created_at,
        snapshot_id=findings.snapshot_id,
        included=fitted.items,
        left_out=fitted.selection.left_out,
        quoted=fitted.draft.unused_items(fitted.selection),
        claims=fitted.claims,
        claims_shown=fitted.claims_shown,
        masked=sections["workspace"]["masked"],
    )


def _sections(fitted: Fitted, findings: Findings) -> dict[str, dict[str, Any]]:
    draft, selection, items = fitted.draft, fitted.selection, fitted.items
    material, masker, names = draft.material, draft.quoter.masker, list(selection.included)
    is_flow = material.scope == "flow"
    # Known debt that someone has pinned is still a finding.
    claims = [
        one
        for one in fitted.claims
        if not one.suppression_reason or (is_flow and one.suppression_reason.startswith("Baseline"))
    ]
    shown = {claim.id for claim in claims}
    unshown = Counter(one.claim.severity for one in findings.standing if one.claim.id not in shown)
    advice = [g.claim.advice for g in findings.standing if g.claim.id in shown and g.claim.advice]
    steps = [
        step
        for claim in fitted.claims
        for path in ([claim.location], *claim.paths, claim.grounds)
        for step in path
    ]
    quoted = [*steps, *(item for item in items if not item.is_stored_text)]
    masks_before = masker.count
    rules = masker.value(findings.advice_section(advice)) if advice and findings.advice_section else None
    groups = [
        draft.quoter.group(group, members) for members, group in entries(claims, findings.groups) if group
    ]
    files = {item.file_path for item in items} if is_flow else {r.location.file_path for r in findings.routes}
    routes = draft.quoter.routes(findings.routes, files, shown)
    types = {claim.type for claim in fitted.claims}.union(findings.sinks_by_type)
    not_covered = [masker.text(gap) for gap in findings.not_covered]
    left_out = [
        LeftOut(evidence_id=name, reason=masker.text(why)) for name, why in selection.left_out.items()
    ]
    payloads = {
        "task": draft.task,
        "evidence": EvidencePayload(items=items, left_out=left_out),
        "claims": ClaimsPayload(
            claims=claims,
            set_aside=[claim for claim in fitted.claims if claim.id not in shown],
            types={name: findings.types[name] for name in types if name in findings.types},
            groups=groups,
            elsewhere=unshown.total(),
            withheld={} if is_flow else unshown,
            routes=routes,
            routes_elsewhere=len(findings.routes) - len(routes),
        ),
        "workspace": WorkspacePayload(
            project=masker.text(material.project),
            scope=material.scope,
            claimant_version=VERSION,
            commit=material.commit,
            modified_files=sorted(
                {lines.file_path for lines in quoted}.intersection(material.modified_files)
            ),
            snapshot_id=findings.snapshot_id,
            coverage=findings.coverage,
            not_covered=not_covered,
            sinks=dict(findings.sinks or {}),
            sinks_by_type={name: dict(counts) for name, counts in findings.sinks_by_type.items()},
            suppressed=dict(findings.fates),
            files=findings.files,
            tools=list(findings.tools),
            evidence_mode=material.settings.evidence_mode,
            masking=["secrets"] * masker.secrets + ["personal_data"] * masker.personal,
            masked=draft.masks_with(names) + masker.count - masks_before,
        ),
    }
    sections = {name: payload.model_dump(mode="json") for name, payload in payloads.items()}
    return sections | ({"advice": rules} if rules else {})
