"""The word before one that is added to a list, which keeps no order once branches have added to it."""

from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.taint import Taint
from lsp_server.engine.taint.domain.values import UNKNOWN, Value


def words_before(frame: Frame, taint: Taint) -> list[Value] | None:
    """For each word with this data that its last addition made. None where this function did not add it."""
    code = frame.body.instructions
    own = [step.index for step in taint.trace if step.unit == frame.unit and step.context is None]
    last = next((index for index in reversed(own) if _added(code, code[index])), None)
    if last is None:
        return None
    block = frame.body.blocks[frame.block_of[last]].body
    words = [
        frame.values[word] for index in block[: block.index(last) + 1] for word in _added(code, code[index])
    ]
    pairs = list(zip([UNKNOWN, *words], words, strict=False))[-len(_added(code, code[last])) :]
    return [
        before for before, word in pairs if any(one.origin == taint.origin for one in word.taints)
    ] or None


def _added(code: list[Instruction], one: Instruction) -> tuple[int, ...]:
    if (one.op, one.name) == (Op.METHOD, "append"):
        return one.args[1:]
    if (one.op, one.name) in ((Op.METHOD, "extend"), (Op.BINARY, "+=")) and code[one.args[-1]].op is Op.BUILD:
        return code[one.args[-1]].args
    return ()
