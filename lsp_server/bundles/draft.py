"""Every item and claim that could go into a bundle, masked once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from lsp_server.bundles.composing import Composer, Contents
from lsp_server.bundles.material import AssemblyInputs, Pin
from lsp_server.bundles.payloads import (
    MASKED_FLOW,
    QuotedClaim,
    QuotedItem,
    TaskPayload,
)
from lsp_server.bundles.prompt import PATHS_SHOWN, Frame, Layout
from lsp_server.bundles.prompt_markdown import MarkdownLayout
from lsp_server.bundles.prompt_xml import XmlLayout
from lsp_server.bundles.quoting import GroundedClaim, Quoter, claims_on, paths_on
from lsp_server.bundles.selection import Costs, Selection, obstacles, with_dependencies
from lsp_server.claims.triage import gravity
from lsp_server.contracts.spans import PathStep
from lsp_server.workspace.tokens import count_tokens

_LAYOUTS: dict[str, Layout] = {"markdown": MarkdownLayout(), "xml": XmlLayout()}


@dataclass
class Draft:
    material: AssemblyInputs
    quoter: Quoter
    pins: dict[str, Pin] = field(default_factory=dict)
    items: dict[str, QuotedItem] = field(default_factory=dict)
    claims: dict[str, QuotedClaim] = field(default_factory=dict)
    task: TaskPayload = field(default_factory=TaskPayload)
    _chosen: set[str] = field(default_factory=set)
    """The claims that were pinned or gathered."""
    _masks: dict[tuple[str, str], int] = field(default_factory=dict)

    @property
    def _frame(self) -> Frame:
        layout = _LAYOUTS[self.material.settings.prompt_format]
        return Frame(layout, self.task, self.material.reply_instructions)

    def quote(self, standing: Sequence[GroundedClaim]) -> None:
        quoter = self.quoter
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
        if self._is_whole_workspace:
            touched = {grounded.claim.id: grounded for grounded in allowed}
        named = {claim_id for pin in candidates for claim_id in pin.claim_ids}
        self._chosen = {name for name, one in touched.items() if one.is_among(named)}
        quoter.learn(candidates, list(touched.values()))
        with self._counting_masks("task", ""):
            task, masker = self.material.task, quoter.masker
            said = {"title": masker.prose(task.title), "request": masker.prose(task.request)}
            if task.flow and said["title"] != task.title:
                # A slug is made of the title, so it would spell what was masked there.
                said["flow"] = MASKED_FLOW
            rest = task.model_dump(exclude=set(said)) | {"choice": self.material.choice.model_dump()}
            self.task = TaskPayload.model_validate(masker.value(rest) | said)
        for claim_id, grounded in touched.items():
            with self._counting_masks("claim", claim_id):
                self.claims[claim_id] = quoter.claim(grounded, self._paths_of(grounded, candidates))
        for pin in candidates:
            with self._counting_masks("item", pin.evidence_id):
                item = quoter.item(pin, [grounded.claim.id for grounded in on_pins[pin.evidence_id]])
            self.items[pin.evidence_id] = item

    @property
    def _is_whole_workspace(self) -> bool:
        return self.material.scope == "workspace"

    def _paths_of(self, grounded: GroundedClaim, pins: Sequence[Pin]) -> Sequence[Sequence[PathStep]]:
        if not self._is_whole_workspace:
            return grounded.paths_through(pins)
        return () if grounded.claim.suppressed else grounded.paths[:PATHS_SHOWN]

    @contextmanager
    def _counting_masks(self, kind: str, name: str) -> Iterator[None]:
        before = self.quoter.masker.count
        yield
        self._masks[kind, name] = self.quoter.masker.count - before

    def masks_with(self, names: Sequence[str]) -> int:
        claim_ids = {claim_id for name in names for claim_id in self.items[name].claim_ids}
        claim_ids.update(self.claims if self._is_whole_workspace else ())
        parts = [("item", name) for name in names] + [("claim", claim_id) for claim_id in claim_ids]
        return sum(self._masks[part] for part in [("task", ""), *parts])

    def costs(self, *, is_free: bool = False) -> Costs:
        if is_free:
            return Costs(0, lambda name, before: 0, {name: {} for name in self.items}, lambda names: 0)
        composer = self._any_choice

        def price(name: str, before: Sequence[str]) -> int:
            forms = {other: composer.shortest(other) for other in before}
            return composer.price(name, composer.shortest(name), forms, self._chosen_on(name))

        fullest = self._frame.around([], [""] * bool(self._chosen), has_masks=any(self._masks.values()))
        return Costs(
            frame=count_tokens(fullest),
            item=price,
            claims={
                name: {one: composer.claim_price(one) for one in self._chosen_on(name)} for name in self.items
            },
            exact=lambda names: count_tokens(
                self._composer(names).prompt(self.least(names), has_masks=self.masks_with(names) > 0)
            ),
        )

    def least(self, names: Sequence[str]) -> Contents:
        """Each item in its shortest form, and its own claims without their paths."""
        claims = {claim_id: 0 for name in names for claim_id in self._chosen_on(name)}
        return Contents({name: self._any_choice.shortest(name) for name in names}, claims)

    def whole(self, selection: Selection) -> tuple[Composer, Contents]:
        composer = self._composer(list(selection.included))
        paths = {name: min(len(claim.paths), PATHS_SHOWN) or 1 for name, claim in composer.claims.items()}
        if not self._chosen.isdisjoint(paths):
            # The question is about the chosen claims, and the paths of the others would crowd it out.
            paths = {name: count if name in self._chosen else 0 for name, count in paths.items()}
        return composer, Contents(dict.fromkeys(selection.included, 0), paths)

    def all_claims(self) -> list[QuotedClaim]:
        return sorted(self.claims.values(), key=_by_gravity)

    def unused_items(self, selection: Selection) -> dict[str, QuotedItem]:
        return {
            name: item.model_copy(
                update={"tokens": self._any_choice.price(name, 0, {}, self._chosen_on(name))}
            )
            for name, item in self.items.items()
            if name not in selection.included
        }

    def _chosen_on(self, name: str) -> list[str]:
        return [claim_id for claim_id in self.items[name].claim_ids if claim_id in self._chosen]

    @cached_property
    def _any_choice(self) -> Composer:
        return Composer(self._frame, self.items, list(self.claims.values()), self._focus)

    @cached_property
    def _focus(self) -> dict[str, list[int]]:
        """For an item without a focus of its own, the lines on the paths of its claims."""

        def on_paths(item: QuotedItem) -> list[int]:
            claims = [self.claims[one] for one in self._chosen_on(item.evidence_id) or item.claim_ids]
            steps = (step for claim in claims for path in ([claim.location], *claim.paths) for step in path)
            lines = {step.start_line for step in steps if step.file_path == item.file_path}
            return sorted(line for line in lines if item.start_line <= line <= item.end_line)

        return {name: self.pins[name].focus or on_paths(item) for name, item in self.items.items()}

    def _composer(self, names: Sequence[str]) -> Composer:
        on_items: dict[str, list[QuotedItem]] = {}
        for item in (self.items[name] for name in names):
            for claim_id in item.claim_ids:
                on_items.setdefault(claim_id, []).append(item)
        claims = [paths_on(self.claims[claim_id], items) for claim_id, items in on_items.items()]
        return Composer(self._frame, self.items, sorted(claims, key=_by_gravity), self._focus)


def _by_gravity(claim: QuotedClaim) -> tuple[tuple[int, ...], str, int, str]:
    place = claim.location
    return gravity(claim), place.file_path, place.start_line, claim.id
