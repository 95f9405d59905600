"""From pins and claims to a sealed bundle. Reads no file and no clock, so equal inputs give equal bytes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from lsp_server import VERSION
from lsp_server.bundles.builder import build_evidence
from lsp_server.bundles.material import AssemblyInputs, Pin
from lsp_server.bundles.payloads import (
    ClaimsPayload,
    EvidencePayload,
    LeftOut,
    QuotedClaim,
    QuotedItem,
    TaskPayload,
    WorkspacePayload,
)
from lsp_server.bundles.prompt import Frame, Layout
from lsp_server.bundles.prompt_markdown import MarkdownLayout
from lsp_server.bundles.prompt_xml import XmlLayout
from lsp_server.bundles.quoting import GroundedClaim, Quoter, claims_on
from lsp_server.bundles.selection import Costs, Selection, obstacles, select, with_dependencies
from lsp_server.claims.triage import entries, gravity
from lsp_server.contracts.claims import Advice, ClaimGroup
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.routes import Route
from lsp_server.signing.digests import canonical
from lsp_server.signing.strict_json import MAX_BYTES
from lsp_server.workspace.tokens import TOKENIZER, count_tokens

_LAYOUTS: dict[str, Layout] = {"markdown": MarkdownLayout(), "xml": XmlLayout()}


@dataclass(frozen=True)
class Findings:
    """What arbitration says about the workspace."""

    snapshot_id: str
    standing: Sequence[GroundedClaim] = ()
    coverage: float | None = None
    not_covered: Sequence[str] = ()
    advice_section: Callable[[list[Advice]], dict[str, Any]] | None = None
    notes: Sequence[str] = ()
    """For the user, not for the bundle."""
    groups: Sequence[ClaimGroup] = ()
    routes: Sequence[Route] = ()


@dataclass(frozen=True)
class Composition:
    prompt: str
    tokens: int
    bundle_bytes: bytes
    digest: str
    created_at: str
    snapshot_id: str
    included: list[QuotedItem]
    left_out: dict[str, str]
    quoted: Mapping[str, QuotedItem]
    """Every item that was considered, with its cost, whether it went in or not."""
    claims: list[QuotedClaim]
    masked: int


def assemble(material: AssemblyInputs, findings: Findings, texts: Mapping[str, str]) -> Composition:
    """`texts` has the whole text of each file that is pinned or lies on a claim's path."""
    draft = _Draft(material, Quoter(material.settings, texts, material.reported))
    draft.quote(findings.standing)
    selection = select(draft.pins, material.choice, draft.costs())
    names = list(selection.included)
    prompt = draft.prompt(names)
    tokens = count_tokens(prompt)
    sections = _sections(draft, selection, findings)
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
            "Pass --budget, or pin fewer lines.",
            code=ErrorCode.LIMIT,
        )
    return Composition(
        prompt=prompt,
        tokens=tokens,
        bundle_bytes=bundle_bytes,
        digest=bundle["evidence_signature"],
        created_at=material.created_at,
        snapshot_id=findings.snapshot_id,
        included=draft.chosen_items(selection.included),
        left_out=selection.left_out,
        quoted=draft.items,
        claims=draft.claims_with(names),
        masked=sections["workspace"]["masked"],
    )


@dataclass
class _Draft:
    """Every item and claim that could go in, masked, laid out and counted once."""

    material: AssemblyInputs
    quoter: Quoter
    pins: dict[str, Pin] = field(default_factory=dict)
    items: dict[str, QuotedItem] = field(default_factory=dict)
    claims: dict[str, QuotedClaim] = field(default_factory=dict)
    task: TaskPayload = field(default_factory=TaskPayload)
    _masks: dict[tuple[str, str], int] = field(default_factory=dict)

    @property
    def _frame(self) -> Frame:
        layout = _LAYOUTS[self.material.settings.prompt_format]
        return Frame(layout, self.task, self.material.reply_instructions)

    def quote(self, standing: Sequence[GroundedClaim]) -> None:
        quoter, layout = self.quoter, self._frame.layout
        for pin in self.material.pins:
            barred = {"barred": "it is in a forbidden path"}
            self.pins[pin.evidence_id] = (
                pin.model_copy(update=barred) if quoter.is_forbidden(pin.file_path) else pin
            )
        blocked = obstacles(self.pins)
        wanted = [name for name, pin in self.pins.items() if not pin.passed_over and name not in blocked]
        candidates = [self.pins[name] for name in with_dependencies(self.pins, wanted)]
        allowed = [grounded for grounded in standing if not quoter.is_forbidden(grounded.span.file_path)]
        on_pins = claims_on(candidates, allowed)
        touched = {grounded.claim.id: grounded for claims in on_pins.values() for grounded in claims}
        quoter.learn(candidates, list(touched.values()))
        with self._counting_masks("task", ""):
            task, masker = self.material.task, quoter.masker
            said = {"title": masker.prose(task.title), "request": masker.prose(task.request)}
            rest = task.model_dump(exclude=set(said)) | {"choice": self.material.choice.model_dump()}
            self.task = TaskPayload.model_validate(masker.value(rest) | said)
        for claim_id, grounded in touched.items():
            with self._counting_masks("claim", claim_id):
                self.claims[claim_id] = quoter.claim(grounded)
        for pin in candidates:
            with self._counting_masks("item", pin.evidence_id):
                item = quoter.item(pin, [grounded.claim.id for grounded in on_pins[pin.evidence_id]])
            self.items[pin.evidence_id] = item
        for name, item in self.items.items():
            tokens = count_tokens(layout.item(_related_within(item, self.items)))
            self.items[name] = item.model_copy(update={"tokens": tokens})

    @contextmanager
    def _counting_masks(self, kind: str, name: str) -> Iterator[None]:
        before = self.quoter.masker.count
        yield
        self._masks[kind, name] = self.quoter.masker.count - before

    def masks_with(self, names: Sequence[str]) -> int:
        parts = [("item", name) for name in names] + [
            ("claim", claim.id) for claim in self.claims_with(names)
        ]
        return sum(self._masks[part] for part in [("task", ""), *parts])

    def costs(self) -> Costs:
        frame = self._frame
        claim_tokens = {name: count_tokens(frame.layout.claim(claim)) for name, claim in self.claims.items()}
        fullest = frame.around([], [""] * bool(self.claims), has_masks=any(self._masks.values()))
        return Costs(
            frame=count_tokens(fullest),
            items={name: item.tokens for name, item in self.items.items()},
            claims={name: {c: claim_tokens[c] for c in item.claim_ids} for name, item in self.items.items()},
            exact=lambda names: count_tokens(self.prompt(names)),
        )

    def chosen_items(self, reasons: Mapping[str, str]) -> list[QuotedItem]:
        return [
            _related_within(self.items[name], reasons).model_copy(update={"reason": reason})
            for name, reason in reasons.items()
        ]

    def claims_with(self, names: Sequence[str]) -> list[QuotedClaim]:
        """Worst first."""
        claims = {
            claim_id: self.claims[claim_id] for name in names for claim_id in self.items[name].claim_ids
        }
        return sorted(claims.values(), key=_by_gravity)

    def prompt(self, names: Sequence[str]) -> str:
        frame = self._frame
        return frame.around(
            [frame.layout.item(item) for item in self.chosen_items(dict.fromkeys(names, ""))],
            [frame.layout.claim(claim) for claim in self.claims_with(names)],
            has_masks=self.masks_with(names) > 0,
        )


def _related_within(item: QuotedItem, present: Mapping[str, object]) -> QuotedItem:
    """A reader cannot follow a relation to an item that is not there."""
    relations = {kind: [name for name in names if name in present] for kind, names in item.relations.items()}
    return item.model_copy(update={"relations": {kind: names for kind, names in relations.items() if names}})


def _by_gravity(claim: QuotedClaim) -> tuple[tuple[int, ...], str, int, str]:
    place = claim.location
    return gravity(claim), place.file_path, place.start_line, claim.id


def _sections(draft: _Draft, selection: Selection, findings: Findings) -> dict[str, dict[str, Any]]:
    material, masker, names = draft.material, draft.quoter.masker, list(selection.included)
    items, claims = draft.chosen_items(selection.included), draft.claims_with(names)
    shown = {claim.id for claim in claims}
    advice = [g.claim.advice for g in findings.standing if g.claim.id in shown and g.claim.advice]
    steps = [
        step for claim in claims for path in ([claim.location], *claim.paths, claim.grounds) for step in path
    ]
    quoted = [*steps, *(item for item in items if not item.is_stored_text)]
    masks_before = masker.count
    rules = masker.value(findings.advice_section(advice)) if advice and findings.advice_section else None
    groups = [
        draft.quoter.group(group, members) for members, group in entries(claims, findings.groups) if group
    ]
    routes = draft.quoter.routes(findings.routes, {item.file_path for item in items}, shown)
    not_covered = [masker.text(gap) for gap in findings.not_covered]
    left_out = [
        LeftOut(evidence_id=name, reason=masker.text(why)) for name, why in selection.left_out.items()
    ]
    payloads = {
        "task": draft.task,
        "evidence": EvidencePayload(items=items, left_out=left_out),
        "claims": ClaimsPayload(
            claims=claims,
            groups=groups,
            elsewhere=len(findings.standing) - len(claims),
            routes=routes,
            routes_elsewhere=len(findings.routes) - len(routes),
        ),
        "workspace": WorkspacePayload(
            claimant_version=VERSION,
            commit=material.commit,
            modified_files=sorted(
                {lines.file_path for lines in quoted}.intersection(material.modified_files)
            ),
            snapshot_id=findings.snapshot_id,
            coverage=findings.coverage,
            not_covered=not_covered,
            evidence_mode=material.settings.evidence_mode,
            masking=["secrets"] * masker.secrets + ["personal_data"] * masker.personal,
            masked=draft.masks_with(names) + masker.count - masks_before,
        ),
    }
    sections = {name: payload.model_dump(mode="json") for name, payload in payloads.items()}
    return sections | ({"advice": rules} if rules else {})
