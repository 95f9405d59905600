"""Passwords, tokens and keys that are logged or printed."""

import re
from functools import lru_cache

from lsp_server.engine.checks.disclosure import outlets
from lsp_server.engine.checks.disclosure.contents import Contents, Origin, Subject
from lsp_server.engine.checks.disclosure.outlets import Disclosure
from lsp_server.engine.checks.reporting import Reporting
from lsp_server.engine.facts import Finding
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.library import Library
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.code import CALLS, Code
from lsp_server.engine.resolve.inference import STEPS, Inference
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.routes.handlers import handlers_of
from lsp_server.engine.resolve.symbols import Class, Const, Lib, Unit
from lsp_server.engine.resolve.written import name_of

_TYPE = "sensitive_logging"
_LONGEST_NAME = 48
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_AMBIGUOUS = frozenset(("token", "secret", "pwd", "credential", "credentials", "authorization"))
"""Alone, these also name a parser's token, a record and a folder."""
_GETTERS = frozenset(
    ("get", "pop", "getenv", "getlist", "getone", "get_argument", "get_body_argument", "get_header")
)
_HOLD_DATA = frozenset(
    (Op.PARAMETER, Op.GLOBAL, Op.IMPORT, Op.LOAD_CELL, Op.ATTRIBUTE, Op.ITEM, Op.ELEMENT, Op.UNPACK, *CALLS)
)
_OF_TEXT = frozenset((*dir(str), *dir(bytes)))
_NO_SECRET_TEXT = frozenset(("bool", "SecretStr", "SecretBytes", "Secret"))
_NO_TEXT = frozenset(("bool", "len", "int", "type", "isinstance"))


@remembered()
def logged_secrets(program: Program, unit: Unit) -> tuple[Disclosure, ...]:
    if (body := function(program, unit)) is None:
        return ()
    names = {one.name or one.value for one in body.instructions} | {one.name for one in body.parameters}
    library = program.library
    if not (library.has_users_rows or any(type(one) is str and _is_secret(library, one) for one in names)):
        return ()
    found = outlets.disclosures(Contents(Code(program, unit, body), _SUBJECT), _SUBJECT)
    # What a server prints goes to its log.
    is_served = any(one.minor for one in found) and handlers_of(program, unit)
    return tuple(one._replace(minor="") if is_served else one for one in found)


def report(reporting: Reporting, found: list[Disclosure]) -> list[Finding]:
    return outlets.findings(reporting, _TYPE, found)


def _origin_at(contents: Contents, index: int, label: str) -> Origin | None:
    code, library = contents.code, contents.code.program.library
    if code.instructions[index].op not in _HOLD_DATA:
        return None
    rows = contents.rows(index) if library.has_users_rows and code.instructions[index].op in CALLS else None
    if rows and any(contents.is_ours(mask) for _, mask in rows.call_sources):
        return Origin(code.unit, index, f"the result of {rows.name}")
    key, own = _key_of(contents, index), name_of(code.body, index)
    # A function's name says what it does, and not what it gives.
    is_call = code.instructions[index].op in CALLS
    names = (key, own if not is_call or own.startswith("get") else "", code.variable_name(index), label)
    name = next((one for one in names if _is_secret(library, one)), None)
    if name is None or _is_something_else(contents, index, (key, own, *names[2:3])):
        return None
    if _has_another_type(code, index):
        return None
    is_sent = name == key and name_of(code.body, code.instructions[index].args[0]) in library.request_members
    is_unlikely = "_".join(_words(name)) in _AMBIGUOUS and not is_sent
    return Origin(
        code.unit, index, f"`{name}`", "", f"`{name}` is the secret that its name suggests", is_unlikely
    )


def _key_of(contents: Contents, index: int) -> str:
    code = contents.code.instructions
    one = code[index]
    is_lookup = one.op is Op.ITEM or (one.op in CALLS and name_of(contents.code.body, index) in _GETTERS)
    key = code[one.args[1]].value if is_lookup and len(one.args) > 1 else None
    return key if isinstance(key, str) else ""


def _is_something_else(contents: Contents, index: int, names: tuple[str, ...]) -> bool:
    """A hash or a masked copy; or a record, whose text shows only what its class chooses."""
    code = contents.code.instructions
    if any(
        name in _NO_TEXT or not set(_words(name)).isdisjoint(contents.template.other_names) for name in names
    ):
        return True
    if code[index].op in CALLS and names[1][:1].isupper():
        return True
    users = [code[user] for user in contents.users.get(index, ())]
    return any(
        user.op in (Op.ATTRIBUTE, Op.METHOD, Op.STORE_ATTRIBUTE)
        and user.args[0] == index
        and user.name not in _OF_TEXT
        for user in users
    )


def _has_another_type(code: Code, index: int) -> bool:
    """A constant such as a key's name, a member of an enum, a switch, or a wrapper that masks its text."""
    one = code.instructions[index]
    owner = code.meaning(one.args[0]) if one.op is Op.ATTRIBUTE else None
    bases = classes.library_bases(code.program, owner.unit) if isinstance(owner, Class) else ()
    if isinstance(code.meaning(index), Const) or any(base.startswith("enum.") for base in bases):
        return True
    types = [kind.atom for kind in Inference(code.program).value(code.unit, index, STEPS)]
    return any(isinstance(kind, Lib) and kind.name.rpartition(".")[2] in _NO_SECRET_TEXT for kind in types)


@lru_cache(maxsize=1 << 16)
def _is_secret(library: Library, name: str) -> bool:
    if len(name) > _LONGEST_NAME or " " in name:
        return False
    template, words = library.kinds[_TYPE].template, _words(name)
    if "_".join(words) in _AMBIGUOUS:
        return True
    endings = {"_".join(words[-count:]) for count in (1, 2, 3)}
    return not endings.isdisjoint(template.names) and set(words).isdisjoint(template.other_names)


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


_SUBJECT = Subject(_TYPE, _origin_at)
