"""Assembling a flow's evidence, and saying what went in."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from lsp_server.bundles import assembly
from lsp_server.bundles.assembly import Composition, Findings
from lsp_server.bundles.inputs import AssemblyOptions, Collected, collect, with_kept_claims
from lsp_server.bundles.pins import Pinned, pinned
from lsp_server.bundles.results import AssembleResult, ItemCost
from lsp_server.bundles.selection import OverBudget
from lsp_server.claims.checker import Checker
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.evidence.view import CollectionView
from lsp_server.redaction.masker import Masker
from lsp_server.workspace.text import split_lines
from lsp_server.workspace.tokens import count_tokens
from lsp_server.workspace.wording import counted


class FlowAssembly(NamedTuple):
    collection: Pinned
    collected: Collected
    composition: Composition
    result: AssembleResult

    def record_use(self) -> None:
        items = self.collection.items
        self.collection.view.record_use(items[item.evidence_id] for item in self.composition.included)


def assemble_flow(
    view: CollectionView, checker: Checker, options: AssemblyOptions, reporter: Reporter, *, dry_run: bool
) -> FlowAssembly:
    """Writes nothing. A dry run that is over the budget gives the least that must go in."""
    collection = pinned(view, options.choice)
    collected, findings = collect(
        checker, with_kept_claims(options, collection), collection.pins, collection.task, reporter
    )
    _refuse_shifted_code(collection, collected)
    too_much = None
    try:
        composition = assembly.assemble(collected.material, findings, collected.texts)
    except OverBudget as error:
        if not dry_run:
            raise
        too_much, choice = str(error), options.choice.model_copy(update={"budget": error.needed})
        composition = assembly.assemble(
            collected.material.model_copy(update={"choice": choice}), findings, collected.texts
        )
    result = _described(collection, collected, findings, composition)
    if dry_run:
        result = result.model_copy(update={"summary": too_much or f"Would assemble {result.summary}."})
    return FlowAssembly(collection, collected, composition, result)


class PromptSize(NamedTuple):
    tokens: int
    """Of the prompt as it would be. If what must go in is over the budget, of that."""
    by_item: dict[str, int]
    left_out: dict[str, str]
    """Both by uid."""


def measure_flow(
    view: CollectionView, checker: Checker, options: AssemblyOptions, reporter: Reporter
) -> PromptSize:
    """What `assemble_flow` would give, without sealing a bundle."""
    collection = pinned(view, options.choice)
    options = replace(with_kept_claims(options, collection), counts_sinks=False)
    collected, findings = collect(checker, options, collection.pins, collection.task, reporter)
    try:
        fitted = assembly.fit(collected.material, findings, collected.texts)
    except OverBudget as error:
        choice = options.choice.model_copy(update={"budget": error.needed})
        fitted = assembly.fit(
            collected.material.model_copy(update={"choice": choice}), findings, collected.texts
        )
    items = [*fitted.items, *fitted.draft.unused_items(fitted.selection).values()]
    uids = {name: item.uid for name, item in collection.items.items() if item.state == "active"}
    return PromptSize(
        count_tokens(fitted.prompt),
        {collection.items[item.evidence_id].uid: item.tokens for item in items},
        {uids[name]: why for name, why in fitted.selection.left_out.items() if name in uids},
    )


def _refuse_shifted_code(collection: Pinned, collected: Collected) -> None:
    """A file that changed between being searched and being read would put a pin on the wrong lines."""
    texts = collected.texts
    lines_of = cache(lambda path: split_lines(texts[path]))
    for pin in (pin for pin in collection.pins if pin.is_found and pin.file_path in texts):
        lines = lines_of(pin.file_path)[pin.start_line - 1 : pin.end_line]
        if "\n".join(lines) != collection.found_texts[pin.evidence_id]:
            raise ClaimantError(
                f"{pin.file_path} changed during assembly. Nothing was written.",
                "Assemble again.",
                code=ErrorCode.CONFLICT,
            )


def _described(
    collection: Pinned, collected: Collected, findings: Findings, composition: Composition
) -> AssembleResult:
    pins = {pin.evidence_id: pin for pin in collection.pins}
    masker, budget = (
        Masker.of(collected.material.settings, collected.material.reported),
        collected.material.choice.budget,
    )

    def left_out(name: str, reason: str) -> ItemCost:
        pin, item = pins[name], composition.quoted.get(name)
        return ItemCost(
            evidence_id=name,
            title=item.title if item else masker.text(pin.title),
            place=pin.place,
            status=pin.status,
            tokens=item.tokens if item else None,
            reason=reason,
        )

    parts = [counted(len(composition.included), "item")]
    parts += [f"and {counted(len(composition.claims), 'claim')}"] * bool(composition.claims)
    parts += [f"in {composition.tokens:,}", f"of {budget:,} tokens" if budget else "tokens"]
    asides = [f"{len(composition.left_out):,} left out"] * bool(composition.left_out)
    asides += [
        f"{count:,} shortened" for count in [sum(item.shortened for item in composition.included)] if count
    ]
    asides += [f"{counted(composition.masked, 'place')} masked"] * bool(composition.masked)
    return AssembleResult(
        summary=" ".join(parts) + (f" ({', '.join(asides)})" if asides else ""),
        digest=composition.digest,
        tokens=composition.tokens,
        budget=budget,
        masked=composition.masked,
        claims=len(composition.claims),
        included=[
            ItemCost(place=item.place, **item.model_dump(include=set(ItemCost.model_fields)))
            for item in composition.included
        ],
        left_out=[left_out(name, reason) for name, reason in composition.left_out.items()],
        notes=[*collection.notes, *findings.notes, *_cautions(collection, composition)],
        prompt=composition.prompt,
    )


def _cautions(collection: Pinned, composition: Composition) -> Iterator[str]:
    view = collection.view
    for status, consequence in (
        ("changed", "Changed since it was pinned, and quoted as it is now"),
        ("ambiguous", "Matching several places, so the stored text is quoted"),
        ("lost", "No longer found, so the stored text is quoted"),
    ):
        if names := [f"{i.place} (E{i.evidence_id})" for i in composition.included if i.status == status]:
            yield f"{consequence}: {', '.join(names)}." + view.advice("See `claimant evidence refresh`.")
    if unshown := len(composition.claims) - composition.claims_shown:
        lacking = counted(unshown, "claim")
        yield f"The budget went to the pins first, so the prompt lacks {lacking} that the bundle has."
    for item in composition.included:
        if (state := collection.items[item.evidence_id].state) != "active":
            included = f"{item.place} is included because {item.reason}"
            yield f"E{item.evidence_id} is not active ({state}), but {included}."
