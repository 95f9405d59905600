"""What a test that the solver could not read is likely to be for."""

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.code import CALLS, Callee, Code, code_of
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Func, Unit
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.library.libraries import LOOKUP

_MOST_CALLEES = 24


@remembered(on_cycle=Assumption.UNREAD_TEST)
def kind_of_test(program: Program, unit: Unit, test: int, bit: int) -> Assumption:
    """`bit` is the template of the sink that the input goes on to."""
    code, wanted = code_of(program, unit), program.library.by_bit[bit].destination_tests
    assert code is not None
    while (one := code.instructions[test]).op is Op.UNARY or code.is_comparison_with_none(one):
        test = one.args[0]
    if "*" in wanted or (wanted and not _attributes_behind(code, test).isdisjoint(wanted)):
        return Assumption.DESTINATION_TEST
    return Assumption.LOOKUP if is_lookup(code, test) else Assumption.UNREAD_TEST


def is_lookup(code: Code, index: int) -> bool:
    """One in the request itself finds whatever its sender likes."""
    one = code.instructions[index]
    is_in_request = (
        one.op is Op.METHOD and code.instructions[one.args[0]].name in code.program.library.request_members
    )
    return one.op in CALLS and not is_in_request and bool(LOOKUP.match(called_name(code, index)))


def _attributes_behind(code: Code, test: int) -> set[str]:
    """Those that the test reads, or a function that it calls or hands to an executor."""
    asked = code.instructions[test]
    found, seen = {asked.name}, set[Unit]()
    calls = [(code, index) for index in (asked.args if asked.op is Op.COMPARE else (test,))]
    for caller, index in calls:
        called = caller.callee(index) if caller.instructions[index].op in CALLS else caller.meaning(index)
        if (
            isinstance(called, Callee | Func)
            and called.unit not in seen
            and len(seen) < _MOST_CALLEES
            and (callee := code_of(code.program, called.unit))
        ):
            seen.add(called.unit)
            found.update(one.name for one in callee.instructions if one.op in (Op.ATTRIBUTE, Op.METHOD))
            calls += [(callee, inner) for inner in range(len(callee.instructions))]
    return found


def called_name(code: Code, call: int) -> str:
    one = code.instructions[call]
    called = one if one.op is Op.METHOD else code.instructions[one.args[0]]
    return called.value if called.op is Op.IMPORT and isinstance(called.value, str) else called.name
