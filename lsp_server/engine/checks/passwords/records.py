"""What a class or a table says about its password: whose it is, and whether something hashes it."""

import re
from typing import Literal

from lsp_server.engine import ir
from lsp_server.engine.checks.vocabulary import has_one_of
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, function, functions_of, scope
from lsp_server.engine.resolve.routes.mentions import written_name
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.redaction.names import words_of

Owner = Literal["account", "service", "unknown"]
"""A password for another service has to stay readable."""

PROTECTING = re.compile(r"(?i)hash|crypt|argon|pbkdf|fernet|cipher|digest|(make|set|secure|encode)_?password")
FIELD = re.compile(r"_(?:(?:user|login|account|admin|hashed)_)?(?:password|passwd|pwd|pw|pass)_(?:hash_)?")
"""For `words_of` a name. `smtp_password` is none."""

_ACCOUNTS = [
    "*{user,users}",
    "{account,member,customer,admin,administrator,employee,student,teacher,patient,doctor}{,s}",
    "{person,people,staff,login,logins,auth,signup,registration,register,author,seller}",
]
_SERVICES = [
    "{smtp,imap,mail,mailbox,ldap,ftp,sftp,ssh,proxy,vpn,wifi,camera,device,broker,registry,vault,external,remote}",
    "{server,host,connection,integration,source,datasource,provider,service,site,share,setting,config}{,s}",
    "{hostname,port,endpoint,configuration,credential,credentials,dsn}",
]
_ADDRESSES = frozenset(("host", "hostname", "server", "port", "url", "base_url", "endpoint", "dsn"))
_MODEL_BASES = re.compile(
    r"(?<!Base)Model$|Document$|DeclarativeBase|Abstract(Base)?User$|\.Entity$|^django\.contrib\.auth\.models\.User$"
)
_COLUMNS = frozenset(("__tablename__", "Column", "mapped_column"))
_PROTECTING_TYPE = re.compile(r"(?i)hash|crypt|argon|fernet|cipher|secret|password(type|field)")
_PLAIN_TYPES = re.compile(
    r"(?i).*(string|text|char|unicode|binary|column|field|mapped|optional|required|str|db|sa|sqlalchemy|models|fields)\d*"
)
_HOOKS = re.compile(
    r"__(post_)?init__|__setattr__|a?save|a?create|insert|clean|(pre|before)_\w+|model_post_init"
)
_HOOK_DECORATORS = re.compile(r"validat|listens_for|receiver|before|pre_|setter|observes")


def owner_of(name: str, fields: list[str]) -> Owner:
    """By the name of a model or a table, and those of its fields."""
    if has_one_of(name, _SERVICES) or any(words_of(field).strip("_") in _ADDRESSES for field in fields):
        return "service"
    return "account" if has_one_of(name, _ACCOUNTS) else "unknown"


@remembered()
def model_owner(program: Program, unit: Unit) -> Owner | None:
    """None if the class is not stored."""
    line = classes.ancestors(program, unit)
    bodies = [body for each in line if (body := function(program, each))]
    has_columns = any(written_name(one) in _COLUMNS for body in bodies for one in body.instructions)
    if not (has_columns or any(map(_MODEL_BASES.search, classes.library_bases(program, unit)))):
        return None
    fields = [name for each in line for name in scope(program, each).bindings]
    fields += [field.name for _, field in classes.record_fields(program, unit)]
    return owner_of(unit.short_name, fields)


@remembered()
def hashes_field(program: Program, unit: Unit, field: str) -> bool:
    """Whether a setter, a validator, a hook or the column's type may transform what is assigned."""
    if classes.method(program, unit, field):
        return True
    line = classes.ancestors(program, unit)
    for owner in line:
        bodies = functions_of(program, owner.path)
        if owner.name in bodies and _has_own_type(bodies[owner.name], field):
            return True
        for key, body in bodies.items():
            is_own = body.parent == owner.name
            is_hook = any(map(_HOOK_DECORATORS.search, classes.decorator_names(body)))
            if is_own:
                is_hook |= bool(_HOOKS.fullmatch(Unit(owner.path, key).short_name))
            if is_hook and (is_own or not body.parent) and protects(body):
                return True
    return False


def protects(body: ir.Function) -> bool:
    """Whether it calls something that is named like hashing or encrypting."""
    code = body.instructions
    return any(
        PROTECTING.search(one.name or written_name(code[one.args[0]]))
        for one in code
        if one.op in (Op.CALL, Op.METHOD)
    )


def _has_own_type(body: ir.Function, field: str) -> bool:
    """Any type but plain text may encrypt, as a `TypeDecorator` or a field of the project's own does."""
    code = body.instructions
    names = [
        name for one in body.fields if one.name == field and one.annotation for name in _names(one.annotation)
    ]
    if any(map(_PROTECTING_TYPE.search, set(names) - {"SecretStr"})):
        return True
    pending = [one.args[0] for one in code if one.op is Op.BIND and one.name == field]
    for index in pending:
        one = code[index]
        name = "" if one.op is Op.CALL or one.op is Op.CONSTANT else written_name(one)
        if name and (_PROTECTING_TYPE.search(name) or not _PLAIN_TYPES.fullmatch(name)):
            return True
        if one.op in (Op.CALL, Op.METHOD):
            pending += [one.args[0]] * (one.op is Op.CALL)
            is_column = written_name(code[one.args[0]] if one.op is Op.CALL else one) in _COLUMNS
            pending += [
                arg for label, arg in zip(one.labels, one.args[1:], strict=True) if is_column and not label
            ]
    return False


def _names(annotation: ir.Expression) -> list[str]:
    return [annotation.name, *(name for part in annotation.parts for name in _names(part))]
