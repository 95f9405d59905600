"""Turning pins and claims into what a bundle may show of them."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache

from lsp_server.bundles.material import Pin
from lsp_server.bundles.payloads import (
    QuotedClaim,
    QuotedGroup,
    QuotedItem,
    QuotedRoute,
    QuotedStep,
    QuotedVerdict,
)
from lsp_server.claims.summary import fate
from lsp_server.contracts.claims import Claim, ClaimGroup, Location
from lsp_server.contracts.feedback import FeedbackEvent
from lsp_server.contracts.routes import Route
from lsp_server.contracts.settings import BundleSettings
from lsp_server.contracts.spans import PathStep, Span
from lsp_server.redaction.forbidden import is_forbidden
from lsp_server.redaction.masker import Masker
from lsp_server.redaction.reported import Reported
from lsp_server.signing.digests import digest_bytes

_STEP_LINES = 4
_STEP_LINE_LENGTH = 400


@dataclass(frozen=True)
class GroundedClaim:
    claim: Claim
    paths: Sequence[Sequence[PathStep]] = ()
    grounds: Sequence[PathStep] = ()
    known_as: Sequence[str] = ()
    """The ids of the claims that it supersedes."""
    verdict: FeedbackEvent | None = None

    @property
    def span(self) -> Span:
        return self.claim.location.span

    def is_among(self, ids: Container[str]) -> bool:
        return any(name in ids for name in (self.claim.id, *self.known_as))

    def spans(self) -> Iterator[Span]:
        yield self.span
        yield from (step.span for path in self.paths for step in path)

    def quoted_spans(self) -> Iterator[Span]:
        yield from self.spans()
        yield from (ground.span for ground in self.grounds)

    def paths_through(self, pins: Sequence[Pin]) -> list[Sequence[PathStep]]:
        return [path for path in self.paths if any(overlap(one.span, pin) for pin in pins for one in path)]


def code_digest(code: str) -> str:
    """Always of masked text: the digest of a line with a weak password would give the password away."""
    return "sha256:" + digest_bytes(code.encode("utf-8", "replace"))


def claims_on(pins: Sequence[Pin], claims: Sequence[GroundedClaim]) -> dict[str, list[GroundedClaim]]:
    """For each pin, the claims whose place or path touches its lines."""
    pinned_files = {pin.file_path for pin in pins}
    on_line: dict[tuple[str, int], set[int]] = defaultdict(set)
    for index, grounded in enumerate(claims):
        for span in grounded.spans():
            if span.file_path in pinned_files:
                for line in range(span.start_line, span.end_line + 1):
                    on_line[span.file_path, line].add(index)

    def touching(pin: Pin) -> list[GroundedClaim]:
        lines = range(pin.start_line, pin.end_line + 1) if pin.stored_text is None else ()
        found = {index for line in lines for index in on_line.get((pin.file_path, line), ())}
        return [one for one in (claims[index] for index in sorted(found)) if belongs(one, pin)]

    def belongs(grounded: GroundedClaim, pin: Pin) -> bool:
        return grounded.is_among(named) or not pin.has_one_subject or overlap(grounded.span, pin)

    named = {claim_id for pin in pins for claim_id in pin.claim_ids}
    return {pin.evidence_id: touching(pin) for pin in pins}


def paths_on(claim: QuotedClaim, items: Sequence[QuotedItem]) -> QuotedClaim:
    """With only the paths that touch an item. If some start in one, the others come from other routes."""

    def is_pinned(step: QuotedStep) -> bool:
        return any(overlap(step, item) for item in items if not item.is_stored_text)

    touching = [path for path in claim.paths if any(map(is_pinned, path))]
    paths = [path for path in touching if is_pinned(path[0])] or touching
    elsewhere = claim.paths_elsewhere + len(claim.paths) - len(paths)
    return claim.model_copy(update={"paths": paths, "paths_elsewhere": elsewhere})


def overlap(step: Span | QuotedStep | QuotedItem, item: Pin | QuotedItem) -> bool:
    is_in_file = item.file_path == step.file_path
    return is_in_file and item.start_line <= step.end_line and step.start_line <= item.end_line


class Quoter:
    """Applies masking, forbidden paths and `ref_only`. No text reaches a bundle but through it."""

    def __init__(
        self, settings: BundleSettings, texts: Mapping[str, str], reported: Iterable[Reported] = ()
    ) -> None:
        self.masker = Masker.of(settings, reported, thorough=True)
        self.is_forbidden: Callable[[str], bool] = cache(lambda path: is_forbidden(path, settings))
        self._texts = texts
        self._step = self.masker.memoised(self._quoted_step)
        self._shows_code = settings.evidence_mode == "full"

    def learn(self, pins: Sequence[Pin], claims: Sequence[GroundedClaim]) -> None:
        """Meet every secret first, so that one is masked even where it is mentioned before its file."""
        for pin in pins:
            if text := self._texts.get(pin.file_path):
                self.masker.learn(text, pin.start_line, pin.end_line, pin.file_path)
        for grounded in claims:
            self.masker.learn_claim(grounded.claim, self._texts.get(grounded.span.file_path, ""))
            for span in grounded.quoted_spans():
                if text := self._texts.get(span.file_path):
                    self.masker.learn(text, span.start_line, span.end_line, span.file_path)

    def item(self, pin: Pin, claim_ids: list[str]) -> QuotedItem:
        prose = self.masker.prose
        if pin.stored_text is None:
            code = self.masker.excerpt(
                self._texts[pin.file_path], pin.start_line, pin.end_line, pin.file_path
            )
        else:
            code = self.masker.fragment(pin.stored_text, pin.file_path)
        return QuotedItem(
            evidence_id=pin.evidence_id,
            title=prose(pin.title),
            evidence_type=pin.evidence_type,
            relevance=pin.relevance,
            justification=prose(pin.justification),
            context_note=prose(pin.context_note),
            tags=[prose(tag) for tag in pin.tags],
            status=pin.status or "fresh",
            file_path=pin.file_path,
            start_line=pin.start_line,
            end_line=pin.end_line,
            language=pin.language,
            code=code.text if self._shows_code else None,
            code_digest=code_digest(code.text),
            masked_ranges=code.ranges,
            relations=pin.relations,
            claim_ids=claim_ids,
        )

    def claim(self, grounded: GroundedClaim, paths: Sequence[Sequence[PathStep]]) -> QuotedClaim:
        """With these of its paths. To quote them all would take most of the time."""
        claim, obligation = grounded.claim, grounded.claim.proof_obligation
        # What is said about code quotes it, and so is withheld along with it.
        may_quote = self._shows_code and not any(self.is_forbidden(s.file_path) for s in grounded.spans())

        def said(texts: list[str]) -> list[str]:
            return [self.masker.text(text) for text in texts] if may_quote else []

        return QuotedClaim(
            id=claim.id,
            type=claim.type,
            severity=claim.severity,
            confidence_basis=claim.confidence_basis,
            cwe=claim.cwe,
            claimants=[
                self.masker.text(name) if name.startswith("person:") else name for name in claim.claimants
            ],
            message="".join(said([claim.message])),
            location=self._step(grounded.span, ""),
            paths=[[self._step(s.span, "".join(said([s.note]))) for s in path] for path in paths],
            paths_elsewhere=len(grounded.paths) - len(paths),
            assumptions=said(obligation.assumptions),
            unknowns=said(obligation.unknowns),
            advice=self.masker.text(claim.advice.advice) if claim.advice else None,
            advice_ref=claim.advice.evidence_ref if claim.advice else None,
            exposure=claim.exposure,
            suppression_reason=claim.suppression_reason
            and self.masker.prose(claim.suppression_reason if may_quote else fate(claim)),
            verdict=self._verdict(grounded.verdict, has_reason=may_quote) if grounded.verdict else None,
            grounds=[
                self._step(ground.span, "".join(said([ground.note])))
                for ground in grounded.grounds
                if not self.is_forbidden(ground.span.file_path)
            ],
        )

    def routes(
        self, routes: Iterable[Route], files: Container[str], claim_ids: Set[str]
    ) -> list[QuotedRoute]:
        """Those in these files or with one of these claims. A path is code, and is withheld as code is."""
        text = self.masker.text
        return [
            QuotedRoute(
                file_path=route.location.file_path,
                start_line=route.location.start_line,
                end_line=route.location.start_line,
                methods=route.methods,
                path=route.path and text(route.path),
                handler=route.handler,
                exposure=route.exposure,
                guards=list(dict.fromkeys(text(guard.name) for guard in route.guards)),
                public=route.public and self.masker.prose(route.public),
                claim_ids=[name for name in route.claims if name in claim_ids],
            )
            for route in (routes if self._shows_code else ())
            if (route.location.file_path in files or not claim_ids.isdisjoint(route.claims))
            and not self.is_forbidden(route.location.file_path)
        ]

    def group(self, group: ClaimGroup, members: Sequence[QuotedClaim]) -> QuotedGroup:
        # Its words come from its claims, and are withheld where theirs are.
        may_quote = all(claim.message for claim in members)
        return QuotedGroup(
            id=group.id,
            kind=group.kind,
            message=self.masker.text(group.message) if may_quote else "",
            location=self._step(group.location.span, ""),
            claim_ids=[claim.id for claim in members],
        )

    def _verdict(self, event: FeedbackEvent, *, has_reason: bool) -> QuotedVerdict:
        return QuotedVerdict(
            type=event.feedback_type,
            reason=self.masker.prose(event.reason) if has_reason else "",
            reviewer=self.masker.text(event.user_id or ""),
            timestamp=event.timestamp,
        )

    def _quoted_step(self, span: Span, note: str) -> QuotedStep:
        code, text = None, self._texts.get(span.file_path)
        if (
            text is not None
            and span.start_line
            and self._shows_code
            and not self.is_forbidden(span.file_path)
        ):
            last = min(span.end_line, span.start_line + _STEP_LINES - 1)
            lines = self.masker.lines(text, span.start_line, last, span.file_path).split("\n")
            code = "\n".join(
                line[:_STEP_LINE_LENGTH] + "…" * (len(line) > _STEP_LINE_LENGTH) for line in lines
            )
        place = Location(**span._asdict())
        return QuotedStep(
            **dict(place if text is None else self.masker.place(text, place)), note=note, code=code
        )
