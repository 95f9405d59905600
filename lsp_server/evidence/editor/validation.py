"""What is wrong with an evidence file as it stands in the editor."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from lsp_server.anchors.anchor import Status
from lsp_server.contracts.errors import ClaimantError
from lsp_server.evidence.collection import Collection
from lsp_server.evidence.editor.pins import Action, fixes_for, trouble_with
from lsp_server.evidence.format.document import Document
from lsp_server.evidence.format.reading import OLDER_FORMAT, parse_document, read_item
from lsp_server.evidence.graph import cycles, describe_cycle
from lsp_server.evidence.item import Item
from lsp_server.evidence.view import CollectionView
from lsp_server.evidence.vocabulary import State


class FileProblem(NamedTuple):
    line: int
    """From 1."""
    message: str
    severity: Literal["error", "warning", "information"]
    fixes: list[Action]


def validate_file(view: CollectionView, path: Path, text: str) -> list[FileProblem]:
    item, problems = read_item(path.name, text, view.workspace.root)
    migrating = Action("Convert to the current format", "evidence.migrate", {"id": path.name})
    found = [
        FileProblem(
            problem.line,
            f"{problem.message} {problem.fix}",
            "error" if problem.is_fatal else "warning",
            [migrating] if problem.message == OLDER_FORMAT else [],
        )
        for problem in problems
    ]
    if item is None:
        return found
    document = parse_document(text)
    others = [other for other in view.collection.items if other.file_name != path.name]
    if any(other.uid == item.uid for other in others):
        # This file is a copy, and goes by the uid that the collection gave it.
        item = replace(item, uid=next((i.uid for i in view.collection.matching(path.name)), "unsaved"))
    collection = Collection([*others, item])
    found += [*_on_relations(view, collection, item, document), *_on_pin(view, item, document)]
    if item.flow and item.flow not in {flow.slug for flow in view.flows.all}:
        found.append(FileProblem(document.line_of("flow"), f"There is no flow {item.flow}.", "warning", []))
    if item.state is State.DRAFT and not item.justification.strip():
        hint = "This is a draft. Write why the code matters on this line, and save."
        found.append(FileProblem(document.line_of("justification"), hint, "information", []))
    return sorted(found, key=lambda each: each.line)


def _on_relations(
    view: CollectionView, collection: Collection, item: Item, document: Document
) -> Iterator[FileProblem]:
    if namesakes := [other for other in collection.by_id[item.evidence_id] if other.uid != item.uid]:
        fix = Action(f"Give this {item.label} the next free id", "evidence.refresh", {"ids": [item.uid]})
        message = f"{namesakes[0].file_name} also has the id {item.evidence_id}. Both still work."
        yield FileProblem(document.line_of("evidence_id"), message, "warning", [fix])
    for link in item.links:
        target, line = collection.target(link), document.line_of(link.relation)
        holders = collection.matching(link.evidence_id)
        if target and target.uid != item.uid:
            continue
        if target:
            message = "An item cannot name itself."
        elif link.uid and holders:
            message = f"The item that was {link.evidence_id} is gone, and another has its id."
        else:
            message = f"{len(holders) or 'No'} items have the id {link.evidence_id}."
        removal = {"id": item.uid, f"remove_{link.relation.option}": [link.evidence_id]}
        yield FileProblem(
            line, message, "warning", [Action(f"Remove {link.evidence_id}", "evidence.update", removal)]
        )
    for cycle in cycles(collection) if collection.dependencies(item) else ():
        if item in cycle:
            message = f"The dependencies form a cycle: {describe_cycle(cycle, view.named)}."
            yield FileProblem(document.line_of("depends_on"), message, "error", [])


def _on_pin(view: CollectionView, item: Item, document: Document) -> Iterator[FileProblem]:
    if not item.anchor.file_path:
        yield FileProblem(
            document.line_of("source_uri"), "It has no source_uri, so it pins no code.", "information", []
        )
        return
    try:
        view.workspace.relative(item.anchor.file_path)
    except ClaimantError as error:
        yield FileProblem(document.line_of("source_uri"), error.message, "error", [])
        return
    placement, line = view.place(item), document.line_of("span")
    if trouble := trouble_with(item, placement):
        yield FileProblem(line, trouble, "warning", fixes_for(item, placement))
    elif placement.status is Status.MOVED and item.state is not State.ARCHIVED:
        fix = Action("Record the new place", "evidence.refresh", {"ids": [item.uid], "renumber": False})
        yield FileProblem(line, f"The code has moved to {placement.place}.", "information", [fix])
