"""Each operation as a command."""

from collections.abc import Mapping
from typing import Any

from lsprotocol import types

from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError, ErrorCode, InputNeeded
from lsp_server.frontends.lsp.background import Worker
from lsp_server.frontends.lsp.client import explain
from lsp_server.frontends.lsp.editor_arguments import EditorArguments, the_one_object
from lsp_server.frontends.lsp.folder import Folder
from lsp_server.frontends.lsp.folders import Folders
from lsp_server.frontends.lsp.outcomes import present, with_positions
from lsp_server.frontends.lsp.prompts import COMMAND_PREFIX, OpenChoice, Question, prompt_argument
from lsp_server.frontends.lsp.protocol import Refusal
from lsp_server.frontends.lsp.reporting import EditorReporter
from lsp_server.operations.operation import Operation
from lsp_server.operations.table import offered_by, operation_named

_MOST_AT_ONCE = 16
_ABOUT_BUNDLES = frozenset({"flow.assemble", "flow.submit", "verify", "report", "key.trust"})


def command_names() -> list[str]:
    return [COMMAND_PREFIX + operation.name for operation in offered_by(FrontEnd.LSP)]


class Commands:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._client = folders.server.client
        self._threads = Worker("command", _MOST_AT_ONCE)

    async def execute(self, params: types.ExecuteCommandParams) -> Any:
        operation = operation_named(params.command.removeprefix(COMMAND_PREFIX))
        given = the_one_object(params)
        editor_arguments = EditorArguments.among(given)
        self._folders.server.open_choice = None
        try:
            return await self._carry_out(operation, given, editor_arguments, params.work_done_token)
        except Exception as error:
            message = explain(error)
            if editor_arguments.announce and not self._client.prompts:
                # Many editors drop the failure of a code action without a word.
                self._client.show(message, types.MessageType.Error)
            if isinstance(error, InputNeeded):
                question = Question(error.field, error.message, multiline=error.field == "why")
                prompt = prompt_argument(operation.name, given, [question])
                raise Refusal.of_error(error, prompt=prompt) from None
            raise (
                error if isinstance(error, ClaimantError) else ClaimantError(message, code=ErrorCode.INTERNAL)
            ) from None

    async def _carry_out(
        self,
        operation: Operation,
        given: dict[str, Any],
        editor_arguments: EditorArguments,
        token: int | str | None,
    ) -> Any:
        if operation.name in _ABOUT_BUNDLES and editor_arguments.uri and not editor_arguments.root:
            folder = self._folders.collecting_for(editor_arguments.uri)
        else:
            folder = self._folders.named(editor_arguments.root or editor_arguments.uri)
        arguments = {key: value for key, value in given.items() if key not in EditorArguments.model_fields}
        while True:
            try:
                result = await self._run(folder, operation, arguments, editor_arguments, token)
            except InputNeeded as question:
                if not question.choices:
                    raise
                label = await self._client.choose(question.message, list(question.choices))
                if label is False:
                    self._leave_open(question, operation, given | arguments)
                if not label:
                    return None
                arguments[question.field], token = question.choices[label], None
            else:
                present(folder.project, operation.name, result, editor_arguments)
                return result

    def _leave_open(self, question: InputNeeded, operation: Operation, given: Mapping[str, Any]) -> None:
        answers = {label: {**given, question.field: value} for label, value in question.choices.items()}
        self._folders.server.open_choice = OpenChoice(operation.name, answers)
        advice = f"Nothing was done yet. Answer with a code action: {'; '.join(answers)}."
        self._client.show(f"{question.message} {advice}", types.MessageType.Warning)

    async def _run(
        self,
        folder: Folder,
        operation: Operation,
        arguments: Mapping[str, Any],
        editor_arguments: EditorArguments,
        token: int | str | None,
    ) -> dict[str, Any]:
        project, command = folder.project, COMMAND_PREFIX + operation.name
        reporter = EditorReporter(
            self._client,
            f"Claimant: {operation.name.replace('.', ' ')}",
            on_say=self._client.show,
            on_stream=lambda text: self._client.announce(
                "stream", {**project.label(), "command": command, "text": text}
            ),
            token=token,
        )

        def run() -> dict[str, Any]:
            complete = editor_arguments.implied_arguments(operation, project) | dict(arguments)
            if operation.name in _ABOUT_BUNDLES:
                from lsp_server.frontends.lsp.open_bundles import run_on_what_is_shown

                return run_on_what_is_shown(project, operation.name, complete, editor_arguments, reporter)
            return with_positions(project, operation.name, project.run(operation.name, complete, reporter))

        try:
            if token is not None:
                reporter.begin()
            return await self._threads.in_thread(run)
        finally:
            reporter.end()
            if operation.effect != "reads" and not arguments.get("dry_run"):
                folder.store_changed()
