"""What a value's text or JSON would show."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from lsp_server.engine.ir import Op
from lsp_server.engine.models.library import UNRESOLVED, Behaviour
from lsp_server.engine.resolve.code import CALLS, Code, users_behaviour
from lsp_server.engine.resolve.imports import module_names
from lsp_server.engine.resolve.symbols import Class, Func, Unit
from lsp_server.engine.resolve.written import name_of

_JOINING = frozenset(("+", "%", "|", "+=", "|="))
_FORMATTERS = frozenset(("format", "format_map", "join"))
_KEEP_THE_TEXT = frozenset(
    (
        "encode",
        "decode",
        "strip",
        "lstrip",
        "rstrip",
        "lower",
        "upper",
        "split",
        "splitlines",
        "copy",
        "__str__",
    )
)
_CONVERTERS = frozenset((
    "str", "repr", "ascii", "format", "bytes", "dict", "list", "tuple", "dumps", "pformat", "_", "gettext",
    "gettext_lazy", "force_str", "smart_str", "escape", "Markup", "mark_safe", "format_html",
    "jsonable_encoder",
))  # fmt: skip
_ADDERS = frozenset(("append", "extend", "add", "insert", "update"))


class Origin(NamedTuple):
    unit: Unit
    instruction: int
    what: str
    """As a claim says it: "a traceback"."""
    minor: str = ""
    """Why showing it does little harm."""
    doubt: str = ""
    is_unlikely: bool = False


class Shown(NamedTuple):
    origins: tuple[Origin, ...] = ()
    parameters: tuple[int, ...] = ()


class Subject(NamedTuple):
    """What one claim type looks for."""

    claim_type: str
    origin_at: Callable[["Contents", int, str], Origin | None]
    """Its arguments are a value, and the key or keyword that it is given under, if any."""
    parts: frozenset[str] = frozenset()
    """The attributes and methods that show as much as the whole."""
    returned_by: Callable[[Code, Unit], Shown] | None = None


class Contents:
    """Of the values of one function."""

    def __init__(self, code: Code, subject: Subject) -> None:
        self.code, self._subject = code, subject
        self.template, self._bit = code.program.library.kinds[subject.claim_type]

    @cached_property
    def users(self) -> dict[int, list[int]]:
        return self.code.body.users()

    def shown(self, value: int, at: int, label: str = "") -> Shown:
        """`at` is the instruction that shows it, which later changes to a container do not reach."""
        origins: list[Origin] = []
        pending, seen = [(value, label)], {value}
        parameters = []
        for index, key in pending:
            if origin := self._subject.origin_at(self, index, key):
                origins.append(origin)
            elif self.code.instructions[index].op is Op.PARAMETER:
                parameters.append(index)
            else:
                parts = [*self._operands(index, origins), *self._added_to(index, at)]
                pending += [(part, name) for part, name in parts if part not in seen]
                seen.update(part for part, _ in parts)
        return Shown(tuple(origins), tuple(parameters))

    def rows(self, call: int) -> Behaviour | None:
        """This claim type's sources and sinks are among them."""
        program, one = self.code.program, self.code.instructions[call]
        names = [self.code.library_name(call) or f"{UNRESOLVED}.{one.name}"]
        if program.library.has_users_rows and isinstance(called := self.code.called(call), Func | Class):
            names = [f"{module}.{called.unit.name}" for module in module_names(program, called.unit.path)]
        return next(filter(None, (program.library.rows_apart("disclosure", name) for name in names)), None)

    def is_ours(self, mask: int) -> bool:
        return bool(mask & self._bit)

    def _operands(self, index: int, origins: list[Origin]) -> Iterator[tuple[int, str]]:
        one = self.code.instructions[index]
        if one.op in (Op.PHI, Op.CONCAT) or (one.op is Op.BINARY and one.name in _JOINING):
            yield from ((operand, "") for operand in one.args)
        elif one.op is Op.BUILD and one.name == "dict" and not one.labels:
            keys = [str(self.code.instructions[key].value) for key in one.args[::2]]
            pairs = zip(one.args[1::2], keys, strict=True)
            yield from ((value, key) for value, key in pairs if not self._is_overwritten(index, key))
        elif one.op is Op.BUILD:
            yield from ((operand, "") for operand in one.args)
        elif one.op is Op.FORMAT or self._is_as_telling(index):
            yield one.args[0], ""
        elif one.op in CALLS and not self._is_sanitizer(index):
            yield from self._of_call(index, origins)

    def _is_as_telling(self, part: int) -> bool:
        """As `error.args[0]` is of `error`."""
        one = self.code.instructions[part]
        named = self.code.instructions[one.args[0]] if one.op is Op.ITEM else one
        return named.op in (Op.ATTRIBUTE, Op.METHOD) and named.name in self._subject.parts

    def _of_call(self, index: int, origins: list[Origin]) -> Iterator[tuple[int, str]]:
        code, one = self.code, self.code.instructions[index]
        name = name_of(code.body, index)
        if one.op is Op.METHOD and name in _KEEP_THE_TEXT | _FORMATTERS:
            yield from ((operand, "") for operand in one.args[: None if name in _FORMATTERS else 1])
        elif name in _CONVERTERS or (self._subject.returned_by and isinstance(code.called(index), Class)):
            yield from zip(one.args[1:], one.labels, strict=True)
        elif self._subject.returned_by and (callee := code.callee(index)):
            result, given = self._subject.returned_by(code, callee.unit), code.arguments(index, callee) or {}
            origins += result.origins
            yield from ((given[position], "") for position in result.parameters if position in given)

    def _is_sanitizer(self, call: int) -> bool:
        program = self.code.program
        if not program.library.has_users_rows:
            return False
        if isinstance(called := self.code.called(call), Func):
            rows = users_behaviour(program, called.unit, "")
        else:
            rows = program.library.behaviour(self.code.library_name(call), users_only=True)
        return rows is not None and any(self.is_ours(mask) for _, mask in rows.sanitizers)

    def _added_to(self, container: int, before: int) -> Iterator[tuple[int, str]]:
        code = self.code.instructions
        for user in [code[index] for index in self.users.get(container, ()) if index < before]:
            if user.op is Op.STORE_ITEM and user.args[0] == container:
                yield user.args[2], str(code[user.args[1]].value)
            elif user.op is Op.METHOD and user.name in _ADDERS and user.args[0] == container:
                yield from zip(user.args[1:], user.labels, strict=True)

    def _is_overwritten(self, mapping: int, key: str) -> bool:
        code = self.code.instructions
        return any(
            (user.op in (Op.STORE_ITEM, Op.DELETE) or user.name == "pop")
            and len(user.args) > 1
            and code[user.args[1]].value == key
            for user in [code[index] for index in self.users.get(mapping, ())]
        )
