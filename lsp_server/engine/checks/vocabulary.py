"""What the names in a function say about its values, by the words of a template."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property

from lsp_server.engine.ir import Op
from lsp_server.engine.models.loading import spelled_out
from lsp_server.engine.models.rows import Names
from lsp_server.engine.resolve.assignments import cell_of
from lsp_server.engine.resolve.code import CALLS, Code
from lsp_server.redaction.names import words_of

# After a secret's word these still name the secret, as in `token_hex`. Others do not, as in `token_expiry`.
_FORMS = (
    "(?:(?:hash|hashed|digest|md|sha|hex|b|base|bytes|raw|plain|plaintext|str|string|text|value|val|code"
    "|number|num|n|chars?|digits?|parts|new|utf|encoded)_)*"
)
# What follows these is not what a name stands for, as in `user_for_token`.
_PREPOSITION = re.compile(r"(?<=[a-z]_)(?:for|from|with|without|by|in|per)_.*")
_LITERAL_NAME = re.compile(r"[\w:./-]{1,48}")
_LOOK_UPS = frozenset(
    ("get", "pop", "getenv", "getattr", "get_argument", "get_body_argument", "get_cookie", "getvalue")
)

CONVERSIONS = frozenset((
    "str", "bytes", "bytearray", "int", "hex", "repr", "format", "abs", "round", "floor", "chr", "list",
    "tuple", "sorted", "map", "join", "encode", "decode", "lower", "upper", "strip", "lstrip", "rstrip",
    "zfill", "rjust", "ljust", "replace", "to_bytes", "from_bytes", "fromhex", "pack", "hexlify",
    "unhexlify", "b2a_hex", "b16encode", "b32encode", "b64encode", "urlsafe_b64encode", "encodebytes",
    "quote", "quote_plus", "dumps", "force_bytes", "force_str", "smart_bytes", "smart_str", "UUID", "md5",
    "sha1", "sha224", "sha256", "sha384", "sha512", "blake2b", "Hash", "copy", "digest", "hexdigest",
    "finalize", "getvalue",
))  # fmt: skip
"""The last names of the calls whose result is their operands in another form."""


def names_one_of(name: str, endings: Names) -> bool:
    """Whether the thing that it names is one of these, as `reset_token` is a token."""
    return bool(_ending(_hashable(endings), _FORMS).search(_PREPOSITION.sub("", words_of(name))))


def names_several_of(name: str, endings: Names) -> bool:
    return name.lower().endswith("s") and names_one_of(name[:-1], endings)


def has_one_of(name: str, words: Names) -> bool:
    return bool(_ending(_hashable(words), ".*").search(words_of(name)))


def _hashable(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


@cache
def _ending(names: tuple[str, ...], tail: str) -> re.Pattern[str]:
    spelled = [
        re.escape(name).replace(r"\*", "[a-z]*").replace("_", "_?") for name in spelled_out(list(names))
    ]
    return re.compile(f"_(?:{'|'.join(spelled) or '(?!)'})_{tail}$")


class Naming:
    """The names under which a function knows its values."""

    def __init__(self, code: Code) -> None:
        self._code, self._instructions = code, code.instructions

    def of(self, index: int) -> list[str]:
        """The variables that hold it, and the attribute, key or function that it comes from."""
        return [name for name in (self.origin(index), *self._variables.get(index, ())) if name]

    def of_key(self, index: int) -> str:
        """What a literal key says, or the last literal part of one such as `f"otp:{user}"`."""
        one = self._instructions[index]
        is_built = one.op is Op.CONCAT or (one.op is Op.BINARY and one.name == "+")
        values = (
            self._instructions[part].value for part in self._constants(one.args if is_built else [index])
        )
        texts = [text for text in values if isinstance(text, str) and re.search("[A-Za-z]", text)]
        return texts[-1].strip(":./-") if texts and _LITERAL_NAME.fullmatch(texts[-1]) else ""

    def of_callee(self, call: int) -> str:
        """Its last name."""
        one = self._instructions[call]
        if one.op is Op.METHOD:
            return one.name
        return self._code.library_name(call).rpartition(".")[2] or self._instructions[one.args[0]].name

    def _constants(self, values: Iterable[int]) -> list[int]:
        return [index for index in values if self._instructions[index].op is Op.CONSTANT]

    def origin(self, index: int) -> str:
        """The parameter, attribute, key or function that it comes from."""
        code, one = self._code, self._instructions[index]
        if one.op is Op.PARAMETER:
            return code.body.parameters[index].name
        if one.op is Op.LOAD_CELL:
            return cell_of(code.unit, code.body, one)[1]
        if one.op is Op.ITEM:
            return self.of_key(one.args[1])
        if one.op in CALLS:
            callee = self.of_callee(index)
            keys = map(self.of_key, one.args[1:3] if callee in _LOOK_UPS else ())
            return next(filter(None, keys), callee)
        return one.name if one.op in (Op.GLOBAL, Op.ATTRIBUTE) else ""

    @cached_property
    def _variables(self) -> dict[int, list[str]]:
        found: dict[int, list[str]] = defaultdict(list)
        for one in self._instructions:
            if one.op is Op.BIND:
                found[one.args[0]].append(one.name)
        return found
