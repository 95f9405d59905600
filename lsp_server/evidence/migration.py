"""Converting evidence files from the older formats."""

import contextlib
import os
import re

from lsp_server.anchors.anchor import Anchor
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.evidence.adding import joined_tags
from lsp_server.evidence.format.document import Document, Encoding, Malformed
from lsp_server.evidence.format.legacy import OldFile, read_old_file, with_block
from lsp_server.evidence.format.reading import parse_document, read_item
from lsp_server.evidence.format.values import write_text
from lsp_server.evidence.format.writing import (
    Description,
    Fields,
    anchor_fields,
    block_lines,
    language_of,
    new_fields,
    optional_text,
    uri_of,
)
from lsp_server.evidence.item import (
    FOLDER,
    SKIP,
    SUFFIX,
    Item,
    is_evidence_name,
    new_uid,
    slug,
    split_file_name,
)
from lsp_server.evidence.pinning import Pinner
from lsp_server.evidence.results import Change
from lsp_server.evidence.selectors import selected_lines
from lsp_server.evidence.store import read_stored
from lsp_server.evidence.tagging import path_tags
from lsp_server.evidence.transaction import Transaction
from lsp_server.evidence.view import CollectionView, changed
from lsp_server.evidence.vocabulary import EvidenceType, id_named
from lsp_server.workspace.wording import counted

_JUSTIFICATION = "Migrated from old format"
_RANKED_NOTE = re.compile(r"[0-9]{1,9}[_-].*\.md(?:\.skip)?")


def migrate_files(view: CollectionView, wanted: str | None, reporter: Reporter) -> Change:
    """`wanted` is the rank or the name of one file, or None for all."""
    pinner, uids = Pinner(view), list[str]()
    names = _candidates(view, wanted)
    if wanted is not None and not names:
        cause = f"There is no file {wanted} in {FOLDER}."
        raise ClaimantError(cause, "Give the rank that its name starts with.", code=ErrorCode.NOT_FOUND)
    with view.store.changing() if names else contextlib.nullcontext() as transaction:
        for name in _candidates(view, wanted) if transaction else ():
            assert transaction
            reporter.checkpoint()
            try:
                uids += _convert(view, pinner, transaction, name)
            except Malformed as error:
                pinner.warnings.append(
                    f"{FOLDER}/{name}:{error.line} is left as it is. {error.message} {error.fix}"
                )
    message = f"Migrated {counted(len(uids), 'file')}." if uids else "There is nothing to migrate."
    return changed(view, message, uids, pinner.warnings)


def _candidates(view: CollectionView, wanted: str | None) -> list[str]:
    folder = view.store.folder
    names = sorted(path.name for path in folder.glob("*.md*") if path.name.isprintable())
    names = [name for name in names if is_evidence_name(name) or _RANKED_NOTE.fullmatch(name)]
    if wanted is None:
        return names
    return [name for name in names if name == wanted or split_file_name(name)[0] == (id_named(wanted) or "")]


def _convert(view: CollectionView, pinner: Pinner, transaction: Transaction, name: str) -> list[str]:
    path = transaction.folder / name
    try:
        encoding, text = Encoding.read(read_stored(path, os.lstat(path)))
    except OSError as error:
        raise Malformed(1, f"{error.strerror}.", "Check its permissions.") from error
    document = parse_document(text)
    if not text.strip() or (document.block and is_evidence_name(name)):
        return []
    rank, stem = split_file_name(name)
    evidence_id, uid = rank or transaction.take_id(), new_uid()
    new_name = name
    if not (rank and is_evidence_name(name)):
        new_name = (
            f"{evidence_id}_{slug(stem, '_') or 'evidence'}{SUFFIX}{SKIP if name.endswith(SKIP) else ''}"
        )
    if document.block is None:
        old = read_old_file(document)
        text = with_block(old, block_lines(_fields(pinner, old, stem, evidence_id, uid)))
    item, problems = read_item(new_name, text, view.workspace.root)
    if item is None:
        raise Malformed(1, problems[0].message, problems[0].fix)
    if document.block is None and (anchor := _anchor_if_intact(view, pinner, item)):
        converted = Document(text, "evidence")
        converted.set_fields(anchor_fields(anchor))
        converted.set_code(anchor.text, item.language or language_of(anchor.file_path))
        text = converted.text
    transaction.write(name, text, encoding)
    transaction.rename(name, new_name)
    return [item.uid]


def _fields(pinner: Pinner, old: OldFile, stem: str, evidence_id: str, uid: str) -> Fields:
    given = dict(old.fields)
    place: Fields = {
        "source_uri": optional_text(given.pop("source_uri", "")),
        "span": optional_text(given.pop("span", "")),
        "content_digest": optional_text(given.pop("cid", "")),
    }
    if not place["source_uri"]:
        place |= _hinted_place(pinner, old)
    source_path = (place["source_uri"] or "").strip('"').removeprefix("file://")
    tags = joined_tags(given.pop("tags", "").split(","), path_tags(source_path) or path_tags(f"{stem}.md"))
    about = Description(_JUSTIFICATION, EvidenceType.LEGACY, tags=tags)
    fields = new_fields(evidence_id, uid, place, about, [])
    unknown = {key: write_text(value) for key, value in given.items() if re.fullmatch(r"[a-z_][\w-]*", key)}
    return fields | {f"old_{key}" if key in fields else key: value for key, value in unknown.items()}


def _hinted_place(pinner: Pinner, old: OldFile) -> Fields:
    """A heading or a `Source:` line that names a file is believed only for the code that the file quotes."""
    for hint in filter(None, old.source_hints if old.document.code else ()):
        with contextlib.suppress(ClaimantError):
            selector = pinner.selector(hint.removeprefix("file://"))
            source = pinner.source(selector.path)
            start_line = selected_lines(selector, source)[0]
            end_line = start_line + (old.document.code or "").count("\n")
            return {"source_uri": write_text(uri_of(source.path)), "span": f"lines={start_line}:{end_line}"}
    return {}


def _anchor_if_intact(view: CollectionView, pinner: Pinner, item: Item) -> Anchor | None:
    """A changed pin keeps its old text, so that `refresh` can show the diff."""
    placement = view.place(item)
    return pinner.pin_again(item, placement.place) if placement.place and placement.status.is_intact else None
