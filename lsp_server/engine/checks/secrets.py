"""Secrets that are written in the source."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lsp_server.engine.checks.literal_keys import literal_keys
from lsp_server.engine.checks.lookalikes import other_meaning
from lsp_server.engine.checks.values import FALLBACK, Value, fallback, pairs_of
from lsp_server.engine.checks.vocabulary import Naming
from lsp_server.engine.facts import Finding
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.patterns import Pattern
from lsp_server.engine.resolve.code import CALLS, Code
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.redaction.names import (
    ISSUED_KEY,
    SHORTEST_CLAIMED,
    Hint,
    hint_of,
    is_claimed,
    looks_random,
    looks_secret,
    words_of,
)

_ISSUED_KEY = re.compile(rf"{ISSUED_KEY.pattern}|-----BEGIN [A-Z ]*PRIVATE KEY-----\s*[\w+/]{{20}}")
_URL_WITH_PASSWORD = re.compile(r"\w[\w+]*://[^\s:/@]+:(?!pass(?:word)?@)[^\s:/@{}%$<*]{4,}@")
_SIGNING_KEY = re.compile(r"_secret_(?:[a-z]+_)?key_|_(?:jwt|cookie|session)_secret_$")
_SHORTEST_GENERATED = 32
_OF_ISSUED_KEY = "an issued key is written in the source"
_TEXT = (str, bytes)
_NAMING = frozenset((Op.BIND, Op.STORE_ATTRIBUTE, Op.STORE_ITEM, Op.CALL, Op.METHOD, Op.BUILD, Op.COMPARE))


class _Named(NamedTuple):
    name: str
    literal: int
    use: int
    is_fallback: bool = False


@remembered()
def secrets(program: Program, unit: Unit) -> tuple[Pattern, ...]:
    body = function(program, unit)
    if body is None:
        return ()
    code = Code(program, unit, body)
    texts = {
        index: value if isinstance(value, str) else value.decode("latin-1")
        for index, one in enumerate(code.instructions)
        if (value := one.value)
        and one.op is Op.CONSTANT
        and isinstance(value, _TEXT)
        and len(value) >= SHORTEST_CLAIMED
    }
    template, bit = program.library.kinds["hardcoded_secret"]
    endings = tuple([f"_{name}" for name in template.names])
    found: dict[int, Pattern] = {}
    for named in _named_values(code, texts) if texts else ():
        name, text = named.name, texts[named.literal]
        if is_claimed(name, text, endings) or _is_signing_key(name, text):
            other = other_meaning(code, named.use, name, text, template.lookalikes)
            if not (other and named.literal in found):
                found[named.literal] = _pattern(bit, unit, named, other)
    for index, text in texts.items():
        if len(text) > 12 and _ISSUED_KEY.search(text):
            found[index] = Pattern(bit, unit, index, "", "", _OF_ISSUED_KEY)
        elif len(text) > 12 and _URL_WITH_PASSWORD.match(text):
            found[index] = Pattern(bit, unit, index, "", "", "a credential is written in the source")
    return (*found.values(), *literal_keys(code, bit))


def is_issued_key(finding: Finding) -> bool:
    """Such a key opens something outside the workspace, whichever file holds it."""
    return finding.message == _OF_ISSUED_KEY


def _pattern(bit: int, unit: Unit, named: _Named, other: str) -> Pattern:
    """`other` is what else the literal may be."""
    doubt = f"`{named.name}` is what its name suggests"
    if other:
        doubt += f", and its value is not {other}"
    elif named.is_fallback:
        doubt += f", and {FALLBACK}"
    message = f"`{named.name}` is a secret written in the source"
    return Pattern(
        bit, unit, named.literal, "", doubt, message, is_heuristic=bool(other) or named.is_fallback
    )


def _is_signing_key(name: str, value: str) -> bool:
    """Its generators put in any punctuation, and people choose the word "secret"."""
    if "secret" not in name.lower() or not _SIGNING_KEY.search(words_of(name)) or hint_of(name) is Hint.NONE:
        return False
    if value == "secret":
        return name.startswith(("SECRET_KEY", "JWT_SECRET", "secret_key"))
    return looks_secret(value) or (
        len(value) >= _SHORTEST_GENERATED and " " not in value and looks_random(value)
    )


def _password_name(code: Code, index: int) -> str:
    """What `change_password()` returns is no password, and what `get_password()` returns is one."""
    naming = Naming(code)
    callee = naming.of_callee(index) if code.instructions[index].op in CALLS else ""
    names = (name for name in naming.of(index) if name != callee or name.startswith("get"))
    return next((name for name in names if name.lower().endswith(("password", "passwd"))), "")


def _named_values(code: Code, texts: dict[int, str]) -> Iterator[_Named]:
    """Each string literal that an instruction assigns to, passes as or compares with something named."""
    instructions = code.instructions
    for use, one in enumerate(instructions):
        if one.op not in _NAMING or texts.keys().isdisjoint(one.args):
            continue
        pairs: list[tuple[object, int]] = []
        if one.op in (Op.BIND, Op.STORE_ATTRIBUTE):
            pairs = [(one.name, one.args[-1])]
        elif one.op is Op.STORE_ITEM:
            pairs = [(instructions[one.args[1]].value, one.args[2])]
        elif one.op in (Op.CALL, Op.METHOD):
            pairs = list(zip(one.labels, one.args[1:], strict=False)) if any(one.labels) else []
            default = fallback(Value(code, use)) if len(one.args) > 2 and one.args[1] in texts else None
            if default and default.at in texts:
                yield _Named(texts[one.args[1]], default.at, use, is_fallback=True)
        elif one.op is Op.BUILD and one.name == "dict" and not one.labels:
            pairs = [(instructions[key].value, value) for key, value in pairs_of(one)]
        elif one.op is Op.COMPARE and one.name in ("==", "!="):
            pairs = [(_password_name(code, one.args[0]), one.args[1])]
        for name, index in pairs:
            if index in texts and name and isinstance(name, str):
                yield _Named(name, index, use)
