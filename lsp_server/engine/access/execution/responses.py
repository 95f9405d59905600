"""Tells a response or an exception that turns the caller away from one that does not."""

from itertools import pairwise

from lsp_server.engine.access.execution.frame import Call
from lsp_server.engine.access.execution.values import Tag, Value
from lsp_server.engine.access.execution.worlds import EVERYONE
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.resolve.symbols import Atom, Const, Lib

_ERROR_KEYS = frozenset(("error", "errors"))


def refusal(*, is_forbidden: bool) -> Value:
    return Value(0, 0, 0, EVERYONE, Tag.FORBIDDEN if is_forbidden else 0)


def of_status(value: Value | None) -> Value | None:
    """The refusal that a status stands for, be it a number or a library's name for one."""
    texts = [_status_text(one) for one in value.atoms] if value else []
    if not texts or not all(has_word("forbidden", one) or has_word("refusal", one) for one in texts):
        return None
    return refusal(is_forbidden=any(has_word("forbidden", one) for one in texts))


def _status_text(atom: Atom) -> str:
    if isinstance(atom, Lib):
        return atom.name if "status" in atom.name.lower() else ""
    return str(atom.value) if isinstance(atom, Const) and type(atom.value) is int else ""


def of_call(call: Call) -> Value | None:
    """What a library's function or class makes, if that is a refusal."""
    name, texts = call.name, [text for one in call.arguments for text in one.texts]
    if has_word("forbidden", name):
        return refusal(is_forbidden=True)
    if has_word("refusal", name):
        is_to_sign_in = any(has_word("sign_in_page", one) for one in texts)
        return refusal(is_forbidden=is_to_sign_in or any(one.tags & Tag.FORBIDDEN for one in call.arguments))
    if not any(
        word in name.lower() for word in ("respon", "error", "exception", "abort", "render", "json", "status")
    ):
        return None
    statuses = (call.keyword("status", "status_code", "code"), *call.positional[:2])
    if found := next(filter(None, map(of_status, statuses)), None):
        return found
    if any(has_word("forbidden", one) or has_word("denial", one) for one in texts):
        return refusal(is_forbidden=True)
    is_page = "render" in name.lower() or "template" in name.lower()
    if (is_page and any(has_word("sign_in_page", one) for one in texts)) or _says_failure(call):
        return refusal(is_forbidden=False)
    if call.positional and call.positional[0].refusal:
        return call.positional[0]
    return None


def _says_failure(call: Call) -> bool:
    success = call.keyword("success", "ok")
    is_failure = call.keyword(*_ERROR_KEYS) or (success and success.constants == [False])
    return bool(is_failure) and "json" in call.name.lower()


def of_literal(kind: str, parts: list[Value]) -> Value | None:
    """As in `return "No", 403` and `return {"error": "No"}`."""
    if kind == "tuple" and len(parts) in (2, 3):
        return of_status(parts[1])
    if kind == "dict" and (
        status := next((one for key, one in pairwise(parts) if key.texts == ["status"]), None)
    ):
        return of_status(status) or _of_message(parts)
    return _of_message(parts) if kind == "dict" else None


def _of_message(parts: list[Value]) -> Value | None:
    if not all(one.constants for one in parts):
        return None
    is_denial = any(has_word("denial", text) for one in parts for text in one.texts)
    is_error = any(_ERROR_KEYS.intersection(one.texts) for one in parts[::2])
    return refusal(is_forbidden=is_denial) if is_denial or is_error else None


def of_text(value: Value) -> Value | None:
    """A response that only says that the caller may not."""
    is_denial = value.constants and all(has_word("denial", str(one)) for one in value.constants)
    return refusal(is_forbidden=True) if is_denial else None
