"""Joins what each function does with a typed password to the callers that hand it one from a request."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

from lsp_server.engine.checks.callees import callees_at, parameter_for
from lsp_server.engine.checks.passwords.records import owner_of
from lsp_server.engine.checks.passwords.stores import Stores
from lsp_server.engine.checks.passwords.typed import Origin, typed_bodies, typed_passwords
from lsp_server.engine.checks.reporting import Reporting
from lsp_server.engine.checks.values import code_in
from lsp_server.engine.checks.vocabulary import Naming, has_one_of
from lsp_server.engine.facts import Finding
from lsp_server.engine.ir import Op
from lsp_server.engine.models.loading import fits
from lsp_server.engine.patterns import Pattern
from lsp_server.engine.resolve.code import CALLS, Code
from lsp_server.engine.resolve.program import Program, signature
from lsp_server.engine.resolve.symbols import Func, Unit

_FAST_HASHES = "hashlib.{sha224,sha256,sha384,sha512,sha3_224,sha3_256,sha3_384,sha3_512,blake2b,blake2s}"
_SLOW_HASHES = ["bcrypt", "hashpw", "checkpw", "scrypt", "argon", "pbkdf", "kdf", "cache", "cached", "pwned"]
"""A fast hash beside one of these only shortens the password, or keys a look-up."""
_CWE_FAST_HASH = 916


class Fault(NamedTuple):
    pattern: Pattern
    origin: Origin


class Passed(NamedTuple):
    caller: Unit
    origin: Origin
    callee: Unit
    parameter: int


def concerns(program: Program, unit: Unit, words: Set[str]) -> bool:
    text = " ".join(words).lower()
    if "pass" in text or "pw" in text:
        return True
    # A handler can store or pass on a body without naming any of its fields.
    head = signature(program, unit)
    annotations = (one.annotation.name for one in (head.parameters if head else ()) if one.annotation)
    return any(owner_of(name, []) == "account" for name in annotations if not name.islower())


def password_faults(program: Program, unit: Unit) -> list[Fault | Passed]:
    code = code_in(program, unit)
    naming = Naming(code)
    bodies = typed_bodies(code, naming)
    typed = typed_passwords(code, naming, bodies)
    if not (typed or bodies):
        return []
    stores = Stores(code, naming, typed, bodies)
    return [*_stored(code, stores), *_hashed_fast(code, typed), *_passed(code, {**typed, **bodies})]


def report(reporting: Reporting, found: list[Fault | Passed]) -> list[Finding]:
    onward: dict[tuple[Unit, Origin], list[Passed]] = defaultdict(list)
    for one in found:
        if isinstance(one, Passed):
            onward[one.caller, one.origin].append(one)
    pending = [start for start in onward if start[1] == "request"]
    reached = set(pending)
    for start in pending:
        new = {(one.callee, one.parameter) for one in onward.get(start, ())} - reached
        reached |= new
        pending += new
    return reporting.of_patterns(
        [
            one.pattern
            for one in found
            if isinstance(one, Fault)
            and (one.origin == "request" or (one.pattern.unit, one.origin) in reached)
        ]
    )


def _stored(code: Code, stores: Stores) -> Iterator[Fault]:
    bit = code.program.library.kinds["plaintext_password"].bit
    for store in stores:
        if store.owner == "service":
            continue
        message = (
            "a password from a request is compared with a stored one as it is, so that one is not hashed"
            if store.is_comparison
            else "a password from a request is stored without being hashed"
        )
        is_heuristic = store.owner == "unknown"
        doubt = "it is the password of an account here, and nothing else hashes it"
        yield Fault(
            Pattern(bit, code.unit, store.at, "", doubt, message, is_heuristic=is_heuristic), store.origin
        )


def _hashed_fast(code: Code, typed: Mapping[int, Origin]) -> Iterator[Fault]:
    instructions, bit = code.instructions, code.program.library.kinds["weak_hash"].bit
    for index, one in enumerate(instructions):
        if (
            one.op not in CALLS
            or len(one.args) < 2
            or not fits(_FAST_HASHES, name := code.library_name(index))
        ):
            continue
        parts = [one.args[1]]
        for part in parts:
            if instructions[part].op in (Op.BINARY, Op.CONCAT) or instructions[part].name == "encode":
                parts += [operand for operand in instructions[part].args if operand not in parts]
        origin = next((typed[part] for part in parts if part in typed), None)
        names = (code.unit.short_name, *(each.name for each in instructions))
        if origin is not None and not any(has_one_of(each, _SLOW_HASHES) for each in names):
            message = "{} is fast to guess at, and it is given a password"
            doubt = "the hash is what is stored"
            yield Fault(Pattern(bit, code.unit, index, name, doubt, message, cwe=_CWE_FAST_HASH), origin)


def _passed(code: Code, typed: Mapping[int, Origin]) -> Iterator[Passed]:
    program = code.program
    for index, callees in callees_at(program, code.unit).items():
        one = code.instructions[index]
        for position, (label, value) in enumerate(zip(one.labels, one.args[1:], strict=True)):
            for target, skipped in callees if value in typed else ():
                head = signature(program, target.unit) if isinstance(target, Func) else None
                parameter = parameter_for(head.parameters, label or position, skipped) if head else None
                if parameter is not None:
                    yield Passed(code.unit, typed[value], target.unit, parameter)
