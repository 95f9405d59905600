"""The worlds in which a comparison may hold."""

from msgspec.structs import replace

from lsp_server.engine import ir
from lsp_server.engine.access.execution.frame import Frame
from lsp_server.engine.access.execution.request import looked_up
from lsp_server.engine.access.execution.values import (
    NONE,
    OTHER,
    Column,
    Tag,
    Value,
    boolean,
    derived,
    matching,
    members_of,
)
from lsp_server.engine.access.execution.worlds import (
    ADMINISTRATOR,
    ANONYMOUS,
    EVERYONE,
    GET,
    SIGNED_IN,
    UNSAFE,
    USER,
)
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.resolve.symbols import Lib

KEYED = Tag.SESSION | Tag.HEADERS | Tag.FIELDS | Tag.REQUEST | Tag.CONTEXT
_OPPOSITES = {"!=": "==", "is not": "is", "not in": "in"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_EITHER = EVERYONE, EVERYONE
_ONLY_ADMINISTRATOR = ADMINISTRATOR, ANONYMOUS | USER

_Truth = tuple[int, int]
"""The worlds in which it may be true, and false."""


def negated(value: Value) -> Value:
    return boolean(value.when_false, value.when_true, [value])


def compared(frame: Frame, index: int, operator: str, left: Value, right: Value) -> Value:
    if operator in _OPPOSITES:
        held = compared(frame, index, _OPPOSITES[operator], left, right)
        return replace(held, truthy=held.falsy, falsy=held.truthy)
    if columns := tuple(one for one in (*left.atoms, *right.atoms) if type(one) is Column):
        is_identity = (left.tags | right.tags) & Tag.IDENTITY
        return replace(derived([left, right]).tagged(is_identity), atoms=columns)
    if operator == "in" and right.tags & KEYED and not left.tags & Tag.METHOD:
        found = looked_up(frame, index, right, left, is_required=False)
        return boolean(
            found.when_true | (0 if found.tags & (Tag.CALLER | Tag.BODY) else EVERYONE),
            found.when_false,
            [found],
        )
    if operator != "in" and right.tags & (Tag.CALLER | Tag.METHOD) > left.tags & (Tag.CALLER | Tag.METHOD):
        left, right, operator = right, left, _MIRRORED.get(operator, operator)
    result = boolean(*_truth(frame, operator, left, right), [left, right]).tagged(matching([left, right]))
    return result.tagged(Tag.PRIVILEGE) if (result.truthy, result.falsy) == _ONLY_ADMINISTRATOR else result


def _truth(frame: Frame, operator: str, left: Value, right: Value) -> _Truth:
    if operator in ("is", "==") and right == NONE:
        is_missing = left.tags & Tag.IDENTITY and left.none & ANONYMOUS
        return left.none, left.when_true | left.falsy & (SIGNED_IN if is_missing else EVERYONE)
    if operator in ("is", "==") and right.constants in ([True], [False]) and type(right.constants[0]) is bool:
        return (left.when_true, left.when_false) if right.constants[0] else (left.when_false, left.when_true)
    if operator == "in" and right.refusal and "error" in left.texts:
        return right.refusal, right.truthy | right.falsy
    options = (members_of(right) if operator == "in" else right) or Value()
    if left.tags & Tag.METHOD:
        return _of_method(options.texts, right)
    if (left.tags | right.tags) & Tag.CSRF_TOKEN:
        return _EITHER
    if left.tags & (Tag.IDENTITY | Tag.PRIVILEGE):
        return _of_caller(frame, operator, left, options)
    if right.tags & (Tag.IDENTITY | Tag.PRIVILEGE):
        return _of_caller(frame, operator, right, left) if operator == "in" else _EITHER
    tags = left.tags | right.tags
    if tags & Tag.ROUTE and any(
        isinstance(one, Lib) and one.name.endswith("_METHODS") for one in right.atoms
    ):
        return _of_method([], right)
    if left.constants and (tags & Tag.ROUTE or not tags & Tag.SETTING):
        return _folded(operator, left.constants, right, options)
    return _EITHER


def _of_method(methods: list[str], container: Value) -> _Truth:
    if not methods:
        name = next((one.name for one in container.atoms if isinstance(one, Lib)), "")
        is_preflight, is_safe = name.endswith("EXEMPT_METHODS"), name.endswith("SAFE_METHODS")
        return (0, EVERYONE) if is_preflight else (GET, UNSAFE) if is_safe else _EITHER
    wanted = {one.upper() for one in methods}
    others = UNSAFE if wanted - {"GET", "HEAD", "OPTIONS", "TRACE"} else 0
    return (
        (GET, UNSAFE)
        if "GET" in wanted and not others
        else (GET * ("GET" in wanted) | others, UNSAFE | GET * ("GET" not in wanted))
    )


def _of_caller(frame: Frame, operator: str, caller: Value, other: Value) -> _Truth:
    if other.constants and not any(other.constants):
        # Whether it is empty.
        return (
            (caller.when_true, caller.when_false)
            if operator == ">"
            else (caller.when_false, caller.when_true)
        )
    if any(has_word("signed_out", one) for one in other.texts):
        return ANONYMOUS, SIGNED_IN
    is_role = caller.tags & Tag.PRIVILEGE or any(has_word("privileged_role", one) for one in other.texts)
    frame.privileges.update(other.texts if is_role else ())
    # Which role it wants must be known, and a role in one record is no privilege.
    is_known = any(one != OTHER for one in other.atoms) and not (
        other.inputs or (caller.inputs and caller.records)
    )
    if is_role and is_known and not any(has_word("ordinary_role", one) for one in other.texts):
        return _ONLY_ADMINISTRATOR[::-1] if operator in ("<", "<=") else _ONLY_ADMINISTRATOR
    if operator in ("<", "<="):
        return _EITHER
    return SIGNED_IN | (ANONYMOUS if None in other.constants else 0), EVERYONE


def _folded(operator: str, values: list[ir.Constant], right: Value, options: Value) -> _Truth:
    if operator == "in" and right.texts and right.constants:
        results = {isinstance(one, str) and one in text for one in values for text in right.texts}
    elif operator == "in" and options.constants:
        results = {one in options.constants for one in values}
    elif operator == "==" and right.constants:
        results = {one == other for one in values for other in right.constants}
    else:
        return _EITHER
    return EVERYONE * (True in results), EVERYONE * (False in results)
