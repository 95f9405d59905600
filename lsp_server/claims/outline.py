"""The claims as a person works through them: filtered, worst first, in sections, and with their progress."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from lsp_server.claims.judgement import Judgement
from lsp_server.claims.naming import claim_title, place_of, type_title
from lsp_server.claims.summary import fate
from lsp_server.claims.triage import priority
from lsp_server.contracts.base import Contract
from lsp_server.contracts.claims import Claim, ClaimGroup
from lsp_server.contracts.feedback import FeedbackEvent
from lsp_server.contracts.grades import Basis, Exposure
from lsp_server.contracts.routes import route_label
from lsp_server.workspace.wording import one_line

GroupBy = Literal["severity", "cause", "type", "route", "file"]

_NO_ROUTE = "none"
_EXPOSURES = {exposure.value: exposure.label for exposure in Exposure} | {_NO_ROUTE: "no known route"}
_GROUPINGS = {"severity": "Severity", "cause": "Cause", "type": "Type", "route": "Route", "file": "File"}
_APART = {
    "rejected": "Rejected",
    "baseline": "In the baseline",
    "refuted": "Refuted",
    "superseded": "Superseded",
    "ignored": "Ignored",
    "outdated": "Outdated",
    "ungrounded": "Ungrounded",
}
CHOICES = {
    name: [{"value": value, "label": label.capitalize()} for value, label in labels.items()]
    for name, labels in {
        "group_by": _GROUPINGS,
        "basis": {basis.value: basis.value for basis in Basis},
        "exposure": _EXPOSURES,
    }.items()
}


@dataclass(frozen=True)
class Row:
    judgement: Judgement
    claim: Claim

    @classmethod
    def all_of(cls, judgement: Judgement) -> list[Self]:
        return [cls(judgement, claim) for claim in judgement.claims]

    @cached_property
    def title(self) -> str:
        # As its claimant said it, without the clause on who can reach it.
        said = self.judgement.entrant(self.claim.id).candidate.claim.message
        return claim_title(self.claim.type, said, self.judgement.inputs.options)

    @property
    def verdict(self) -> FeedbackEvent | None:
        verdict = self.judgement.verdict(self.claim.id)
        return verdict.event if verdict else None

    @property
    def is_unjudged(self) -> bool:
        return not self.claim.suppressed and self.verdict is None

    @cached_property
    def searched_text(self) -> str:
        claim, verdict = self.claim, self.verdict
        words = [self.title, claim.type, claim.message, place_of(claim), claim.severity, claim.id]
        words += [
            claim.confidence_basis,
            *claim.routes,
            *claim.claimants,
            f"CWE-{claim.cwe}" * bool(claim.cwe),
        ]
        words += [verdict.feedback_type.past_tense, verdict.reason] if verdict else []
        return " ".join(words).casefold()


class View(Contract):
    """How a person wants the claims grouped, and which of them."""

    group_by: GroupBy = "severity"
    text: str = ""
    basis: list[Basis] = []
    exposure: list[Exposure | Literal["none"]] = []
    new: bool = False
    since: str | None = None
    """What `new` compares with, in place of the main branch."""
    unjudged: bool = False

    def shows(self, row: Row) -> bool:
        claim = row.claim
        return (
            (not self.basis or claim.confidence_basis in self.basis)
            and (not self.exposure or (claim.exposure or _NO_ROUTE) in self.exposure)
            and (not self.new or bool(claim.new))
            and (not self.unjudged or row.verdict is None)
            and all(word in row.searched_text for word in self.text.casefold().split())
        )

    @property
    def filter_in_words(self) -> str:
        parts = [
            f'"{one_line(self.text)}"' * bool(self.text.strip()),
            " or ".join(self.basis),
            " or ".join(_EXPOSURES[exposure] for exposure in self.exposure),
            (f"new since {self.since}" if self.since else "new on this branch") * self.new,
            "unjudged" * self.unjudged,
        ]
        return ", ".join(filter(None, parts))


class Heading(NamedTuple):
    key: str
    title: str
    description: str = ""
    group: ClaimGroup | None = None


class Progress(NamedTuple):
    standing: int
    judged: int
    """Of those that stand."""
    rejected: int

    @classmethod
    def of(cls, rows: Sequence[Row]) -> Self:
        standing = [row for row in rows if not row.claim.suppressed]
        rejected = sum(fate(row.claim) == "rejected" for row in rows)
        return cls(len(standing), sum(row.verdict is not None for row in standing), rejected)

    @property
    def in_words(self) -> str:
        """A rejected claim no longer stands, but it was work done."""
        total = self.standing + self.rejected
        return f"{self.judged + self.rejected:,} of {total:,} judged" if total else ""


def sections(rows: Iterable[Row], view: View) -> dict[str, tuple[Heading, list[Row]]]:
    """By their keys. Each takes the place of its worst claim, and a severity has its own place."""
    found: dict[str, tuple[Heading, list[Row]]] = {}
    for row in sorted(rows, key=lambda row: _rank(row, view)):
        heading = _heading(row, view.group_by)
        found.setdefault(heading.key, (heading, []))[1].append(row)
    return found


def apart(rows: Iterable[Row]) -> list[tuple[str, str, list[Row]]]:
    """The suppressed claims by their fates, each with its title."""
    by_fate = defaultdict(list)
    for row in sorted(rows, key=lambda row: priority(row.claim)):
        by_fate[fate(row.claim)].append(row)
    return [(word, title, by_fate[word]) for word, title in _APART.items() if word in by_fate]


def visiting_order(rows: Sequence[Row], view: View, start: Row | None) -> list[Row]:
    """The claims that the view lists as standing. `start` is put where it would be, if it no longer is."""
    shown = [row for row in rows if not row.claim.suppressed and view.shows(row)]
    found = sections(shown, view)
    if start and start not in shown:
        key = _heading(start, view.group_by).key
        if key in found:
            # It must not pull its section forward, or the order would differ from the one on the screen.
            found[key][1].append(start)
            found[key][1].sort(key=lambda row: _rank(row, view))
        else:
            found = sections([*shown, start], view)
    return [row for _, members in found.values() for row in members]


def _rank(row: Row, view: View) -> tuple[Any, ...]:
    return -row.claim.severity.rank * (view.group_by == "severity"), priority(row.claim)


def _heading(row: Row, group_by: GroupBy) -> Heading:
    claim = row.claim
    if group_by == "severity":
        return Heading(f"severity {claim.severity}", claim.severity.capitalize())
    if group_by == "type":
        title = type_title(claim.type, row.judgement.inputs.options)
        return Heading(f"type {claim.type}", title, f"CWE-{claim.cwe}" if claim.cwe else "")
    if group_by == "route":
        routes, exposure = row.judgement.entrant(claim.id).access
        if not (routes and exposure):
            return Heading("no route", "No known route")
        label = one_line(route_label(*routes[0]))
        return Heading(f"route {label}", label, exposure.label)
    if group_by == "cause" and (group := row.judgement.groups.of(claim.id)):
        place = f"{one_line(group.location.file_path)}:{group.location.start_line}"
        return Heading(f"cause {group.id}", one_line(group.message), place, group)
    path = claim.location.file_path
    return Heading(f"file {path}", one_line(path) or "No file")
