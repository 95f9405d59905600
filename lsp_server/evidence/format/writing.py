"""From an item's parts to the fields of its file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from lsp_server.anchors.anchor import Anchor, digest_of
from lsp_server.contracts.kept_claims import KeptClaim
from lsp_server.evidence.format.document import FORMAT_VERSION, Document
from lsp_server.evidence.format.values import write_json, write_list, write_text
from lsp_server.evidence.item import Gathered, Item, Link
from lsp_server.evidence.vocabulary import EvidenceType, Relation, Relevance, State
from lsp_server.workspace.clock import timestamp
from lsp_server.workspace.wording import one_line

Fields = dict[str, str | None]

_LANGUAGES = {
    "py": "python", "pyi": "python", "pyw": "python", "sh": "bash", "js": "javascript", "mjs": "javascript",
    "cjs": "javascript", "ts": "typescript", "rb": "ruby", "rs": "rust", "kt": "kotlin", "cs": "csharp",
    "h": "c", "cc": "cpp", "hpp": "cpp", "yml": "yaml", "md": "markdown", "txt": "text", "htm": "html",
}  # fmt: skip


@dataclass(frozen=True)
class Description:
    """What a person says about a span."""

    justification: str = ""
    evidence_type: EvidenceType = EvidenceType.CONTEXT_DEFINITION
    relevance: Relevance = Relevance.MEDIUM
    state: State = State.ACTIVE
    title: str = ""
    tags: Sequence[str] = ()
    context_note: str = ""
    flow: str | None = None
    claim_id: str | None = None
    focus: Sequence[int] = ()
    claims: Sequence[KeptClaim] = ()
    gathered: Gathered | None = None


def new_document(
    evidence_id: str, uid: str, anchor: Anchor, about: Description, links: Sequence[Link]
) -> Document:
    fields = new_fields(evidence_id, uid, anchor_fields(anchor), about, links)
    title = one_line(about.title or default_title(anchor))
    document = Document("\n".join([f"## Evidence: {title}", "", *block_lines(fields), ""]), "evidence")
    document.set_code(anchor.text, language_of(anchor.file_path))
    return document


def new_fields(
    evidence_id: str, uid: str, place: Fields, about: Description, links: Sequence[Link]
) -> Fields:
    """In reading order: what people edit comes before what only we do."""
    # A file without a justification is a draft by itself, until it gets one.
    states_itself = about.state is State.ARCHIVED or (about.state is State.DRAFT and about.justification)
    fields: Fields = {
        "evidence_id": evidence_id,
        "evidence_type": about.evidence_type,
        "source_uri": place.get("source_uri"),
        "span": place.get("span"),
        "content_digest": place.get("content_digest"),
        "state": about.state if states_itself else None,
        "relevance": about.relevance,
        "tags": write_list(about.tags),
    }
    for relation in Relation:
        fields |= link_fields(relation, [link for link in links if link.relation is relation])
    return fields | {
        "justification": write_text(about.justification) if about.justification else "",
        "context_note": optional_text(about.context_note),
        "added": timestamp(),
        "flow": optional_text(about.flow),
        **review_fields(about),
        "uid": uid,
        "format_version": str(FORMAT_VERSION),
        "anchor": place.get("anchor"),
    }


def review_fields(about: Description) -> Fields:
    """What ties an item to its claims, and to the gathering that made it."""
    claims = [claim.model_dump(mode="json", exclude_defaults=True) for claim in about.claims]
    return {
        "claim_id": optional_text(about.claim_id),
        "claims": write_json(claims) if claims else None,
        "focus": write_list([*map(str, about.focus)]) if about.focus else None,
        "gathered": write_list(about.gathered) if about.gathered else None,
    }


def block_lines(fields: Mapping[str, str | None]) -> list[str]:
    return ["<!--evidence", *(f"{key}: {value}" for key, value in fields.items() if value is not None), "-->"]


def anchor_fields(anchor: Anchor) -> Fields:
    stated_elsewhere = ("file_path", "start_line", "end_line", "text")
    return {
        "source_uri": write_text(uri_of(anchor.file_path)),
        "span": f"lines={anchor.start_line}:{anchor.end_line}",
        "content_digest": digest_of(anchor.text),
        # One line, so that a merge takes one side's anchor whole.
        "anchor": write_json({k: v for k, v in anchor.to_json().items() if k not in stated_elsewhere}),
    }


def link_fields(relation: Relation, links: Iterable[Link]) -> Fields:
    unique = list(dict.fromkeys(links))
    ids = list(dict.fromkeys(link.evidence_id for link in unique))
    pairs = [f"{link.evidence_id}={link.uid}" for link in unique if link.uid]
    return {
        relation: write_list(ids) if ids else None,
        f"{relation}_uids": write_list(pairs) if pairs else None,
    }


def optional_text(text: str | None) -> str | None:
    return write_text(text) if text else None


def default_title(anchor: Anchor) -> str:
    return f"{anchor.symbol} in {anchor.file_path}" if anchor.symbol else anchor.file_path


def has_default_title(item: Item) -> bool:
    """Whether its heading is ours, and so follows the code."""
    return item.title == one_line(default_title(item.anchor))


def flow_fields(item: Item, flow: str | None) -> Fields:
    """An item that leaves its flow is a person's own, or another flow's gathering could remove it."""
    return {} if flow == item.flow else {"flow": optional_text(flow), "gathered": None}


def uri_of(path: str) -> str:
    return "file://" + "".join(quote(character) if character.isascii() else character for character in path)


def language_of(path: str) -> str:
    name = path.rpartition("/")[2]
    extension = name.rpartition(".")[2].lower() if "." in name else ""
    return _LANGUAGES.get(extension, extension if extension.isalnum() and len(extension) <= 10 else "")
