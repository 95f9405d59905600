"""Whether the folder that an upload is saved in is evidently served or run."""

import re

from lsp_server.engine.ir import Op
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.values import Value, pattern_of
from lsp_server.engine.taint.library.reached import Reached

_MOST_OPERANDS = 48
_UNSEEN = "nothing shows that the folder is served or run"
_SEPARATOR = re.compile(r"[^a-z_-]+")


def graded(frame: Frame, path: Value, served: list[str]) -> Reached:
    """It goes by the texts and the names that the call's operands are made from."""
    code, words = frame.body.instructions, set[str]()
    operands = list(code[frame.index].args)
    for index in operands:
        one = code[index]
        texts = [pattern_of(atom) or "" for atom in frame.values[index].atoms]
        texts += [one.name] if one.op in (Op.GLOBAL, Op.ATTRIBUTE) else []
        words.update(word for text in texts for word in _SEPARATOR.split(text.lower()))
        if len(operands) < _MOST_OPERANDS:
            operands += [operand for operand in one.args if operand not in operands]
    return Reached(frame.deep_taints(path), _UNSEEN if words.isdisjoint(served) else "")
