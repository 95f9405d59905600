"""Making an edit: once, whole, and only on the code that it was worked out for."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.specs import EditSpec
from lsp_server.edits.editor import ApplyInEditor, FileEdit
from lsp_server.edits.journal import Journal, Receipt
from lsp_server.edits.pins import move_pins, moves_of_pins
from lsp_server.edits.refactoring.revision import Revision, changed_since
from lsp_server.edits.refactoring.source import word
from lsp_server.edits.trial import Trial
from lsp_server.evidence.view import CollectionView
from lsp_server.workspace.snapshot import Snapshot
from lsp_server.workspace.workspace import Workspace


def earlier_receipt(workspace: Workspace, spec: EditSpec) -> Receipt | None:
    receipt = _journal(workspace).receipt(spec.transaction_id)
    if receipt and receipt["operations"] != _operations(spec):
        raise ClaimantError(
            f"The transaction {spec.transaction_id!r} was applied already, with other operations.",
            "Give this edit a `transaction_id` of its own.",
            code=ErrorCode.CONFLICT,
            field="transaction_id",
        )
    return receipt


def apply_edit(
    spec: EditSpec,
    trial: Trial,
    request_id: str,
    evidence: CollectionView,
    editor: ApplyInEditor | None,
    reporter: Reporter,
) -> Receipt:
    """The receipt, which is an earlier request's if that made the same transaction meanwhile."""
    workspace, revisions = evidence.workspace, trial.revisions
    journal = _journal(workspace)
    receipt: Receipt = {
        "transaction_id": spec.transaction_id,
        "request_id": request_id,
        "operations": _operations(spec),
        "files": [revision.path for revision in revisions],
    }
    with journal.exclusive():
        if earlier := earlier_receipt(workspace, spec):
            return earlier
        _refuse_stale(workspace, spec, trial.before, revisions)
        moves = moves_of_pins(evidence, trial, reporter)
        reporter.checkpoint()
        if editor and revisions:
            label = ", ".join(f"{one.type.replace('_', ' ')} {one.target}" for one in spec.operations[:3])
            editor(label, {one.path: FileEdit(one.before, list(one.replacements())) for one in revisions})
            journal.keep_receipt(receipt)
        else:
            journal.write(_contents(workspace, revisions), receipt)
        move_pins(evidence, moves, reporter)
    return receipt


def _journal(workspace: Workspace) -> Journal:
    return Journal(workspace.root, workspace.state_dir)


def _operations(spec: EditSpec) -> list[dict[str, Any]]:
    return [operation.model_dump(mode="json") for operation in spec.operations]


def _refuse_stale(
    workspace: Workspace, spec: EditSpec, snapshot: Snapshot, revisions: Sequence[Revision]
) -> None:
    """A file that the edit leaves alone counts too, if it has come to name one of the symbols."""
    now, edited = workspace.snapshot(), {revision.path for revision in revisions}
    names = {name for one in spec.operations for name in one.target.split(".")[-1:]}
    names |= {getattr(one.params, key, "") for one in spec.operations for key in ("name", "new_name")} - {""}
    for path in sorted(now.files.keys() | edited):
        file = now.files.get(path)
        if file == snapshot.files.get(path):
            continue
        if file is None or path in edited or any(word(name).search(file.text) for name in names):
            raise changed_since(path)


def _contents(workspace: Workspace, revisions: Sequence[Revision]) -> Mapping[str, tuple[bytes, bytes]]:
    contents: dict[str, tuple[bytes, bytes]] = {}
    for revision in revisions:
        path = workspace.relative(revision.path)
        try:
            before = (workspace.root / path).read_bytes()
        except OSError:
            raise changed_since(revision.path) from None
        if not os.access(workspace.root / path, os.W_OK):
            cause = f"{path} is read-only. Nothing was applied."
            raise ClaimantError(cause, "Make it writable, and try again.", code=ErrorCode.IO)
        both = before, revision.applied_to(before)
        if contents.setdefault(path, both) != both:
            cause = f"{path} has two names, which the edit would change in different ways."
            raise ClaimantError(cause, "Exclude the link, and try again.", code=ErrorCode.CONFLICT)
    return contents
