"""What people call a claim: its type in plain words, and its place."""

from collections.abc import Mapping
from functools import lru_cache

from lsp_server.contracts.claims import Claim
from lsp_server.engine.api import Options, TemplateInfo, templates
from lsp_server.workspace.wording import one_line

_LONGEST_TITLE = 80


@lru_cache(maxsize=8)
def claim_types(options: Options) -> Mapping[str, TemplateInfo]:
    return {template.id: template for template in templates(options)}


def type_title(claim_type: str, options: Options) -> str:
    """Such as `SQL injection`, or `Ruff S110` for a rule that maps to no type."""
    if known := claim_types(options).get(claim_type):
        words = known.title
    else:
        tool, _, rule = claim_type.rpartition(":")
        words = f"{tool} {rule}" if tool else rule.replace("_", " ")
    return one_line(words[:1].upper() + words[1:])


def claim_title(claim_type: str, message: str, options: Options) -> str:
    """The title of its type. A type that we do not know says little, so then it is what the claim says."""
    if claim_type in claim_types(options) or not (said := one_line(message).rstrip(".")):
        return type_title(claim_type, options)
    return said if len(said) <= _LONGEST_TITLE else f"{said[: _LONGEST_TITLE - 1].rstrip()}…"


def named(claim: Claim, options: Options) -> str:
    """Such as `SQL injection at app/db.py:12`."""
    place, title = claim.location, type_title(claim.type, options)
    return f"{title} at {one_line(place.file_path)}:{place.start_line}" if place.file_path else title
