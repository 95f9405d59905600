"""JSON web tokens whose claims are read, or that are issued, without a signature that counts."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from msgspec.structs import replace

from lsp_server.engine.checks.branches import Branches, reachable
from lsp_server.engine.checks.callees import callees_at
from lsp_server.engine.checks.reporting import Reporting
from lsp_server.engine.checks.token_calls import TokenCall, token_calls
from lsp_server.engine.checks.values import code_in, operands_behind
from lsp_server.engine.checks.vocabulary import Naming, has_one_of
from lsp_server.engine.facts import Finding
from lsp_server.engine.ir import Constant, Instruction, Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.patterns import Pattern
from lsp_server.engine.resolve.code import CALLS, Code, code_of
from lsp_server.engine.resolve.program import Program, imports_of
from lsp_server.engine.resolve.symbols import Func, Unit

_PACKAGES = frozenset(("jwt", "jose", "authlib", "joserfc", "jwcrypto", "rest_framework_simplejwt", "google"))
_NO_IDENTITY = frozenset(
    ("iss", "kid", "alg", "typ", "aud", "jku", "x5t", "tid", "exp", "iat", "nbf", "header")
)
"""The claims that choose a key, or tell the holder of a token when to renew it."""
_FROM_CALLER = ["request", "req", "headers", "cookies", "authorization", "credentials", "bearer"]
_FROM_ISSUER = ["response", "resp", "json", "id_token", "fetch_token", "environ", "getenv", "self"]
_REPORTING = frozenset(("print", "debug", "info", "warning", "error", "exception"))


class Fault(NamedTuple):
    pattern: Pattern
    is_of_parameter: bool = False
    """Whether the token is a parameter, which the caller may verify."""


class Helper(NamedTuple):
    """A function that is handed a token which its caller verifies."""

    unit: Unit


def concerns(program: Program, unit: Unit, words: Set[str]) -> bool:
    return not _PACKAGES.isdisjoint(imports_of(program, unit.path))


def token_faults(program: Program, unit: Unit) -> list[Fault | Helper]:
    code = code_in(program, unit)
    calls = token_calls(code)
    return list(_Reader(code, calls).results()) if calls else []


def report(reporting: Reporting, found: list[Fault | Helper]) -> list[Finding]:
    helpers = {one.unit for one in found if isinstance(one, Helper)}
    return reporting.of_patterns(
        [
            replace(one.pattern, doubt="not every caller verifies the token", is_heuristic=True)
            if one.is_of_parameter and one.pattern.unit in helpers
            else one.pattern
            for one in found
            if isinstance(one, Fault)
        ]
    )


class _Reader:
    def __init__(self, code: Code, calls: list[TokenCall]) -> None:
        self._code, self._calls, self._naming, self._branches = code, calls, Naming(code), Branches(code)
        self._bit = code.program.library.kinds["jwt_unverified"].bit

    def results(self) -> Iterator[Fault | Helper]:
        for call in self._calls:
            if call.verifies:
                yield from (Helper(callee) for _, callee in self._handed(call))
            if call.fault and not self._branches.is_for_development(call.at):
                if call.verifies or call.token is None:
                    yield Fault(self._pattern(call, call.doubt, is_heuristic=call.is_heuristic))
                elif not (self._is_verified(call) or self._reads_no_identity(call.at)):
                    yield self._unverified(call, call.token)

    def _unverified(self, call: TokenCall, token: int) -> Fault:
        weak = self._branches.switch(call.at) or call.doubt * call.is_heuristic
        if not weak and self._is_from_issuer(token):
            weak = "the token is a caller's, and not one that the application fetched from its issuer"
        doubt = weak or call.doubt or "the token comes from a caller, and nothing has verified it before"
        is_of_parameter = self._code.instructions[self._root(token)].op is Op.PARAMETER
        return Fault(self._pattern(call, doubt, is_heuristic=bool(weak)), is_of_parameter)

    def _pattern(self, call: TokenCall, doubt: str, *, is_heuristic: bool) -> Pattern:
        return Pattern(
            self._bit,
            self._code.unit,
            call.at,
            call.name,
            doubt,
            call.fault,
            call.severity,
            is_heuristic=is_heuristic,
        )

    def _is_from_issuer(self, token: int) -> bool:
        names = [name for index in operands_behind(self._code, token) for name in self._naming.of(index)]
        is_callers = any(has_one_of(name, _FROM_CALLER) for name in names)
        return not is_callers and any(has_one_of(name, _FROM_ISSUER) for name in names)

    def _is_verified(self, read: TokenCall) -> bool:
        """Afterwards, or with success before. To fall back on an unverified read is a fault."""
        code = self._code
        checks = [call.at for call in self._calls if call.verifies and self._is_about(call.token, read)]
        checks += [at for at, callee in self._handed(read) if _verifies_a_parameter(code.program, callee)]
        if any(self._branches.leads_to(read.at, check) for check in checks):
            return True
        block = code.block_of[read.at]
        verifying = {code.block_of[check] for check in checks}
        successes = {(number, after) for number in verifying for after in _without_handler(code, number)}
        return block in verifying or block not in reachable(code.body, closed=successes)

    def _is_about(self, token: int | None, read: TokenCall) -> bool:
        """Whether it is the token that was read, or the object that reading it made."""
        if token is None or read.token is None:
            return False
        return token == read.at or self._is_same(self._root(token), self._root(read.token))

    def _is_same(self, first: int, second: int) -> bool:
        one, other = self._code.instructions[first], self._code.instructions[second]
        if first == second or (one.op, one.name, one.value) != (other.op, other.name, other.value):
            return first == second
        is_read = one.op in (Op.ATTRIBUTE, Op.ITEM, Op.GLOBAL, Op.CONSTANT, Op.LOAD_CELL) or one.name == "get"
        return is_read and len(one.args) == len(other.args) and all(map(self._is_same, one.args, other.args))

    def _root(self, index: int) -> int:
        while (one := self._code.instructions[index]).op is Op.METHOD and one.name in (
            "encode",
            "decode",
            "strip",
        ):
            index = one.args[0]
        return index

    def _handed(self, call: TokenCall) -> Iterator[tuple[int, Unit]]:
        """The calls of the workspace's functions that get the same token."""
        code = self._code
        for index, callees in callees_at(code.program, code.unit).items():
            if any(self._is_about(given, call) for given in code.instructions[index].args[1:]):
                yield from ((index, one.target.unit) for one in callees if isinstance(one.target, Func))

    def _reads_no_identity(self, result: int) -> bool:
        """Whether it is only asked for claims that do not say who the holder is, or decoded to be logged."""
        instructions = self._code.instructions
        holders = {
            result,
            *(n for n, one in enumerate(instructions) if one.op is Op.PHI and result in one.args),
        }
        uses = [
            index
            for index, one in enumerate(instructions)
            if index not in holders
            and one.op not in (Op.BIND, Op.BRANCH)
            and not holders.isdisjoint(one.args)
        ]
        reads = [
            index
            for index in uses
            if not (instructions[index].op in CALLS and self._naming.of_callee(index) in _REPORTING)
        ]
        if not reads:
            # A function that has an answer takes a token that can be decoded for a valid one.
            results = (one.args[0] for one in instructions if one.op is Op.RETURN)
            return bool(uses) and all(map(self._code.is_literal_none, results))
        return all(self._claim_read(instructions[index], holders) in _NO_IDENTITY for index in reads)

    def _claim_read(self, one: Instruction, holders: set[int]) -> Constant:
        if one.op is Op.COMPARE and one.name in ("in", "not in"):
            return self._code.instructions[one.args[0]].value
        is_look_up = one.args[0] in holders and (one.op is Op.ITEM or one.name == "get") and len(one.args) > 1
        return self._code.instructions[one.args[1]].value if is_look_up else None


def _without_handler(code: Code, number: int) -> tuple[int, ...]:
    """The blocks that follow one where it raises nothing."""
    block = code.body.blocks[number]
    return block.successors[:1] if code.instructions[block.body[-1]].op is Op.MAY_RAISE else block.successors


@remembered()
def _verifies_a_parameter(program: Program, unit: Unit) -> bool:
    code = code_of(program, unit)
    return code is not None and any(
        code.instructions[index].op is Op.PARAMETER
        for call in token_calls(code)
        if call.verifies and call.token is not None
        for index in operands_behind(code, call.token)
    )
