"""The pins that a subject needs, before any is stored."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum

from lsp_server.anchors.anchor import Place
from lsp_server.anchors.outline import NamedPart, python_statements
from lsp_server.anchors.source import Source
from lsp_server.claims.claimants.identity import short_digest
from lsp_server.claims.judgement import Judgement
from lsp_server.contracts.spans import Span
from lsp_server.evidence.closure import dependencies_first
from lsp_server.evidence.vocabulary import EvidenceType, Relevance

_MOST_REASONS = 6
_NEAR_LINES = 2
_LONGEST_LOOSE_SPAN = 40


class Role(IntEnum):
    """In reading order."""

    GUARD = 0
    PATH = 1
    CHANGE = 2
    VALIDATOR = 3
    MODEL = 4
    GROUND = 5
    TEST = 6

    @property
    def evidence_type(self) -> EvidenceType:
        return {
            Role.PATH: EvidenceType.BUG_INVESTIGATION,
            Role.CHANGE: EvidenceType.FEATURE_IMPLEMENTATION,
            Role.MODEL: EvidenceType.CONTEXT_DEFINITION,
            Role.GROUND: EvidenceType.EXAMPLE,
            Role.TEST: EvidenceType.TEST_SPECIFICATION,
        }.get(self, EvidenceType.DEPENDENCY)


@dataclass(eq=False)
class PlannedPin:
    place: Place
    name: str
    """Of its definition, or else its first line."""
    role: Role
    relevance: Relevance
    reasons: list[str] = field(default_factory=list)
    focus: set[int] = field(default_factory=set)
    """The lines that matter."""
    claim_ids: list[str] = field(default_factory=list)
    after: list["PlannedPin"] = field(default_factory=list)
    """What it cannot be understood without."""
    beside: list["PlannedPin"] = field(default_factory=list)
    fed_by: list["PlannedPin"] = field(default_factory=list)
    """What leads to it. Those are read first, but may be left out of a bundle."""
    merged_into: "PlannedPin | None" = None

    @property
    def key(self) -> str:
        """Names it from one gathering to the next. The letter keeps it from reading as a number."""
        return "k" + short_digest(self.place.file_path, self.name)[:8]

    @property
    def reason(self) -> str:
        others = len(self.reasons) - _MOST_REASONS
        return " ".join([*self.reasons[:_MOST_REASONS], *[f"And {others} more."] * (others > 0)])

    def current(self) -> "PlannedPin":
        return self.merged_into.current() if self.merged_into else self


class Plan:
    def __init__(self, judgement: Judgement, subject: str, title: str, question: str) -> None:
        self.judgement, self.subject, self.title, self.question = judgement, subject, title, question
        self.remarks = ""
        """What is known already. Unlike the question, it may quote code."""
        self.tags: list[str] = []
        self.warnings: list[str] = []
        self._pins: list[PlannedPin] = []
        self._leads: list[tuple[PlannedPin, Span]] = []
        self._sources: dict[str, Source | None] = {}

    def __len__(self) -> int:
        return len(self._pins)

    @property
    def request(self) -> str:
        return f"{self.question} {self.remarks}".strip()

    def pins(self) -> list[PlannedPin]:
        """From source to sink. Each relation leads to another of them, and `after` forms no cycle."""
        ordered = sorted(self._pins, key=lambda pin: pin.role)
        for feeder, span in self._leads:
            if pin := self.holding(span):
                pin.fed_by.append(feeder)
        self._leads.clear()
        for turn, pin in enumerate(ordered):
            after, beside, feeders = (
                [one.current() for one in group] for group in (pin.after, pin.beside, pin.fed_by)
            )
            pin.fed_by = [one for one in ordered if one is not pin and one in after + feeders]
            pin.after = [one for one in ordered[:turn] if one in after]
            pin.beside = [
                one
                for one in ordered
                if one is not pin and one not in pin.after and one in pin.fed_by + beside
            ]
        return dependencies_first(ordered, lambda pin: [*pin.after, *pin.fed_by])

    def lead(self, pin: PlannedPin | None, span: Span) -> None:
        """Notes that a value or a request goes from this pin to a place, which may be pinned later."""
        self._leads += [(pin, span)] if pin else []

    def source(self, path: str) -> Source | None:
        if path not in self._sources:
            file = self.judgement.sources(path)
            self._sources[path] = Source(path, file.text) if file else None
        return self._sources[path]

    def holding(self, span: Span) -> PlannedPin | None:
        line = Place(span.file_path, span.start_line, span.start_line)
        return next((pin for pin in self._pins if pin.place.contains(line)), None)

    def extent(self, span: Span, *, is_definition: bool = False) -> tuple[Place, str] | None:
        """The function around a place, or else its statement, with a name. A class counts only if meant."""
        source = self.source(span.file_path)
        if source is None or not 0 < span.start_line <= len(source.lines):
            return None
        is_python, line = span.file_path.endswith(".py"), span.start_line
        around = (one for one in reversed(source.symbols) if one.first_line <= line <= one.last_line)
        symbol = next(around, None) if is_python else None
        if symbol and (is_definition or not _is_class(source, symbol)):
            return Place(span.file_path, symbol.first_line, symbol.last_line), symbol.name
        first, last = line - _NEAR_LINES, span.end_line + _NEAR_LINES
        for statement in python_statements(source.lines) if is_python else ():
            if statement.first_line <= line <= statement.last_line:
                is_short = statement.last_line - statement.first_line < _LONGEST_LOOSE_SPAN
                first, last = statement[:2] if is_short else (first, last)
                break
        first, last = max(first, 1), min(max(last, line), len(source.lines))
        # No more than its first word, since a digest of the line could confirm a guess at a secret.
        word = "".join(source.lines[line - 1].replace("=", " ").replace("(", " ").split()[:1])
        return Place(
            span.file_path, first, last
        ), f"{symbol.name if symbol else ''}:{word if word.isidentifier() else ''}"

    def add(
        self, span: Span, role: Role, relevance: Relevance, reason: str, *, is_definition: bool = False
    ) -> PlannedPin | None:
        """None for a place in a file that is not at hand."""
        if (extent := self.extent(span, is_definition=is_definition)) is None:
            return None
        place, name = extent
        focus = [] if is_definition else [span.start_line, min(span.end_line, place.end_line)]
        return self.add_lines(place, name, role, relevance, reason, focus)

    def add_lines(
        self, place: Place, name: str, role: Role, relevance: Relevance, reason: str, focus: Iterable[int]
    ) -> PlannedPin:
        """It merges with the pins that it overlaps."""
        pin = PlannedPin(place, name, role, relevance, [reason] if reason else [], set(focus))
        near = [one for one in self._pins if _touch(one, pin)]
        if not near:
            self._pins.append(pin)
            return pin
        for other in (*near[1:], pin):
            _absorb(near[0], other)
        self._pins = [one for one in self._pins if one.merged_into is None]
        return near[0]


def _is_class(source: Source, symbol: NamedPart) -> bool:
    return source.lines[symbol.header_line - 1].lstrip().startswith("class ")


def _touch(one: PlannedPin, other: PlannedPin) -> bool:
    """Loose lines also merge across a short gap."""
    gap = _NEAR_LINES if ":" in one.name and ":" in other.name else 0
    path, first, last = other.place
    return one.place.overlaps(Place(path, first - gap, last + gap))


def _absorb(pin: PlannedPin, other: PlannedPin) -> None:
    if other.place.contains(pin.place):
        pin.name = other.name
    first, last = (
        min(pin.place.start_line, other.place.start_line),
        max(pin.place.end_line, other.place.end_line),
    )
    pin.place = Place(pin.place.file_path, first, last)
    pin.role = Role.PATH if Role.PATH in (pin.role, other.role) else pin.role
    pin.relevance = max(pin.relevance, other.relevance, key=lambda one: one.rank)
    pin.reasons = list(dict.fromkeys(pin.reasons + other.reasons))
    pin.claim_ids = list(dict.fromkeys(pin.claim_ids + other.claim_ids))
    pin.focus |= other.focus
    pin.after += other.after
    pin.beside += other.beside
    pin.fed_by += other.fed_by
    other.merged_into = pin
