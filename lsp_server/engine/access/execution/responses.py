"""Tells a response or an exception that turns the caller away from one that does not."""

from lsp_server.engine.access.execution.frame import Call
from lsp_server.engine.access.execution.values import Tag, Value
from lsp_server.engine.access.execution.worlds import EVERYONE
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.resolve.symbols import Lib

_ERROR_KEYS = frozenset(("error", "errors"))


def refusal(*, is_forbidden: bool) -> Value:
    return Value(0, 0, 0, EVERYONE, Tag.FORBIDDEN if is_forbidden else 0)


def of_status(value: Value | None) -> Value | None:
    """The refusal that a status stands for, be it a number or a library's name for one."""
    for atom in value.atoms if value else ():
        if isinstance(atom, Lib) and "status" in atom.name.lower():
            text = atom.name
        else:
            text = str(number) if type(number := getattr(atom, "value", None)) is int else ""
        if has_word("forbidden", text) or has_word("refusal", text):
            return refusal(is_forbidden=has_word("forbidden", text))
    return None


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
    if call.positional and call.positional[0].refusal:
        return call.positional[0]
    return refusal(is_forbidden=False) if "json" in name.lower() and call.keyword(*_ERROR_KEYS) else None


def of_literal(kind: str, parts: list[Value]) -> Value | None:
    """As in `return "No", 403` and `return {"error": "No"}`."""
    if kind == "tuple" and len(parts) in (2, 3):
        return of_status(parts[1])
    if kind != "dict" or not all(one.constants for one in parts):
        return None
    is_denial = any(has_word("denial", text) for one in parts for text in one.texts)
    is_error = any(_ERROR_KEYS.intersection(one.texts) for one in parts[::2])
    return refusal(is_forbidden=is_denial) if is_denial or is_error else None


def of_text(value: Value) -> Value | None:
    """A response that only says that the caller may not."""
    is_denial = value.constants and all(has_word("denial", str(one)) for one in value.constants)
    return refusal(is_forbidden=True) if is_denial else None
