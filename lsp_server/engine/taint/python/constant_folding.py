"""Operations whose operands are all constants."""

from lsp_server.engine.ir import Op, folding
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import LIST
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.taint import aliased_parameters
from lsp_server.engine.taint.domain.values import MAX_SCALARS, Value, constant, constants, join_all
from lsp_server.engine.taint.python import objects


def fold(frame: Frame, op: Op, name: str, *operands: Value) -> Value | None:
    """The result where all operands are constants, and working it out is cheap and raises nothing."""
    known = []
    for operand in operands:
        if (one := constants(operand)) is None:
            if all(constants(other) is not None or aliased_parameters(other.taints) for other in operands):
                for other in operands:
                    frame.need(other, Need.LITERAL)
            return None
        known.append(one)
    if (results := folding.fold_each(op, name, known, MAX_SCALARS)) is None:
        return None
    if len(results) == 1 and isinstance(results[0], list | tuple) and len(results[0]) <= MAX_SCALARS**2:
        return objects.sequence(frame, map(constant, results[0]), LIST)
    if not all(map(folding.is_small, results)):
        return None
    value = join_all(map(constant, results))
    frame.computed.update(value.atoms)
    return value
