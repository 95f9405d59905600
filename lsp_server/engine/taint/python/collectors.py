"""Lists of errors or offenders, which are filled behind tests and found empty later.

Where such a list is empty, control took no way that adds to it, so the checks of the other ways hold.
"""

from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.taint.domain.frame import Frame

_ADDERS = frozenset(("append", "appendleft", "add", "insert", "setdefault"))
_REMOVERS = frozenset(("clear", "pop", "popleft", "popitem", "remove", "discard"))
_LENGTH_TESTS: dict[tuple[str, object], bool] = {
    ("==", 0): True,
    ("<", 1): True,
    ("!=", 0): False,
    (">", 0): False,
    (">=", 1): False,
}
"""For a comparison of a length with a number, the outcome that means empty."""


def tested_for_emptiness(code: list[Instruction], index: int, truth: bool) -> int | None:
    """The value that is empty where this condition has this outcome."""
    test = code[index]
    if (test.op, test.name) == (Op.UNARY, "not"):
        return tested_for_emptiness(code, test.args[0], not truth)
    if test.op is Op.COMPARE:
        other = code[test.args[1]]
        if other.op is Op.BUILD and not other.args:
            return test.args[0] if _LENGTH_TESTS.get((test.name, 0)) is truth else None
        means_empty = other.op is Op.CONSTANT and _LENGTH_TESTS.get((test.name, other.value)) is truth
        return _measured(code, test.args[0]) if means_empty else None
    if truth:
        return None
    return index if (measured := _measured(code, index)) is None else measured


def additions(frame: Frame) -> dict[int, int]:
    """For each instruction that adds to such a list, the instruction that made the list."""
    code, found = frame.body.instructions, dict[int, int]()
    ends = [code[block.body[-1]] for block in frame.body.blocks]
    conditions = [one.args[0] for one in ends if one.op is Op.BRANCH]
    tested = [tested_for_emptiness(code, index, truth) for index in conditions for truth in (False, True)]
    tested += [one.args[0] for one in ends if one.op is Op.RETURN and one.args]
    for made in dict.fromkeys(tested):
        if made is None or code[made].op not in (Op.BUILD, Op.CALL):
            continue
        uses = {user: code[user] for user in frame.users[made] if code[user].args[0] == made}
        if not any(one.op is Op.DELETE or one.name in _REMOVERS for one in uses.values()):
            found |= {user: made for user, one in uses.items() if _adds(one)}
    return found


def _measured(code: list[Instruction], index: int) -> int | None:
    one = code[index]
    return (
        one.args[1] if one.op is Op.CALL and len(one.args) == 2 and code[one.args[0]].name == "len" else None
    )


def _adds(one: Instruction) -> bool:
    return one.op is Op.STORE_ITEM or (one.op is Op.METHOD and one.name in _ADDERS)
