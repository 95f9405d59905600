"""The collection, as assembly sees it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from lsp_server.anchors.anchor import Placement
from lsp_server.bundles.material import Choice, Pin, Task
from lsp_server.claims.known_secrets import in_pin
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.submissions import OutsideClaim
from lsp_server.evidence.closure import dependencies_first
from lsp_server.evidence.collection import by_rank
from lsp_server.evidence.filters import Filter
from lsp_server.evidence.flows import FOLDER as FLOWS
from lsp_server.evidence.item import SKIP, Item
from lsp_server.evidence.kept_claims import lines_now, said_again
from lsp_server.evidence.view import CollectionView
from lsp_server.evidence.vocabulary import EvidenceType, Relation, Relevance, State
from lsp_server.workspace.wording import counted


@dataclass(frozen=True)
class Pinned:
    view: CollectionView
    task: Task
    pins: list[Pin]
    items: dict[str, Item]
    """By the id of their pins."""
    found_texts: dict[str, str]
    """The lines that each pin was found on, by its id."""
    notes: list[str]
    statements: list[OutsideClaim]
    """What tools and models said, as the items keep it."""
    about_a_change: list[str]
    """The pinned claims that only a comparison with a revision makes."""


def pinned(view: CollectionView, choice: Choice) -> Pinned:
    notes = [str(problem) for problem in view.problems]
    _refuse_broken_files(view)
    if not view.active:
        raise _nothing_active(view, notes)
    passed_over = {
        item.uid: _why_passed_over(item, choice) for item in view.items if item.state is not State.ARCHIVED
    }
    by_uid = view.collection.by_uid
    closure = dependencies_first(
        [item.uid for item in view.items if passed_over.get(item.uid, "") is None],
        view.collection.dependency_uids,
    )
    needed = {uid: by_uid[uid] for uid in closure}
    listed = {item.uid: item for item in view.items if item.uid in passed_over} | needed
    items = [item for item in view.collection.in_order if item.uid in listed]
    ids = _distinct_ids(sorted(items, key=by_rank))
    if any(ids[item.uid] != item.evidence_id for item in items):
        notes.append(
            "Some items share an id."
            + view.advice(
                "To renumber them, run `claimant evidence refresh`.", "Refresh the pins to renumber them."
            )
        )
    pins, found_texts = [], {}
    for item in items:
        elsewhere = "it belongs to another flow" if item.state is State.ACTIVE else _why_not_active(item)
        pin = _pin(view, item, ids).model_copy(
            update={
                "passed_over": passed_over.get(item.uid, elsewhere),
                "barred": _why_excluded(item, choice),
                "has_one_subject": bool(item.gathered and view.flow and view.flow.has_one_subject),
                "score": view.score(item, recency=False).total if choice.smart else 0,
            }
        )
        if item.uid in needed:
            pin, found_texts[pin.evidence_id] = _placed(view, item, pin)
        pins.append(pin)
    pins += _absent_dependencies(view, needed.values(), ids)
    flow = view.flow
    task = (
        Task(title=flow.title, request=flow.request, flow=flow.slug, tags=list(flow.tags)) if flow else Task()
    )
    kept = [(claim, item) for item in needed.values() for claim in item.claims]
    said = {
        claim.id: one for claim, item in kept if (one := said_again(claim, item.anchor, view.place(item)))
    }
    about_a_change = [claim.id for claim, _ in kept if claim.is_about_a_change]
    by_id = {ids[item.uid]: item for item in items}
    return Pinned(view, task, pins, by_id, found_texts, notes, list(said.values()), about_a_change)


def _refuse_broken_files(view: CollectionView) -> None:
    """An item that cannot be read may be the one that matters most, and a flow's file holds the task."""
    broken = [each for each in view.collection.problems if each.is_fatal and not each.path.endswith(SKIP)]
    broken += [each for each in view.flows.problems if each.path == f"{FLOWS}/{view.flow_slug}.md"]
    if not broken:
        return
    first, others = broken[0], len({each.path for each in broken}) - 1
    more = f" {counted(others, 'other file')} cannot be read either." if others else ""
    set_aside = "" if first.path.startswith(FLOWS) else f" To do without it, add {SKIP} to its name."
    raise ClaimantError(
        f"The bundle would lack {first.path}, so nothing was assembled. "
        f"Line {first.line}: {first.message}{more}",
        first.fix + set_aside,
        code=ErrorCode.CONFLICT,
    )


def _absent_dependencies(view: CollectionView, needed: Iterable[Item], ids: dict[str, str]) -> list[Pin]:
    """Stand-ins that are never quoted, so that `left_out` names what an item needs and does not get."""
    absent = {
        link.evidence_id: f"E{ids[item.uid]} depends on it, but the collection has no such item"
        for item in needed
        for link in item.links
        if link.relation is Relation.DEPENDS_ON and view.collection.target(link) is None
    }
    nowhere = {"file_path": "", "start_line": 0, "end_line": 0, "justification": "", "status": None}
    return [
        # Another item may have taken its id.
        Pin.model_validate(
            {"evidence_id": f"{name}.0" if name in ids.values() else name, "passed_over": why, **nowhere}
        )
        for name, why in absent.items()
    ]


def _distinct_ids(items: list[Item]) -> dict[str, str]:
    """After a merge two items can have one id. The second is then 130.2."""
    seen: Counter[str] = Counter()
    ids = {}
    for item in items:
        seen[item.evidence_id] += 1
        ordinal = seen[item.evidence_id]
        ids[item.uid] = f"{item.evidence_id}.{ordinal}" if ordinal > 1 else item.evidence_id
    return ids


def _pin(view: CollectionView, item: Item, ids: dict[str, str]) -> Pin:
    relations: dict[str, list[str]] = {}
    for relation, target in view.collection.related(item):
        if target.uid in ids:
            relations.setdefault(str(relation), []).append(ids[target.uid])
    return Pin.model_validate(
        {
            "evidence_id": ids[item.uid],
            "file_path": item.anchor.file_path,
            "start_line": item.anchor.start_line,
            "end_line": item.anchor.end_line,
            "justification": item.justification.strip(),
            "title": item.title,
            "evidence_type": str(item.evidence_type),
            "relevance": str(item.relevance),
            "tags": list(item.tags),
            "context_note": item.context_note.strip(),
            "language": item.language,
            "status": None,
            "claim_ids": list(
                dict.fromkeys(filter(None, (item.claim_id, *(claim.id for claim in item.claims))))
            ),
            "relations": dict(sorted(relations.items())),
        }
    )


def _placed(view: CollectionView, item: Item, pin: Pin) -> tuple[Pin, str]:
    found = view.place(item)
    if found.file_path is None:
        return pin.model_copy(update={"status": str(found.status), "stored_text": item.anchor.text}), ""
    place = {"file_path": found.file_path, "start_line": found.start_line, "end_line": found.end_line}
    found_now = {
        "title": view.heading(item),
        "status": str(found.status),
        "reported": in_pin(item.anchor, found),
        "focus": _focus(item, found),
    }
    return pin.model_copy(update=found_now | place), found.text or ""


def _focus(item: Item, found: Placement) -> list[int]:
    """What is new in a changed pin matters too."""
    if not (item.focus and found.start_line and found.end_line):
        return []
    numbers = lines_now(item.anchor, found)
    new = set(range(found.start_line, found.end_line + 1)) - set(numbers.values())
    return sorted(new.union(numbers[line] for line in item.focus if line in numbers))


def _why_passed_over(item: Item, choice: Choice) -> str | None:
    if item.state is not State.ACTIVE:
        return _why_not_active(item)
    for wanted, why_not in (
        (Filter(types=[*map(EvidenceType, choice.types)]), f"its type is {item.evidence_type}"),
        (Filter(tags=tuple(choice.tags)), f"it has none of the tags {', '.join(choice.tags)}"),
        (
            Filter(min_relevance=Relevance(choice.min_relevance) if choice.min_relevance else None),
            f"its relevance is {item.relevance}",
        ),
    ):
        if not wanted.matches(item):
            return why_not
    return _why_excluded(item, choice)


def _why_not_active(item: Item) -> str:
    return "it is a draft" if item.state is State.DRAFT else f"it is {item.state}"


def _why_excluded(item: Item, choice: Choice) -> str | None:
    excluded = (tag for tag in choice.exclude_tags if not Filter(exclude_tags=(tag,)).matches(item))
    return next((f"it has the excluded tag {tag}" for tag in excluded), None)


def _nothing_active(view: CollectionView, problems: list[str]) -> ClaimantError:
    where = f" in {view.flow_named(view.flow)}" if view.flow else ""
    fix = (
        "Activate some with `claimant evidence activate ID`."
        if view.items
        else 'Pin some code first: `claimant evidence add FILE::START,END --why "..."`.'
    )
    message = " ".join([f"There is no active evidence{where}, so there is nothing to assemble.", *problems])
    in_editor = "Activate a pin first." if view.items else "Select some code, and add it as evidence."
    return ClaimantError(message, fix, code=ErrorCode.NOT_FOUND, editor_fix=in_editor)
