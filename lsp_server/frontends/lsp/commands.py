"""Each operation as a command."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lsprotocol import types
from pydantic import Field, ValidationError

from lsp_server.contracts.base import Contract, field_problems
from lsp_server.contracts.errors import ClaimantError, ErrorCode, InputNeeded
from lsp_server.frontends.lsp.client import explain
from lsp_server.frontends.lsp.folder import Folder
from lsp_server.frontends.lsp.folders import Folders
from lsp_server.frontends.lsp.lane import Worker
from lsp_server.frontends.lsp.mapper import selected_lines
from lsp_server.frontends.lsp.outcomes import present
from lsp_server.frontends.lsp.prompts import COMMAND_PREFIX, STOCK_ANSWERS, Question, prompt_argument
from lsp_server.frontends.lsp.protocol import Refusal
from lsp_server.frontends.lsp.reporting import EditorReporter
from lsp_server.frontends.lsp.uris import real_path
from lsp_server.service.operation import FrontEnd, Operation
from lsp_server.service.table import offered_by, operation_named

_MOST_AT_ONCE = 16


class _Position(Contract):
    line: int = Field(ge=0, lt=2**31)
    character: int = Field(ge=0, lt=2**31)


class _Range(Contract):
    start: _Position
    end: _Position


class Delivery(Contract):
    """The keys that every command takes beside its operation's own."""

    root: str | None = None
    uri: str | None = None
    range: _Range | None = None
    announce: bool = False
    reveal: bool = False
    clipboard: bool = False


def command_names() -> list[str]:
    return [COMMAND_PREFIX + operation.name for operation in offered_by(FrontEnd.LSP)]


class Commands:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._client = folders.session.client
        self._threads = Worker("command", _MOST_AT_ONCE)

    async def execute(self, params: types.ExecuteCommandParams) -> Any:
        operation = operation_named(params.command.removeprefix(COMMAND_PREFIX))
        given = _the_one_object(params)
        delivery = _delivery(given)
        try:
            return await self._carry_out(operation, given, delivery, params.work_done_token)
        except Exception as error:
            message = explain(error)
            if delivery.announce and not self._client.prompts:
                # Many editors drop the failure of a code action without a word.
                self._client.show(message, types.MessageType.Error)
            if isinstance(error, InputNeeded):
                prompt = prompt_argument(operation.name, given, [Question(error.field, error.message)])
                raise Refusal.of_error(error, prompt=prompt) from None
            raise (
                error if isinstance(error, ClaimantError) else ClaimantError(message, code=ErrorCode.INTERNAL)
            ) from None

    async def _carry_out(
        self, operation: Operation, given: dict[str, Any], delivery: Delivery, token: int | str | None
    ) -> Any:
        folder = self._folders.named(delivery.root or _file_uri(delivery.uri))
        arguments = {key: value for key, value in given.items() if key not in Delivery.model_fields}
        while True:
            try:
                result = await self._run(folder, operation, arguments, delivery, token)
            except InputNeeded as question:
                choices = question.choices or self._stock_answers(operation, question, delivery)
                if not choices:
                    raise
                label = await self._client.choose(question.message, list(choices))
                if label is None:
                    return None
                arguments[question.field], token = choices[label], None
            else:
                present(
                    folder.site,
                    result,
                    announce=delivery.announce,
                    reveal=delivery.reveal,
                    clipboard=delivery.clipboard,
                )
                return result

    def _stock_answers(
        self, operation: Operation, question: InputNeeded, delivery: Delivery
    ) -> dict[str, str]:
        can_type = self._client.prompts or not delivery.announce
        answers = () if can_type else STOCK_ANSWERS.get((operation.name, question.field), ())
        return {answer: answer for answer in answers}

    async def _run(
        self,
        folder: Folder,
        operation: Operation,
        arguments: Mapping[str, Any],
        delivery: Delivery,
        token: int | str | None,
    ) -> dict[str, Any]:
        site, command = folder.site, COMMAND_PREFIX + operation.name
        reporter = EditorReporter(
            self._client,
            f"Claimant: {operation.name.replace('.', ' ')}",
            on_say=self._client.show,
            on_stream=lambda text: self._client.announce(
                "stream", {**site.label(), "command": command, "text": text}
            ),
            token=token,
        )

        def run() -> dict[str, Any]:
            implied = _implied_arguments(operation, delivery, site.root)
            return operation.run(site.context(reporter), implied | dict(arguments)).model_dump(mode="json")

        try:
            if token is not None:
                reporter.begin()
            return await self._threads.in_thread(run)
        finally:
            reporter.end()
            if operation.effect != "reads" and not arguments.get("dry_run"):
                folder.store_changed()


def _implied_arguments(operation: Operation, delivery: Delivery, root: Path) -> dict[str, Any]:
    """What the editor's own keys mean to this operation."""
    fields = operation.request_type.model_fields
    implied: dict[str, Any] = {}
    if delivery.clipboard and "to" in fields:
        implied["to"] = "clipboard"
    path = real_path(delivery.uri) if delivery.uri else None
    # An operation that needs no place, such as most updates, takes `uri` only to find its workspace.
    is_place = delivery.range is not None or operation.name != "evidence.update"
    if path and is_place and "source" in fields:
        implied["source"] = path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
        if selection := delivery.range:
            ends = (types.Position(end.line, end.character) for end in (selection.start, selection.end))
            implied["source"] += "::{},{}".format(*selected_lines(types.Range(*ends)))
    return implied


def _file_uri(uri: str | None) -> str | None:
    if uri is not None and real_path(uri) is None:
        raise ClaimantError(f"{uri} is not a file.", "Save the buffer first.", field="uri")
    return uri


def _the_one_object(params: types.ExecuteCommandParams) -> dict[str, Any]:
    arguments = list(params.arguments or ())
    # Lua cannot tell an empty object from an empty list.
    if arguments in ([], [None], [[]]):
        return {}
    if len(arguments) > 1 or not isinstance(arguments[0], dict):
        raise ClaimantError(f"{params.command} takes one JSON object.", "Send `arguments` as [{...}].")
    return arguments[0]


def _delivery(given: dict[str, Any]) -> Delivery:
    try:
        return Delivery.model_validate({key: given[key] for key in Delivery.model_fields if key in given})
    except ValidationError as error:
        field, problem = field_problems(error)[0]
        raise ClaimantError(f"`{field}` is not valid.", f"{problem}.", field=field) from error
