"""The types, levels, states and relations of evidence, and the ways that people spell them."""

import re
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Annotated, TypeVar

from pydantic import BeforeValidator

MAX_PROSE_LENGTH = 20_000
MAX_TITLE_LENGTH = 200
MAX_TAGS = 100
MAX_TAG_LENGTH = 80
MAX_ID = 999_999_999

_Choice = TypeVar("_Choice", bound=StrEnum)
_ID = re.compile(r"[Ee#]?([0-9]{1,9})")


class EvidenceType(StrEnum):
    BUG_INVESTIGATION = "bug_investigation"
    FEATURE_IMPLEMENTATION = "feature_implementation"
    CONTEXT_DEFINITION = "context_definition"
    TEST_SPECIFICATION = "test_specification"
    CONFIGURATION = "configuration"
    DOCUMENTATION = "documentation"
    DEPENDENCY = "dependency"
    EXAMPLE = "example"
    LEGACY = "legacy"

    @property
    def short_name(self) -> str:
        """Also the name of its template."""
        return _TYPES[self][0]

    @property
    def label(self) -> str:
        return _TYPES[self][1]

    @property
    def meaning(self) -> str:
        return _TYPES[self][2]

    @property
    def question(self) -> str:
        """What its template asks."""
        return _TYPES[self][3]


_TYPES = {
    EvidenceType.BUG_INVESTIGATION: ("bug", "Bug", "Code that is at fault", "What goes wrong here?"),
    EvidenceType.FEATURE_IMPLEMENTATION: (
        "feature",
        "Feature",
        "Code that does what is wanted",
        "What does it achieve?",
    ),
    EvidenceType.CONTEXT_DEFINITION: (
        "context",
        "Context",
        "A concept, interface or type",
        "What does it define?",
    ),
    EvidenceType.TEST_SPECIFICATION: (
        "test",
        "Test",
        "A test of the behaviour",
        "What behaviour does it expect?",
    ),
    EvidenceType.CONFIGURATION: (
        "config",
        "Configuration",
        "Settings and parameters",
        "What does it configure?",
    ),
    EvidenceType.DOCUMENTATION: ("docs", "Documentation", "Prose about the code", "What does it explain?"),
    EvidenceType.DEPENDENCY: (
        "dependency",
        "Dependency",
        "Needed to follow other evidence",
        "What needs it?",
    ),
    EvidenceType.EXAMPLE: ("example", "Example", "A use or a pattern", "What is it an example of?"),
    EvidenceType.LEGACY: ("legacy", "Legacy", "Migrated from an older format", "Why is it kept?"),
}


class Relevance(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"

    @property
    def rank(self) -> int:
        """Higher matters more."""
        return {"low": 0, "medium": 1, "high": 2}[self]

    @property
    def meaning(self) -> str:
        return {
            "high": "Always goes into the bundle",
            "medium": "Goes in while the token budget lasts",
            "low": "The first to be left out",
        }[self]


class State(StrEnum):
    DRAFT = "draft"
    ACTIVE = "active"
    INACTIVE = "inactive"
    ARCHIVED = "archived"
    DELETED = "deleted"


class Relation(StrEnum):
    RELATES_TO = "relates_to"
    DEPENDS_ON = "depends_on"
    SUPPORTS = "supports"
    CONTRADICTS = "contradicts"
    SUPERSEDES = "supersedes"

    @property
    def option(self) -> str:
        """Its name in a request."""
        return "relates" if self is Relation.RELATES_TO else self.value

    @property
    def phrase(self) -> str:
        return self.replace("_", " ")

    @property
    def inverse_phrase(self) -> str:
        return {
            "relates_to": "related from",
            "depends_on": "needed by",
            "supports": "supported by",
            "contradicts": "contradicted by",
            "supersedes": "superseded by",
        }[self]

    @property
    def meaning(self) -> str:
        return {
            "relates_to": "The two pins belong together",
            "depends_on": "The other pin is read first, and goes wherever this one does",
            "supports": "This pin backs up the other",
            "contradicts": "The two pins disagree",
            "supersedes": "This pin replaces the other, which is archived",
        }[self]

    def phrase_for(self, *, is_outgoing: bool) -> str:
        """As one of its two items would say it."""
        return self.phrase if is_outgoing or self is Relation.RELATES_TO else self.inverse_phrase


_TYPE_ALIASES = {kind.short_name: kind for kind in EvidenceType} | {"doc": EvidenceType.DOCUMENTATION}


def type_named(name: object) -> EvidenceType:
    return _one_of(EvidenceType, name, _TYPE_ALIASES, "an evidence type")


def relevance_named(name: object) -> Relevance:
    return _one_of(Relevance, name, {"med": Relevance.MEDIUM}, "a relevance")


def state_named(name: object) -> State:
    return _one_of(State, name, {}, "a state")


def relation_named(name: object) -> Relation:
    return _one_of(Relation, name, {"relates": Relation.RELATES_TO}, "a relation")


def id_named(name: object) -> str | None:
    """`110`, `E110` and `0110` are one id."""
    found = _ID.fullmatch(str(name).strip())
    return str(int(found[1])) if found else None


def clean_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """In their order and spelling, without `#`, blanks and repeats."""
    unique: dict[str, str] = {}
    for tag in tags:
        if tag := " ".join(tag.split()).lstrip("# "):
            unique.setdefault(tag.casefold(), tag)
    if len(unique) > MAX_TAGS or any(len(tag) > MAX_TAG_LENGTH for tag in unique.values()):
        raise ValueError(f"the limit is {MAX_TAGS} tags of {MAX_TAG_LENGTH} characters each")
    return tuple(unique.values())


def _one_of(choices: type[_Choice], name: object, aliases: Mapping[str, _Choice], noun: str) -> _Choice:
    spelled = str(name).strip().lower().replace("-", "_").replace(" ", "_")
    try:
        return aliases.get(spelled) or choices(spelled)
    except ValueError:
        raise ValueError(f"{str(name)[:40]!r} is not {noun}: use {', '.join(choices)}") from None


TypeName = Annotated[EvidenceType, BeforeValidator(type_named)]
RelevanceName = Annotated[Relevance, BeforeValidator(relevance_named)]
