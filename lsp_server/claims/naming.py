"""What people call a claim: its type in plain words, its place, and the pages about it."""

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

from lsp_server.claims.judgement import Judgement
from lsp_server.contracts.claims import Claim
from lsp_server.engine.api import Options, TemplateInfo, templates
from lsp_server.workspace.resources import shipped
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


def place_of(claim: Claim) -> str:
    place = claim.location
    return f"{one_line(place.file_path)}:{place.start_line}" if place.file_path else ""


def named(claim: Claim, options: Options) -> str:
    """Such as `SQL injection at app/db.py:12`."""
    return " at ".join(filter(None, [type_title(claim.type, options), place_of(claim)]))


def why_suppressed(judgement: Judgement, claim: Claim) -> str:
    """Its suppression reason, which names a better claim in words and not by its id."""
    if judgement.entrant(claim.id).superseded_by:
        winner = judgement.rivals(claim.id)[0]
        return f"Superseded by {named(winner, judgement.inputs.options)}, from {winner.claimants[0]}"
    return claim.suppression_reason or ""


def assumptions_beyond_path(assumptions: Iterable[str]) -> list[str]:
    """For a reader who is shown the path, whose first step already says what an attacker controls."""
    return [one for one in assumptions if not one.startswith("an attacker controls ")]


def page_uri(claim_type: str) -> str | None:
    """Of the manual's page on a built-in type."""
    return _pages().get(claim_type)


def cwe_uri(cwe: int | None) -> str | None:
    return f"https://cwe.mitre.org/data/definitions/{cwe}.html" if cwe else None


@cache
def _pages() -> dict[str, str]:
    return {page.stem: page.as_uri() for page in shipped("docs/claim-types").glob("[a-z]*.md")}
