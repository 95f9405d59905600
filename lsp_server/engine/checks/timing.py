"""Secrets that are compared with `==`, which stops at the first difference."""

import re
from collections.abc import Set

from lsp_server.contracts.grades import Severity
from lsp_server.engine.checks.callees import callees_at
from lsp_server.engine.checks.passwords.records import FIELD, owner_of
from lsp_server.engine.checks.requests import is_from_request
from lsp_server.engine.checks.values import code_in, operands_behind
from lsp_server.engine.checks.vocabulary import CONVERSIONS, Naming, has_one_of, names_one_of
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.loading import fits
from lsp_server.engine.patterns import Pattern
from lsp_server.engine.resolve.code import CALLS, Code, code_of
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Class, Func, Unit
from lsp_server.redaction.names import Hint, hint_of, words_of

_MACS = [
    "hmac.{new,digest,HMAC}",
    "Crypto.Hash.{HMAC,CMAC}.new",
    "cryptography.hazmat.primitives.{hmac.HMAC,cmac.CMAC}",
    "django.utils.crypto.salted_hmac",
]
_MENTION = re.compile("token|secret|pass|sig|mac|otp|[_-]key|apikey|digest|hash")
_MAC_CALLEES = frozenset(("new", "digest", "HMAC", "CMAC", "salted_hmac"))
_SIGNING = ["sign", "signed", "signature", "sig", "hmac", "mac", "digest", "hash", "token"]
"""Only a function with one of these words in its name is searched for a MAC."""
_EXPECTED = ["expected", "correct", "valid", "computed", "calculated", "stored"]
_HARMLESS = "{confirm,confirmation,repeat,again,new,old,previous,cached,default,len,method,type,scheme}"
"""Such a value is compared to notice a change or a typing error, or only describes a secret."""
_COMBINING = frozenset((Op.PHI, Op.CONCAT, Op.FORMAT, Op.BINARY))
_DECIDING = frozenset((Op.BRANCH, Op.RETURN, Op.UNARY, Op.PHI, Op.BIND))
_UNREAD = frozenset((Op.CONSTANT, Op.BUILD))
_MOST_CALLS = 3
_MOST_OPERANDS = 32


def concerns(program: Program, unit: Unit, words: Set[str]) -> bool:
    is_comparing = ("==" in words or "!=" in words) and unit.short_name not in ("__eq__", "__ne__")
    return is_comparing and bool(_MENTION.search(" ".join(words).lower()))


def comparisons(program: Program, unit: Unit) -> list[Pattern]:
    code = code_in(program, unit)
    instructions = code.instructions
    compared = [
        index
        for index, one in enumerate(instructions)
        if one.op is Op.COMPARE
        and one.name in ("==", "!=")
        and instructions[one.args[0]].op not in _UNREAD
        and instructions[one.args[1]].op not in _UNREAD
    ]
    naming = Naming(code)
    found = (_of_mac(code, naming, index) or _of_names(code, naming, index) for index in compared)
    return [one for one in found if one and _decides_here(code, one.index)]


def _of_mac(code: Code, naming: Naming, index: int) -> Pattern | None:
    operands = code.instructions[index].args
    others = [operand for operand in operands if not _is_mac(code, naming, operand, _MOST_CALLS)]
    # To compare the MACs of both values is a known way to hide where they differ.
    if len(others) != 1:
        return None
    bit = code.program.library.kinds["timing_comparison"].bit
    if _is_stored(code, naming, others[0]):
        doubt, message = "a caller chooses what it is compared with", "a MAC is not compared in constant time"
        return Pattern(bit, code.unit, index, "", doubt, message, is_heuristic=True)
    doubt = "a caller can send many values and time the answers"
    message = "a MAC is not compared in constant time, so it can be guessed piece by piece"
    return Pattern(bit, code.unit, index, "", doubt, message, Severity.MEDIUM)


def _is_stored(code: Code, naming: Naming, index: int) -> bool:
    """Whether it is read from a record or a session, and so is no guess of the caller's."""
    one = code.instructions[index]
    is_in_session = one.op in (Op.ITEM, Op.METHOD) and "session" in naming.of(one.args[0])
    return is_in_session or (one.op is Op.ATTRIBUTE and not is_from_request(code, naming, index))


def _of_names(code: Code, naming: Naming, index: int) -> Pattern | None:
    template, bit = code.program.library.kinds["timing_comparison"]
    operands = [_unconverted(code, operand) for operand in code.instructions[index].args]
    secrets = [
        next((name for name in naming.of(operand) if names_one_of(name, template.names)), "")
        for operand in operands
    ]
    if not any(secrets):
        return None
    sent = [is_from_request(code, naming, operand) for operand in operands]
    names = [name for operand in operands for name in naming.of(operand)]
    if all(sent) or any(has_one_of(name, _HARMLESS) or name.endswith("password2") for name in names):
        return None
    if any(_is_accounts_password(code, naming, operand) for operand in operands):
        return None
    if any(sent):
        # What the caller sends is no secret to the caller, so the other value has to be one.
        theirs, ours = sent.index(True), sent.index(False)
        is_expected = any(has_one_of(name, _EXPECTED) for name in naming.of(operands[ours]))
        name = secrets[ours] or secrets[theirs] * is_expected
    else:
        name = next((name for name in secrets if hint_of(name) is Hint.STRONG), "") * all(secrets)
    if not name:
        return None
    doubt = f"`{name}` is a secret, and a caller can time the comparison"
    message = f"`{name}` is not compared in constant time"
    return Pattern(bit, code.unit, index, "", doubt, message, is_heuristic=not any(sent))


def _is_accounts_password(code: Code, naming: Naming, index: int) -> bool:
    """To compare with that is a graver fault, which `plaintext_password` reports."""
    if code.instructions[index].op is Op.PARAMETER or not FIELD.fullmatch(words_of(naming.origin(index))):
        return False
    holders = (name for behind in operands_behind(code, index) for name in naming.of(behind))
    is_accounts = any(owner_of(name, []) == "account" for name in holders)
    return is_accounts and not is_from_request(code, naming, index)


def _decides_here(code: Code, comparison: int) -> bool:
    """Otherwise it builds a query, as in `filter(Key.token == token)`."""
    instructions = code.instructions
    columns = (instructions[operand] for operand in instructions[comparison].args)
    if any(
        one.op is Op.ATTRIBUTE and one.name.islower() and isinstance(code.meaning(one.args[0]), Class)
        for one in columns
    ):
        return False
    return all(one.op in _DECIDING for one in instructions if comparison in one.args)


def _unconverted(code: Code, index: int) -> int:
    one = code.instructions[index]
    if (
        one.op is Op.METHOD
        and one.name in ("encode", "decode", "strip", "lower")
        and not code.variable_name(index)
    ):
        return _unconverted(code, one.args[0])
    return index


def _is_mac(code: Code, naming: Naming, value: int, depth: int) -> bool:
    pending = [value]
    for index in pending:
        one, operands = code.instructions[index], tuple[int, ...]()
        if one.op in _COMBINING:
            operands = one.args
        elif one.op is Op.SLICE:
            operands = one.args[:1]
        elif one.op in CALLS:
            callee = one.name or code.instructions[one.args[0]].name
            if one.op is Op.CALL or callee in _MAC_CALLEES:
                if fits(_MACS, code.library_name(index)):
                    return True
                callee = naming.of_callee(index)
            if callee in CONVERSIONS:
                operands = one.args
            elif depth and has_one_of(callee, _SIGNING):
                targets = (each.target for each in callees_at(code.program, code.unit).get(index, ()))
                if any(
                    isinstance(each, Func) and _returns_mac(code.program, each.unit, depth - 1)
                    for each in targets
                ):
                    return True
        if len(pending) < _MOST_OPERANDS:
            pending += [operand for operand in operands if operand not in pending]
    return False


@remembered()
def _returns_mac(program: Program, unit: Unit, depth: int) -> bool:
    code = code_of(program, unit)
    return code is not None and any(
        _is_mac(code, Naming(code), one.args[0], depth) for one in code.instructions if one.op is Op.RETURN
    )
