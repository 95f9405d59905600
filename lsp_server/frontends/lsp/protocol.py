"""pygls's JSON-RPC with LSP's types, made to answer every request, however malformed.

pygls's own `LanguageServer` is not used: its documents split lines at form feeds, and it coerces
the arguments of commands.
"""

import functools
import inspect
import json
import logging
from collections.abc import Callable
from typing import Any, BinaryIO

import attrs
import msgspec
from cattrs import Converter
from lsprotocol import types
from lsprotocol.converters import get_converter
from pygls.exceptions import JsonRpcException
from pygls.protocol import JsonRPCProtocol
from pygls.server import JsonRPCServer

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.frontends.lsp.framing import MAX_MESSAGE_BYTES

_log = logging.getLogger(__name__)
# Read as plain JSON, so that one capability of an unknown shape cannot refuse a whole editor.
_UNTYPED = frozenset({types.INITIALIZE, types.INITIALIZED, types.SHUTDOWN, types.EXIT})


class Refusal(JsonRpcException):
    """An error response that is the client's to show, and no fault of ours to log."""

    @classmethod
    def of_error(cls, error: ClaimantError, **more: Any) -> "Refusal":
        from lsp_server.contracts.envelope import StructuredError

        cancelled = error.code is ErrorCode.CANCELLED
        code = types.LSPErrorCodes.RequestCancelled if cancelled else types.LSPErrorCodes.RequestFailed
        return cls(error.for_editor, code.value, StructuredError.of(error).model_dump(mode="json") | more)


@attrs.define
class DiagnosticWithSteps(types.Diagnostic):
    """Its `relatedInformation` is JSON already. As lsprotocol's objects, it took most of a save's time."""

    steps: list[dict[str, object]] = attrs.field(factory=list)


class Protocol(JsonRPCProtocol):
    initialized = False
    shut_down = False

    def get_message_type(self, method: str) -> type[Any] | None:
        known = None if method in _UNTYPED else types.METHOD_TO_TYPES.get(method)
        return known[0] if known else None

    def serve(self, method: str, handler: Callable[[Any], Any]) -> None:
        """A notification's handler must not be a coroutine: order matters, and pygls would leak it."""
        is_async = inspect.iscoroutinefunction(handler)
        self.fm.add_builtin_feature(method, _refusing(handler) if is_async else handler)

    def as_json(self, value: object) -> Any:
        return self._converter.unstructure(value)

    def receive(self, body: bytes | None) -> None:
        if body is None:
            problem = f"The message is larger than {MAX_MESSAGE_BYTES >> 20} MiB."
            return self._refuse(None, types.ErrorCodes.InvalidRequest, problem)
        try:
            message = json.loads(body)
        except (ValueError, RecursionError) as error:
            return self._refuse(None, types.ErrorCodes.ParseError, f"The message is not JSON: {error}.")
        if not isinstance(message, dict) or not isinstance(message.get("id"), int | str | None):
            return self._refuse(None, types.ErrorCodes.InvalidRequest, "This is no JSON-RPC message.")
        if "method" not in message and ("result" in message or "error" in message):
            return self._receive_response(message)
        if refusal := self._problem_with(message) or self._dispatch(message):
            if "id" in message:
                return self._refuse(message["id"], *refusal)
            _log.info("A notification was ignored. %s", refusal[1])
        return None

    def _problem_with(self, message: dict[str, Any]) -> tuple[types.ErrorCodes, str] | None:
        method = message.get("method")
        if message.get("jsonrpc") != self.VERSION or not isinstance(method, str):
            return types.ErrorCodes.InvalidRequest, 'A request needs a `method`, and `jsonrpc` "2.0".'
        if method == types.EXIT:
            return None
        if self.shut_down:
            return types.ErrorCodes.InvalidRequest, "The server has been shut down."
        if not self.initialized and method != types.INITIALIZE:
            return types.ErrorCodes.ServerNotInitialized, "Send `initialize` first."
        if self.initialized and method == types.INITIALIZE:
            return types.ErrorCodes.InvalidRequest, "The server is initialized already."
        if method not in self.fm.builtin_features and method != types.CANCEL_REQUEST:
            return types.ErrorCodes.MethodNotFound, f"There is no method {method}."
        if method in types.METHOD_TO_TYPES and "id" in message:
            is_notification = types.METHOD_TO_TYPES[method][1] is None
            if is_notification:
                return types.ErrorCodes.InvalidRequest, f"{method} is a notification, and takes no id."
        return None

    def _dispatch(self, message: dict[str, Any]) -> tuple[types.ErrorCodes, str] | None:
        try:
            typed = self.structure_message({"params": None} | message)
        except JsonRpcException:
            return types.ErrorCodes.InvalidParams, f"The parameters of {message['method']} are not valid."
        self.handle_message(typed)
        # At once, since its handler starts later and takes a while.
        self.shut_down = self.shut_down or message["method"] == types.SHUTDOWN
        return None

    def _receive_response(self, message: dict[str, Any]) -> None:
        # Whoever asked needs to know only that the editor refused, so an error reads as False.
        self._handle_response(message.get("id", ""), message.get("result", False))

    def _send_data(self, data: Any) -> None:
        """One save can move a megabyte of paths, which `json` would take five times as long to write."""
        assert self.writer
        try:
            body = msgspec.json.encode(data if isinstance(data, dict) else self.as_json(data))
        except (TypeError, ValueError):
            # Such as half a character, which only an escape can carry.
            super()._send_data(data)
            return
        header = f"Content-Length: {len(body)}\r\nContent-Type: {self.CONTENT_TYPE}; charset={self.CHARSET}"
        self.writer.write(f"{header}\r\n\r\n".encode() + body)

    def _refuse(self, request_id: int | str | None, code: types.ErrorCodes, problem: str) -> None:
        error = {"code": code.value, "message": problem}
        self._send_data({"jsonrpc": self.VERSION, "id": request_id, "error": error})


def _refusing(handler: Callable[[Any], Any]) -> Callable[[Any], Any]:
    @functools.wraps(handler)
    async def refusing(params: Any) -> Any:
        try:
            return await handler(params)
        except ClaimantError as error:
            raise Refusal.of_error(error) from None

    return refusing


class _Output:
    def __init__(self, stream: BinaryIO, on_broken: Callable[[], None]) -> None:
        self._on_broken = on_broken
        self._stream = stream

    def write(self, data: bytes) -> None:
        try:
            self._stream.write(data)
            self._stream.flush()
        except OSError:
            self._on_broken()

    def close(self) -> None:
        self._stream.close()


class _Server(JsonRPCServer):
    def report_server_error(self, error: Exception, source: Any) -> None:
        if not isinstance(error, Refusal):
            _log.error("A handler failed. %s", error, exc_info=True)


def _converter() -> Converter:
    converter = get_converter()
    plain = converter.get_unstructure_hook(types.Diagnostic)

    def unstructure(diagnostic: types.Diagnostic) -> Any:
        steps = isinstance(diagnostic, DiagnosticWithSteps) and diagnostic.steps
        return plain(diagnostic) | ({"relatedInformation": steps} if steps else {})

    converter.register_unstructure_hook(types.Diagnostic, unstructure)
    return converter


def connect(outgoing: BinaryIO, on_broken: Callable[[], None]) -> Protocol:
    # pygls logs a traceback for every error response; `_Server` logs those that are faults.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    protocol = _Server(Protocol, _converter).protocol
    assert isinstance(protocol, Protocol)
    protocol.set_writer(_Output(outgoing, on_broken))
    return protocol
