"""The places where a function writes a password to a database, or compares it with a stored one."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from lsp_server.engine.checks.passwords.records import (
    FIELD,
    PROTECTING,
    Owner,
    hashes_field,
    model_owner,
    owner_of,
    protects,
)
from lsp_server.engine.checks.passwords.typed import Origin
from lsp_server.engine.checks.requests import is_from_request
from lsp_server.engine.checks.values import operands_behind, pairs_of, value_of
from lsp_server.engine.checks.vocabulary import Naming
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.code import CALLS, Code
from lsp_server.engine.resolve.program import Program, signature
from lsp_server.engine.resolve.symbols import Class, Instance, Lib, Unit
from lsp_server.redaction.names import words_of

_WRITES = frozenset((
    "create", "acreate", "get_or_create", "update_or_create", "update", "aupdate", "insert", "values",
))  # fmt: skip
_SEARCHES = frozenset(("filter", "filter_by", "get", "aget", "get_or_none", "objects", "get_object_or_404"))
_DOCUMENT_WRITES = frozenset((
    "insert", "insert_one", "insert_many", "update_one", "update_many", "replace_one", "find_one_and_update",
    "put_item", "hset", "hmset",
))  # fmt: skip
_DOCUMENT_SEARCHES = frozenset(("find", "find_one", "count_documents"))
_DUMPS = ("dict", "model_dump")
_DJANGO_USERS = ("django.contrib.auth.models.User", "django.contrib.auth.get_user_model")
_COLUMN = r"\b(?:user_?)?(?:password|passwd|pwd|pass)(?:_hash)?\b[\"`\]]?"
_TABLE = r"[\"`\[]?(?P<table>[\w.]+)"
_SQL_WRITE = re.compile(
    rf"\s*(?:(?:insert|replace)\b[\w\s]*?\binto|update)\s+{_TABLE}(?:[^;]*?{_COLUMN}|\S*\s+values\b)",
    re.IGNORECASE,
)
_SQL_SEARCH = re.compile(
    rf"\s*select\b[^;]*?\bfrom\s+{_TABLE}[^;]*?\bwhere\b[^;]*?{_COLUMN}\s*=", re.IGNORECASE
)
_SQL_HASH = re.compile(r"\b(?:\w*crypt\w*|md5|sha\d*|password|digest|hashbytes)\s*\(", re.IGNORECASE)
_CARRYING = frozenset((Op.BUILD, Op.CONCAT, Op.FORMAT, Op.BINARY, Op.PHI))


class Store(NamedTuple):
    at: int
    origin: Origin
    owner: Owner
    is_comparison: bool = False


class Stores:
    def __init__(
        self, code: Code, naming: Naming, typed: Mapping[int, Origin], bodies: Mapping[int, Origin]
    ) -> None:
        self._code, self._instructions, self._naming = code, code.instructions, naming
        self._dumps = {
            index: bodies[one.args[0]]
            for index, one in enumerate(code.instructions)
            if one.name in _DUMPS
            and len(one.args) == 1
            and one.args[0] in bodies
            and self._is_unchanged(index)
        }
        self._typed = {**typed, **self._dumps}

    def __iter__(self) -> Iterator[Store]:
        for index, one in enumerate(self._instructions):
            if one.op is Op.STORE_ATTRIBUTE and one.args[1] in self._typed and _is_field(one.name):
                if not self._is_hashed_later(index, one.args[0]):
                    yield from self._in_model(index, one.args[0], one.name, one.args[1], is_comparison=False)
            elif one.op is Op.COMPARE and one.name in ("==", "!="):
                yield from self._compared(index)
            elif one.op is Op.STORE_ITEM:
                yield from self._in_table(index)
            elif one.op in CALLS and one.labels:
                yield from self._in_call(index)
                yield from self._in_sql(index)

    def _compared(self, index: int) -> Iterator[Store]:
        operands = self._instructions[index].args
        for given, stored in (operands, operands[::-1]):
            one, field = self._instructions[stored], self._naming.origin(stored)
            if given not in self._typed or stored in self._typed or not (one.args and _is_field(field)):
                continue
            found: Iterable[Store] = ()
            if one.op is Op.ATTRIBUTE:
                found = self._in_model(index, one.args[0], field, given, is_comparison=True)
            elif not is_from_request(self._code, self._naming, stored):
                owner = self._owner_by_names(one.args[0])
                found = [Store(index, self._typed[given], owner, is_comparison=True)] * (owner == "account")
            for store in found:
                # A form that shows the stored hash compares with it to tell whether to hash a new password.
                is_doubtful = store.owner == "account" and protects(self._code.body)
                yield store._replace(owner="unknown") if is_doubtful else store

    def _in_call(self, index: int) -> Iterator[Store]:
        code, one, callee = self._code, self._instructions[index], self._naming.of_callee(index)
        field, value = next(self._fields(index), ("", index))
        if not field or self._is_hashed_later(index, index):
            return
        called = code.called(index)
        if isinstance(called, Class):
            is_model = model_owner(code.program, called.unit) is not None
            if is_model and not _takes_by_name(code.program, called.unit, field):
                yield from self._in_model(index, one.args[0], field, value, is_comparison=False)
        elif self._model_behind(index) is not None:
            if callee in _WRITES or callee in _SEARCHES or code.library_name(index) in _DJANGO_USERS:
                yield from self._in_model(index, index, field, value, is_comparison=callee in _SEARCHES)
        elif one.op is Op.METHOD and (callee in _DOCUMENT_WRITES or callee in _DOCUMENT_SEARCHES):
            owner = self._owner_by_names(one.args[0], self._keys(index))
            yield Store(index, self._typed[value], owner, is_comparison=callee in _DOCUMENT_SEARCHES)

    def _in_table(self, index: int) -> Iterator[Store]:
        """As in `USERS[name] = {"password": password}`, for a table that outlives the request."""
        table, _, record = self._instructions[index].args
        if self._instructions[table].op is Op.GLOBAL and self._owner_by_names(table) == "account":
            yield from (Store(index, self._typed[value], "account") for _, value in self._fields_in(record))

    def _in_sql(self, index: int) -> Iterator[Store]:
        one = self._instructions[index]
        if not re.search("execute|query|fetch|raw|sql", self._naming.of_callee(index)):
            return
        parts = self._carried(one.args[1:])
        origin = next((self._typed[part] for part in parts if part in self._typed), None)
        if origin is None:
            return
        text = " ".join(
            filter(None, (value_of(self._code, part).text for part in self._carried(one.args[1:2])))
        )
        found = _SQL_WRITE.match(text) or _SQL_SEARCH.match(text)
        if found and not _SQL_HASH.search(text):
            owner = owner_of(found["table"], re.findall(r"\w+", text))
            yield Store(index, origin, owner, is_comparison=found.re is _SQL_SEARCH)

    def _in_model(
        self, at: int, holder: int, field: str, value: int, *, is_comparison: bool
    ) -> Iterator[Store]:
        program, model, origin = self._code.program, self._model_behind(holder), self._typed[value]
        if isinstance(model, Lib):
            yield Store(at, origin, "account", is_comparison)
        elif model and (owner := model_owner(program, model)):
            if not hashes_field(program, model, field):
                yield Store(at, origin, owner, is_comparison)
        elif self._code.meaning(holder) is None and self._owner_by_names(holder) == "account":
            # Its class is not known, and may hash what is assigned.
            yield Store(at, origin, "account" if is_comparison else "unknown", is_comparison)

    def _model_behind(self, value: int) -> Unit | Lib | None:
        """The model that a record, a query or a statement is of, as in `session.query(User).first()`."""
        code = self._code
        for index in operands_behind(code, value):
            meaning = code.meaning(index)
            if isinstance(meaning, Class | Instance) and model_owner(code.program, meaning.unit):
                return meaning.unit
            origin = value_of(code, index)
            is_call = origin.instruction.op in CALLS
            if (
                name := origin.code.library_name(origin.at) if is_call else origin.library_name
            ) in _DJANGO_USERS:
                return Lib(name)
        return None

    def _owner_by_names(self, value: int, fields: list[str] | None = None) -> Owner:
        """By the nearest name that tells."""
        names = (name for index in self._receivers(value) for name in self._naming.of(index))
        return next(
            (owner for name in names if (owner := owner_of(name, fields or [])) != "unknown"), "unknown"
        )

    def _receivers(self, value: int) -> Iterator[int]:
        yield value
        one = self._instructions[value]
        if one.op in (Op.ATTRIBUTE, Op.ITEM, Op.METHOD, Op.ELEMENT):
            yield from self._receivers(one.args[0])

    def _fields(self, call: int) -> Iterator[tuple[str, int]]:
        """The typed passwords that a call gets under a field's name, as keywords or in dictionaries."""
        one = self._instructions[call]
        for label, value in zip(one.labels, one.args[1:], strict=True):
            if value in self._dumps:
                yield "password", value
            elif value in self._typed and _is_field(label):
                yield label, value
            yield from self._fields_in(value)

    def _fields_in(self, value: int) -> Iterator[tuple[str, int]]:
        for display in self._carried((value,)):
            one = self._instructions[display]
            pairs = pairs_of(one) if (one.op, one.name) == (Op.BUILD, "dict") else []
            stores = [
                each.args[1:]
                for each in self._instructions
                if pairs and each.op is Op.STORE_ITEM and each.args[0] == display
            ]
            latest = {self._naming.of_key(key): item for key, item in (*pairs, *stores)}
            yield from (
                (name, item) for name, item in latest.items() if item in self._typed and _is_field(name)
            )

    def _keys(self, call: int) -> list[str]:
        return [self._naming.of_key(part) for part in self._carried(self._instructions[call].args[1:])]

    def _carried(self, values: tuple[int, ...]) -> list[int]:
        """These, and all that is put into them as it is, in the order of the text."""
        found: dict[int, None] = {}
        pending = list(values[::-1])
        while pending:
            if (index := pending.pop()) in found:
                continue
            found[index] = None
            one = self._instructions[index]
            if (
                one.op in _CARRYING
                and not (one.op is Op.PHI and index not in self._typed and self._typed.keys() & one.args)
            ) or (one.op in CALLS and self._naming.of_callee(index) in ("format", "text")):
                pending += one.args[::-1]
        return list(found)

    def _is_unchanged(self, dump: int) -> bool:
        """Whether a body's dictionary still has the password that the body came with."""
        holders = (dump, self._instructions[dump].args[0])
        return not any(
            one.args[0] in holders
            and (one.op is not Op.METHOD or one.args[0] == dump or PROTECTING.search(one.name))
            for one in self._instructions
            if one.op in (Op.STORE_ATTRIBUTE, Op.STORE_ITEM, Op.DELETE, Op.METHOD)
        )

    def _is_hashed_later(self, at: int, record: int) -> bool:
        """As by `user.set_password(password)` on the record that was just made."""
        instructions = self._instructions
        records = {
            record,
            *(n for n, one in enumerate(instructions) if one.op is Op.UNPACK and one.args[0] == record),
        }
        return any(
            PROTECTING.search(one.name)
            if one.op is Op.METHOD
            else _is_field(one.name) and one.args[1] not in self._typed
            for one in instructions[at + 1 :]
            if one.op in (Op.METHOD, Op.STORE_ATTRIBUTE) and one.args[0] in records
        )


def _takes_by_name(program: Program, model: Unit, field: str) -> bool:
    """Whether its own constructor has that parameter, and so is followed as any other function is."""
    constructor = classes.method(program, model, "__init__")
    head = signature(program, constructor) if constructor else None
    return head is not None and any(parameter.name == field for parameter in head.parameters)


def _is_field(name: str) -> bool:
    return bool(FIELD.fullmatch(words_of(name)))
