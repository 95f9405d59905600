"""A person's own finding, which is pinned to its code as an item is."""

from lsp_server.anchors.anchor import Anchor
from lsp_server.claims.claimants.identity import claim_id
from lsp_server.claims.claimants.people import PersonClaim
from lsp_server.claims.claimants.rules import cwe_of, type_for
from lsp_server.claims.store import CLAIMS, ClaimStore, write_model, writing
from lsp_server.contracts.claims import Location
from lsp_server.contracts.errors import InputNeeded
from lsp_server.contracts.grades import Severity
from lsp_server.evidence.pinning import Pinner
from lsp_server.evidence.selectors import selected_lines
from lsp_server.evidence.view import CollectionView
from lsp_server.redaction.claimed import is_secret_type
from lsp_server.redaction.forbidden import refuse_forbidden
from lsp_server.workspace.clock import timestamp
from lsp_server.workspace.user import user_name


def pin_own_claim(
    pinner: Pinner, selection: str, why: str, named: str, severity: Severity, cwe: int | None
) -> PersonClaim:
    """`named` is a claim type, a name of the person's own, or empty."""
    workspace = pinner.workspace
    selector = pinner.selector(selection)
    path = workspace.relative(selector.path)
    refuse_forbidden(path, workspace.settings)
    source = pinner.source(path)
    first, last = selected_lines(selector, source)
    if not why.strip():
        raise InputNeeded("What is wrong with this code?", "Say it with --why.", field="why")

    claim_type = type_for(named) or named or type_for("", cwe) or "finding"
    if is_secret_type(claim_type, cwe):
        pinner.masker.learn_place(Location(file_path=path, start_line=first, end_line=last), source.text)
    anchor = pinner.pin_lines(source, first, last)
    author, message = user_name(workspace), pinner.prose(why.strip())
    return PersonClaim(
        id=_id_of(author, claim_type, anchor, message),
        type=claim_type,
        severity=severity,
        cwe=cwe or cwe_of(claim_type),
        message=message,
        author=author,
        added=timestamp(),
        anchor=anchor.to_json(),
    )


def mask_own_claims_again(view: CollectionView, store: ClaimStore) -> int:
    """Rewrites each claim whose code is intact and whose file holds a secret, its length or a hash of it."""
    pinner, folder, count = Pinner(view, include_ignored=True), view.workspace.stored(CLAIMS), 0
    with writing(view.workspace):
        for name, old in store.own_claims().items.items():
            anchor = Anchor.from_json(old.anchor)
            placement = view.code.locate(anchor)
            if not (placement.status.is_intact and (place := placement.place)):
                continue
            source = pinner.source(place.file_path)
            if is_secret_type(old.type, old.cwe):
                pinner.masker.learn_place(Location(**place._asdict()), source.text)
            if pinner.stores_a_secret(anchor, place) or pinner.prose(old.message) != old.message:
                anchor, message = pinner.pin_lines(source, *place[1:]), pinner.prose(old.message)
                new_id = _id_of(old.author, old.type, anchor, message)
                new = old.model_copy(update={"id": new_id, "message": message, "anchor": anchor.to_json()})
                write_model(folder / f"{new_id}.json", new)
                if name != f"{new_id}.json":
                    store.remove_own_claim(name)
                count += 1
    return count


def _id_of(author: str, claim_type: str, anchor: Anchor, message: str) -> str:
    """Its words are a part of its name, so that a second finding on these lines never replaces the first."""
    place = anchor.file_path, anchor.symbol or ""
    return claim_id(f"person:{author}", claim_type, *place, anchor.text + message, anchor.ordinal)
