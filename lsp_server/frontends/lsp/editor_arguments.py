"""A command's argument: the keys that are about the editor, and what they mean to an operation."""

from typing import Any, Self, TypeVar

from lsprotocol import types
from pydantic import Field, ValidationError

from lsp_server.claims.tracing import place_text
from lsp_server.contracts.base import Contract, field_problems
from lsp_server.contracts.errors import ClaimantError
from lsp_server.frontends.lsp.mapper import selected_lines
from lsp_server.frontends.lsp.places import Places
from lsp_server.frontends.lsp.project import OpenProject
from lsp_server.frontends.lsp.uris import real_path
from lsp_server.operations.operation import Operation

_Model = TypeVar("_Model", bound=Contract)


class Position(Contract):
    line: int = Field(ge=0, lt=2**31)
    character: int = Field(ge=0, lt=2**31)


class _Range(Contract):
    start: Position
    end: Position

    def as_protocol(self) -> types.Range:
        return types.Range(*(types.Position(end.line, end.character) for end in (self.start, self.end)))


class EditorArguments(Contract):
    """The keys that every command takes beside its operation's own."""

    root: str | None = None
    uri: str | None = None
    uri_text: str | None = None
    """For a file that the editor shows, and has not opened with this server."""
    range: _Range | None = None
    announce: bool = False
    reveal: bool = False
    clipboard: bool = False
    preview: bool = False
    keep_options: bool = False

    @classmethod
    def among(cls, given: dict[str, Any]) -> Self:
        editor_arguments = validated(cls, {key: given[key] for key in cls.model_fields if key in given})
        if editor_arguments.uri is not None and real_path(editor_arguments.uri) is None:
            raise ClaimantError(
                f"{editor_arguments.uri} is not a file.", "Save the buffer first.", field="uri"
            )
        if editor_arguments.range and (editor_arguments.uri is None or given.get("source")):
            raise ClaimantError(
                "`range` goes with `uri`.", "Give those two, or `source` alone.", field="range"
            )
        return editor_arguments

    def implied_arguments(self, operation: Operation, project: OpenProject) -> dict[str, Any]:
        fields, root = operation.request_type.model_fields, project.root
        implied = {"to": "clipboard"} if self.clipboard and "to" in fields else {}
        path = real_path(self.uri) if self.uri else None
        if path is None:
            return implied
        name = path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
        selection = self.range and self.range.as_protocol()
        # Where an item is named, a bare `uri` only chooses the workspace: it must not move the pin.
        if "source" in fields and (selection or "id" not in fields):
            implied["source"] = name + ("::{},{}".format(*selected_lines(selection)) if selection else "")
        elif "place" in fields and selection:
            mapper = Places(project, project.documents, {}).file(name).mapper
            implied["place"] = place_text(mapper.span(name, selection))
        return implied


def validated(model: type[_Model], given: object) -> _Model:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        field, problem = field_problems(error)[0]
        raise ClaimantError(f"`{field}` is not valid.", f"{problem}.", field=field) from error


def the_one_object(params: types.ExecuteCommandParams) -> dict[str, Any]:
    arguments = list(params.arguments or ())
    # Lua cannot tell an empty object from an empty list.
    if arguments in ([], [None], [[]]):
        return {}
    if len(arguments) > 1 or not isinstance(arguments[0], dict):
        raise ClaimantError(f"{params.command} takes one JSON object.", "Send `arguments` as [{...}].")
    return arguments[0]
