"""Recording where the code has gone, and checking that no pin has lost it."""

from typing import NamedTuple

from pydantic import Field

from lsp_server.anchors.anchor import Anchor, Status, digest_of
from lsp_server.contracts.base import Contract, Result
from lsp_server.contracts.errors import InputNeeded
from lsp_server.contracts.progress import Reporter
from lsp_server.evidence.collection import Collection
from lsp_server.evidence.format.values import write_text
from lsp_server.evidence.format.writing import Fields
from lsp_server.evidence.graph import cycles, describe_cycle
from lsp_server.evidence.item import FOLDER, Item, Problem
from lsp_server.evidence.pinning import Pinner
from lsp_server.evidence.renumbering import renumber_shared_ids
from lsp_server.evidence.results import ProblemView
from lsp_server.evidence.view import CollectionView
from lsp_server.evidence.vocabulary import State
from lsp_server.workspace.wording import counted


class PinReport(Contract):
    evidence_id: str
    uid: str
    title: str
    state: State
    status: Status
    was: str
    now: str | None
    diff: str
    reason: str
    recorded: bool


class Renumbered(Contract):
    uid: str
    name: str
    old_id: str
    new_id: str


class Refreshed(Result):
    message: str
    check: bool
    passed: bool = Field(description="Whether `--check` passes on the collection as it is left.")
    pins: list[PinReport]
    renumbered: list[Renumbered]
    problems: list[ProblemView]
    warnings: list[str]

    def exit_status(self) -> int:
        return int(self.check and not self.passed)


class RefreshOptions(NamedTuple):
    ids: list[str]
    """Empty for all items."""
    check: bool
    accept: bool
    renumber: bool
    answers: dict[str, str]
    """By uid: the digest of the code that a person accepted, or empty if they declined."""


def refresh_pins(view: CollectionView, options: RefreshOptions, reporter: Reporter) -> Refreshed:
    pinner, collection = Pinner(view), view.collection
    chosen = _chosen(collection, options.ids)
    pinned = [item for item in chosen if item.anchor.file_path]
    wanted = [
        item for item in pinned if not options.check and _is_to_record(view, pinner, item, options, reporter)
    ]
    anchors: dict[str, Anchor] = {}
    for done, item in enumerate(wanted, 1):
        reporter.checkpoint()
        if place := view.place(item).place:
            anchors[item.uid] = pinner.pin_again(item, place)
        reporter.progress("Recording pins", done, len(wanted))

    renumbered: list[Renumbered] = []
    warnings = pinner.warnings
    if not options.check and (anchors or (options.renumber and collection.shared_ids)):
        with view.store.changing() as transaction:
            for item in wanted:
                # Someone else may have pinned it anew meanwhile.
                if (latest := transaction.collection.by_uid.get(item.uid)) and latest.anchor == item.anchor:
                    transaction.edit(latest, _masked_again(pinner, latest), anchor=anchors[item.uid])
                else:
                    del anchors[item.uid]
            if options.renumber:
                moves, doubts = renumber_shared_ids(
                    transaction, {i.uid for i in chosen} if options.ids else None
                )
                renumbered = [
                    Renumbered(uid=i.uid, name=i.name, old_id=i.evidence_id, new_id=n) for i, n in moves
                ]
                warnings += doubts

    new_ids = {move.uid: move.new_id for move in renumbered}
    pins = [_report(view, pinner, i, new_ids.get(i.uid, i.evidence_id), i.uid in anchors) for i in pinned]
    problems = [] if options.ids else [*view.problems, *_cycle_problems(view)]
    failing = [
        pin for pin in pins if pin.state is State.ACTIVE and not (pin.status.is_intact or pin.recorded)
    ]
    return Refreshed(
        message=_summary(view, pins, renumbered, is_chosen=bool(options.ids)),
        check=options.check,
        passed=not failing and not any(problem.is_fatal for problem in problems),
        pins=pins,
        renumbered=renumbered,
        problems=list(map(ProblemView.of, problems)),
        warnings=warnings,
    )


def _chosen(collection: Collection, names: list[str]) -> list[Item]:
    if not names:
        return [item for item in collection.items if item.state is not State.ARCHIVED]
    found = (item for name in names for item in collection.matching(name) or [collection.named(name)])
    return list({item.uid: item for item in found}.values())


def _is_to_record(
    view: CollectionView, pinner: Pinner, item: Item, options: RefreshOptions, reporter: Reporter
) -> bool:
    placement = view.place(item)
    if placement.status is not Status.CHANGED:
        lacks_anchor = item.anchor.symbol is None
        if placement.place is None or placement.status is Status.MOVED or lacks_anchor:
            return placement.place is not None
        pinner.meet(item)
        is_renamed = view.heading(item) != item.title
        return (
            is_renamed
            or pinner.stores_a_secret(item.anchor, placement.place)
            or bool(_masked_again(pinner, item))
        )
    if placement.place and not pinner.may_record_change(item, placement.place):
        return False
    if options.accept:
        return True
    # An answer holds for the code that was shown, and no other.
    digest = digest_of(pinner.shown(item, placement))
    if options.answers.get(item.uid) not in (digest, "") and reporter.can_ask:
        raise InputNeeded(
            f"{item.label} has changed. It was pinned because: {view.masked(item.justification)}\n"
            + pinner.diff(item, placement),
            "Accept changed pins with --accept.",
            field="answers",
            choices={
                "Accept": options.answers | {item.uid: digest},
                "Leave": options.answers | {item.uid: ""},
            },
        )
    return options.answers.get(item.uid) == digest


def _masked_again(pinner: Pinner, item: Item) -> Fields:
    """The reason and the note, where they quote something that has turned out to be a secret."""
    said = {"justification": item.justification, "context_note": item.context_note}
    return {name: write_text(masked) for name, text in said.items() if (masked := pinner.prose(text)) != text}


def _report(view: CollectionView, pinner: Pinner, item: Item, evidence_id: str, recorded: bool) -> PinReport:
    placement = view.place(item)
    return PinReport(
        evidence_id=evidence_id,
        uid=item.uid,
        title=view.masked(view.heading(item)),
        state=item.state,
        status=placement.status,
        was=str(item.anchor.place),
        now=placement.place and str(placement.place),
        diff=pinner.diff(item, placement) if placement.status is Status.CHANGED else "",
        reason=placement.reason,
        recorded=recorded,
    )


def _cycle_problems(view: CollectionView) -> list[Problem]:
    fix = "Remove one of these relations" + (view.advice("with `claimant evidence unrelate ID OTHER`") + ".")
    return [
        Problem(
            f"{FOLDER}/{cycle[0].file_name}",
            1,
            f"The dependencies form a cycle: {describe_cycle(cycle, view.named)}.",
            fix,
        )
        for cycle in cycles(view.collection)
    ]


def _summary(
    view: CollectionView, pins: list[PinReport], renumbered: list[Renumbered], *, is_chosen: bool
) -> str:
    if is_chosen and pins and not renumbered and all(pin.recorded for pin in pins):
        names = view.listed([view.collection.by_uid[pin.uid] for pin in pins])
        is_accepted = all(pin.status is Status.CHANGED for pin in pins)
        return f"Accepted the changed code of {names}." if is_accepted else f"Recorded {names} as of now."
    tally = [f"{n} {status}" for status in Status if (n := sum(pin.status is status for pin in pins))]
    parts = [f"{counted(len(pins), 'pin')}: {', '.join(tally)}." if pins else "There are no pins."]
    if recorded := sum(pin.recorded for pin in pins):
        parts.append(f"Recorded {recorded}.")
    if len(renumbered) == 1:
        parts.append(f"E{renumbered[0].old_id} is now E{renumbered[0].new_id}.")
    elif renumbered:
        parts.append(f"Renumbered {len(renumbered)}.")
    return " ".join(parts)
