"""Making an edit: once, whole, and only on the code that it was worked out for."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.specs import EditSpec
from lsp_server.edits.journal import Journal, Receipt
from lsp_server.edits.revision import Revision, changed_since
from lsp_server.edits.source import word
from lsp_server.service.context import Context
from lsp_server.service.editor.link import EditorLink, FileEdit
from lsp_server.service.edits.pins import follow, moves_of_pins
from lsp_server.service.edits.trial import Trial
from lsp_server.workspace.snapshot import Snapshot


def earlier_receipt(context: Context, spec: EditSpec) -> Receipt | None:
    receipt = _journal(context).receipt(spec.transaction_id)
    if receipt and receipt["operations"] != _operations(spec):
        raise ClaimantError(
            f"The transaction {spec.transaction_id!r} was applied already, with other operations.",
            "Give this edit a `transaction_id` of its own.",
            code=ErrorCode.CONFLICT,
            field="transaction_id",
        )
    return receipt


def apply(context: Context, spec: EditSpec, trial: Trial, request_id: str) -> Receipt:
    """The receipt, which is an earlier request's if that made the same transaction meanwhile."""
    journal, link, revisions = _journal(context), context.residence.kept(EditorLink), trial.revisions
    receipt: Receipt = {
        "transaction_id": spec.transaction_id,
        "request_id": request_id,
        "operations": _operations(spec),
        "files": [revision.path for revision in revisions],
    }
    with journal.exclusive():
        if earlier := earlier_receipt(context, spec):
            return earlier
        _refuse_stale(context, spec, trial.before, revisions)
        moves = moves_of_pins(context, trial)
        context.reporter.checkpoint()
        if link.apply and revisions:
            label = ", ".join(f"{one.type.replace('_', ' ')} {one.target}" for one in spec.operations[:3])
            link.apply(label, {one.path: FileEdit(one.before, list(one.replacements())) for one in revisions})
            journal.keep_receipt(receipt)
        else:
            journal.write(_contents(context, revisions), receipt)
        follow(context, moves)
    return receipt


def _journal(context: Context) -> Journal:
    return Journal(context.workspace.root, context.workspace.state_dir)


def _operations(spec: EditSpec) -> list[dict[str, Any]]:
    return [operation.model_dump(mode="json") for operation in spec.operations]


def _refuse_stale(
    context: Context, spec: EditSpec, snapshot: Snapshot, revisions: Sequence[Revision]
) -> None:
    """A file that the edit leaves alone counts too, if it has come to name one of the symbols."""
    now, edited = context.workspace.snapshot(), {revision.path for revision in revisions}
    names = {name for one in spec.operations for name in one.target.split(".")[-1:]}
    names |= {getattr(one.params, key, "") for one in spec.operations for key in ("name", "new_name")} - {""}
    for path in sorted(now.files.keys() | edited):
        file = now.files.get(path)
        if file == snapshot.files.get(path):
            continue
        if file is None or path in edited or any(word(name).search(file.text) for name in names):
            raise changed_since(path)


def _contents(context: Context, revisions: Sequence[Revision]) -> Mapping[str, tuple[bytes, bytes]]:
    workspace = context.workspace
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
