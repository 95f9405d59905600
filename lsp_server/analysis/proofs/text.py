"""What is certain about strings and numbers that are made from others."""

import base64
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from urllib import parse

from lsp_server.analysis import folding
from lsp_server.analysis.proofs.domain import (
    CHOSEN,
    HTML_ESCAPED,
    NUMBER,
    SHELL_QUOTED,
    SOME_NUMBER,
    Clean,
    Contents,
    Exact,
    Known,
    Unsafe,
    any_element,
    any_key,
    any_value,
    as_clean,
    concatenated,
    exact,
    reworked,
)
from lsp_server.analysis.rules.alphabets import ASCII

if TYPE_CHECKING:
    from lsp_server.analysis.proofs.prover import Prover

_METHODS = frozenset(
    [
        "lower",
        "upper",
        "casefold",
        "title",
        "capitalize",
        "strip",
        "lstrip",
        "rstrip",
        "removeprefix",
        "removesuffix",
        "replace",
        "encode",
        "decode",
    ]
)
_SPLITTERS = frozenset(("split", "rsplit", "partition", "rpartition", "splitlines"))
_REWRITERS = _SPLITTERS | {"replace", "decode"}
_NUMBER_MAKERS = frozenset(("int", "float", "len", "bool", "ord"))
_PURE = re.compile(
    r"urllib\.parse\.quote(_plus)?|os\.path\.(join|dirname|basename|normpath)|textwrap\.dedent"
    r"|html\.escape|markupsafe\.escape|shlex\.quote"
)
_CODECS: dict[str, Callable[..., Any]] = {
    **{
        f"base64.{name}": getattr(base64, name)
        for name in ("b64encode", "b64decode", "urlsafe_b64encode", "urlsafe_b64decode")
    },
    **{f"urllib.parse.{name}": getattr(parse, name) for name in ("unquote", "unquote_plus")},
}
_ENCODED = {"shell": SHELL_QUOTED, "html": HTML_ESCAPED}


def folded(function: Callable[..., Any], operands: list[Known]) -> Exact | None:
    known = [one for one in operands if isinstance(one, Exact)]
    if len(known) < len(operands):
        return None
    try:
        result = function(*[one.value for one in known])
    except folding.FAILURES:
        return None
    return exact(result, all(one.is_firm for one in known)) if folding.is_small(result) else None


def binary(symbol: str, left: Known, right: Known) -> Known:
    if symbol == "%" and _is_text(left):
        return interpolated(left, [right], "%s")
    if value := folded(folding.operator_for(symbol), [left, right]):
        return value
    if unsafe := next((one for one in map(as_clean, (left, right)) if isinstance(one, Unsafe)), None):
        return unsafe
    if _is_number(left) and _is_number(right):
        return SOME_NUMBER
    whole = concatenated([left, right]) if symbol == "+" else reworked([left, right])
    if symbol == "*" and isinstance(whole, Clean) and {NUMBER, "."} <= whole.characters:
        return Unsafe("a chosen number of dots can leave a folder")
    return whole


def formatted(value: Known, specification: Known, conversion: str) -> Known:
    # The format `c` turns a number into any character.
    if not isinstance(specification, Exact) or str(specification.value).endswith("c"):
        return Unsafe("a format may turn a number into any character")
    return (
        as_clean(value)
        if specification.value == "" and conversion in ("", "s")
        else reworked([value, specification])
    )


def interpolated(template: Known, given: list[Known], field: str) -> Known:
    """`template % given`, or `template.format(*given)`."""
    if not isinstance(template, Exact) or not isinstance(template.value, str):
        pattern = as_clean(template)
        if (
            isinstance(pattern, Clean)
            and "c" in pattern.characters
            and any(not _is_text(one) for one in given)
        ):
            return Unsafe("a format may turn a number into any character")
        return reworked([template, *given])
    if re.search(r"%[^a-zA-Z%]*c|%\([^)]*\)[^a-zA-Z%]*c|c\}|\{[^}]*\{", template.value):
        return Unsafe("a format may turn a number into any character")
    pieces = template.value.split(field)
    if len(pieces) != len(given) + 1 or any(field[0] in piece or "}}" in piece for piece in pieces):
        return reworked([template, *given])
    parts: list[Known] = [exact(pieces[0])]
    for value, piece in zip(given, pieces[1:], strict=True):
        parts += [value, exact(piece)]
    return concatenated(parts)


def method(receiver: Known, name: str, given: list[Known], labels: tuple[str, ...]) -> Known | None:
    if name == "format":
        return interpolated(receiver, given, "{}" if not any(labels) else "{?}")
    if name == "join" and len(given) == 1 and isinstance(sequence := given[0], Contents):
        if sequence.items is not None and sequence.kind in ("list", "tuple"):
            return concatenated([part for _, one in sequence.items for part in (receiver, one)][1:])
        return reworked([receiver, any_element(sequence) or exact("")])
    if name == "join" and len(given) == 1:
        return reworked([receiver, given[0]])
    if any(labels) or not all(isinstance(one, Exact) for one in given):
        return None
    # The alphabet was harmless, but a change can bring in a character that is not.
    if isinstance(receiver, Clean) and CHOSEN in receiver.characters and name in _REWRITERS:
        return None
    if name in _METHODS:
        value = folded(lambda text, *rest: getattr(text, name)(*rest), [receiver, *given])
        return value or (receiver if name == "encode" and not given else reworked([receiver, *given]))
    return Contents("list", None, reworked([receiver])) if name in _SPLITTERS else None


def library_call(prover: "Prover", name: str, given: list[Known], labels: tuple[str, ...]) -> Known | None:
    if name == "len" and len(given) == 1 and (length := folded(len, given)):
        return length
    if name in _NUMBER_MAKERS:
        return SOME_NUMBER
    if name == "str" and len(given) == 1:
        return as_clean(given[0])
    if name in ("frozenset", "tuple") and len(given) == 1 and isinstance(given[0], Contents):
        return Contents("set" if name == "frozenset" else name, None, any_element(given[0]))
    if name in _CODECS and len(given) == 1 and (value := folded(_CODECS[name], given)):
        return value
    if _PURE.fullmatch(name) and isinstance(changed := reworked(given), Clean):
        return changed
    # What was decoded may hold characters that no literal shows, and a chosen number may be chosen text.
    if name in _CODECS and isinstance(changed := reworked(given), Clean) and NUMBER not in changed.characters:
        return Clean(changed.patterns, ASCII - {NUMBER})
    behaviour = prover.program.library.behaviour(name)
    for sanitizer, mask in behaviour.sanitizers if behaviour and len(given) == 1 and not any(labels) else ():
        # Only these two are known to leave no quote, and so to fit a quoted attribute or a bare word.
        if mask & prover.bit and name in (
            "shlex.quote",
            "html.escape",
            "markupsafe.escape",
            "django.utils.html.escape",
        ):
            return Clean(frozenset({_ENCODED[sanitizer.encoding or ""]}))
    return prover.sanitized_as(name)


def percent_operands(right: Known) -> list[Known] | None:
    if not isinstance(right, Contents):
        return [right]
    if right.kind == "tuple" and right.items is not None:
        return [value for _, value in right.items]
    value = any_value(right) if right.kind in ("tuple", "dict") else None
    return [value, any_key(right) or value, value] if value else None


def _is_number(value: Known) -> bool:
    return value == SOME_NUMBER or (isinstance(value, Exact) and isinstance(value.value, int | float))


def _is_text(value: Known) -> bool:
    return isinstance(value, Exact | Clean) and not _is_number(value)
