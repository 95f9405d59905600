"""The kinds of field that the requests share."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from lsp_server.evidence.format.reading import MAX_RELATIONS
from lsp_server.evidence.vocabulary import (
    MAX_PROSE_LENGTH,
    MAX_TITLE_LENGTH,
    EvidenceType,
    Relation,
    Relevance,
    clean_tags,
    relation_named,
    relevance_named,
    type_named,
)
from lsp_server.operations.request import Cli, Metavar, Short
from lsp_server.workspace.text import with_newlines


def _as_name(value: object) -> object:
    return str(value) if type(value) is int else value


def _as_list(value: object) -> object:
    """A prompt answers with one text, and Lua sends an empty list as an empty object."""
    if value == {} or value == "-":
        return []
    if isinstance(value, str | int):
        value = [value]
    if not isinstance(value, list | tuple):
        return value
    names = [_as_name(member) for member in value]
    if not all(isinstance(name, str) for name in names):
        return names
    return [piece.strip() for name in names for piece in str(name).split(",") if piece.strip()]


def _prose(text: str | None) -> str | None:
    """An editor's buffer brings its own line ends, and a last one."""
    return text and "\n".join(line.rstrip() for line in with_newlines(text).strip().split("\n"))


def _tags(tags: list[str] | None) -> list[str] | None:
    return None if tags is None else list(clean_tags(tags))


def _type(name: object) -> EvidenceType | None:
    return None if name is None else type_named(name)


def _relation(name: object) -> Relation | None:
    return None if name is None else relation_named(name)


def _relevance(name: object) -> Relevance | None:
    return None if name is None else relevance_named(name)


Listed = BeforeValidator(_as_list)

Id = Annotated[str, BeforeValidator(_as_name), Cli.POSITIONAL, Field(description="An item's id or uid.")]
SomeIds = Annotated[
    list[str], Field(min_length=1, description="The id or uid of each item."), Listed, Cli.POSITIONAL
]
OptionalId = Annotated[str | None, BeforeValidator(_as_name), Metavar("ID")]
Ids = Annotated[
    list[str] | None, Field(max_length=MAX_RELATIONS), Listed, Cli.COMMA_SEPARATED, Metavar("IDS")
]
Tags = Annotated[list[str] | None, Listed, AfterValidator(_tags), Cli.COMMA_SEPARATED, Metavar("TAGS")]
Prose = Annotated[str | None, Field(max_length=MAX_PROSE_LENGTH), AfterValidator(_prose)]
Why = Annotated[Prose, Short("-w"), Field(description="Why this code matters to the task.")]
Title = Annotated[str | None, Field(max_length=MAX_TITLE_LENGTH, description="The heading of its file.")]
OptionalType = Annotated[EvidenceType | None, BeforeValidator(_type)]
OptionalRelevance = Annotated[Relevance | None, BeforeValidator(_relevance)]
OptionalRelation = Annotated[Relation | None, BeforeValidator(_relation)]
StoredState = Literal["draft", "active", "inactive", "archived"]
IncludeIgnored = Annotated[
    bool | None,
    Field(description="Copy the text even from a file that git ignores. Only a person can say so."),
]
FlowName = Annotated[str | None, Metavar("FLOW"), Field(description="A flow other than the current one.")]
AllFlows = Annotated[bool, Field(description="Take the items of every flow.")]
