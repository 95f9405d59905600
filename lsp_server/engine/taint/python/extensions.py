"""A test of a file's extension is a test of its name."""

import re

from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.taint.domain.checks import Check
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.python.establishing import clearing

_LONGEST_CHAIN = 8
_TAKES_EXTENSION = re.compile(r"(?:\A|_|split)ext(?:ension)?(?:_|\Z)|suffix|\Aguess_type\Z")
_SPLITS = ("split", "rsplit", "rpartition")
_LINKS = (*CALLS, Op.ATTRIBUTE, Op.ITEM, Op.UNPACK, Op.SLICE, Op.PHI)


def allowed(frame: Frame, side: int) -> list[Check]:
    """What holds if this operand of the current comparison is an extension, and is an allowed one."""
    code, checks = frame.body.instructions, []
    if code[frame.index].op is not Op.COMPARE:
        return []
    chain = [(code[frame.index].args[side], False, 0)]
    seen = {chain[0][:2]}
    for index, is_name, depth in chain:
        one = code[index]
        if is_name:
            checks += clearing(frame, frame.values[index].taints, frame.library.placed["extension"])
        # Above the name is the upload, or the request, whose other parts were not tested.
        if one.op in (CALLS if is_name else _LINKS) and one.name != "get" and depth < _LONGEST_CHAIN:
            operands = one.args if one.op in (*CALLS, Op.PHI) else one.args[:1]
            of_name = is_name or _takes_extension(code, one)
            new = [link for operand in dict.fromkeys(operands) if (link := (operand, of_name)) not in seen]
            seen.update(new)
            chain += [(*link, depth + 1) for link in new]
    if any(is_name for _, is_name, _ in chain):
        checks += clearing(frame, frame.values[chain[0][0]].taints, frame.library.placed["extension"])
    return checks


def _takes_extension(code: list[Instruction], one: Instruction) -> bool:
    if one.op is Op.SLICE:
        return code[one.args[1]].op is not Op.CONSTANT
    if one.op is Op.METHOD and one.name in _SPLITS:
        return len(one.args) > 1 and code[one.args[1]].value == "."
    called = code[one.args[0]] if one.op is Op.CALL else one
    return bool(_TAKES_EXTENSION.search(str(called.value or called.name)))
